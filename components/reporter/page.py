"""One HTML file that holds all it needs: styles, pictures, figures and the plotting script."""

import base64
import gzip
from importlib import metadata
from pathlib import Path
from typing import Any

import jinja2
import orjson


def render(template: str, **facts: Any) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = {"figure": figure, "count": "{:,}".format, "json": _json, "sentence": _sentence}
    environment.filters |= filters
    return environment.get_template(template).render(plotly=_plotly(), **facts).encode()


def figure(value: float | None) -> str:
    """Four significant digits, and no exponent for the sizes that people read without one."""
    if value is None or value != value:
        return "\N{EN DASH}"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"


def _sentence(words: str) -> str:
    return f"{words[:1].upper()}{words[1:].rstrip('.')}."


def _json(value: Any) -> str:
    """NaN and infinities become null, which is a gap in a chart."""
    return orjson.dumps(value, lambda array: array.tolist(), orjson.OPT_SERIALIZE_NUMPY).decode()


def _plotly() -> str:
    """The browser draws, so only Plotly's script is needed. Compressed, it is a third the size."""
    script = metadata.distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    packed = gzip.compress(Path(str(script)).read_bytes(), compresslevel=1, mtime=0)
    return base64.b64encode(packed).decode()
