"""Values, lines and pictures in the forms that the report shows."""

import base64
import io
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image

Style = Literal["picture", "lines", "words", "value"]

MISSING = "\N{EN DASH}"
MAX_VALUE_COLUMNS = 24
MAX_NAMES = 5
MAX_SIDE, MAX_LOSSLESS_SIDE = 112, 40
MAX_LINES, MAX_POINTS = 6, 150
MIN_LINE_RANGE = 3.0
"""Lines are drawn on a scale of at least this many deviations, so that a flat one looks flat."""


class Drawing(NamedTuple):
    """One column of the report's table of rows."""

    name: str
    style: Style
    cells: Sequence[str | list[str]]
    """For each row: a picture's address, each line's SVG points, or text. "" is missing."""


def format_number(value: float | None) -> str:
    """Four significant digits, and no exponent for the sizes that people read without one."""
    if value is None or value != value:
        return MISSING
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"


def format_cell(value: bytes | float) -> str:
    """A raw tensor's string or number."""
    return value.decode(errors="ignore") if isinstance(value, bytes) else format_number(value)


def format_date(seconds: float, form: str = "%Y-%m-%d") -> str:
    """Seconds since 1970, rounded to the minute or to the day, as `strftime` writes them."""
    step = 60 if "%M" in form else 86_400
    try:
        when = datetime(1970, 1, 1) + timedelta(seconds=step * round(seconds / step))
    except (OverflowError, ValueError):
        return MISSING
    return when.strftime(form) or MISSING


def format_names(names: Sequence[str]) -> str:
    """The first few, each cut short."""
    shown = ", ".join(f"{name:.40}" for name in names[:MAX_NAMES])
    return f"{shown}, …" if len(names) > MAX_NAMES else shown


def picture(pixels: np.ndarray) -> str:
    """A data URL for [height, width, channels] from 0 to 1, or "" if all are missing."""
    if np.isnan(pixels).all():
        return ""
    levels = (np.nan_to_num(pixels).clip(0, 1) * 255).round().astype(np.uint8)
    image = Image.fromarray(levels[..., :3] if levels.shape[2] >= 3 else levels[..., 0])
    image.thumbnail((MAX_SIDE, MAX_SIDE))
    form = "png" if max(image.size) <= MAX_LOSSLESS_SIDE else "jpeg"
    buffer = io.BytesIO()
    image.save(buffer, form, quality=85)
    return f"data:image/{form};base64,{base64.b64encode(buffer.getvalue()).decode()}"


def lines(steps: np.ndarray) -> list[str]:
    """SVG points in a box of 100 by 50, for each channel of scaled [steps, channels]."""
    heights = 25 - 23 * steps / np.nanmax(np.abs(steps), initial=MIN_LINE_RANGE)
    shown = np.unique(np.linspace(0, len(steps) - 1, MAX_POINTS).round().astype(int))
    across = 100 * shown / max(len(steps) - 1, 1)
    return [
        " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, line, strict=True) if y == y)
        for line in heights[shown].T[:MAX_LINES]
    ]
