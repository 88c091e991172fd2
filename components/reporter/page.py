"""One HTML file that holds all it needs: styles, pictures, figures and the plotting script."""

import base64
import gzip
from importlib import metadata
from pathlib import Path
from typing import Any

import jinja2
import orjson

from ..features.display import format_number


def render(template: str, **context: Any) -> bytes:
    """Renders a file of the folder `templates`, escaping every value."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number=format_number, count="{:,}".format, json=_json, sentence=_sentence
    )
    return environment.get_template(template).render(plotly=_plotly(), **context).encode()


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
