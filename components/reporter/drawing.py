"""Transformed rows as people see them: pictures, lines, values and words."""

import base64
import io
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image

from ...schemas.dataset import Feature
from ..transform.conform import with_channels
from ..transform.dates import DAY, WEEK, YEAR
from ..transform.layout import NUMBERS, Layout
from ..transform.rows import restored
from .page import figure

MOST_PICTURE_COLUMNS, MOST_CHANNELS, MOST_VALUE_COLUMNS = 3, 6, 24
LARGEST_SIDE, LARGEST_LOSSLESS_SIDE = 112, 40
MOST_POINTS = 150
LINE_REACH = 3.0
"""Lines span at least this many spreads, so that a flat one looks flat."""
MISSING = "\N{EN DASH}"


class Cell(NamedTuple):
    kind: Literal["picture", "lines", "value", "words"]
    content: str | list[str]
    """A picture's address, each line's SVG points, or text."""


Drawn = dict[str, Cell]
"""One row, by column."""


def draw(x: np.ndarray, layout: Layout, strings: np.ndarray | None = None) -> list[Drawn]:
    """`strings` are the categories and texts as written. Without them the likeliest are shown."""
    dataset, columns = layout.dataset, {}
    for image in dataset.of_kind("image")[:MOST_PICTURE_COLUMNS]:
        pixels = x[:, layout.spans[image.tensor]].reshape(-1, *with_channels(image))
        columns[image.name] = list(map(picture, pixels))
    for sequence in dataset.of_kind("sequence"):
        steps = x[:, layout.spans[sequence.tensor]].reshape(-1, *sequence.shape)
        columns[sequence.name] = list(map(_lines, steps))
    valued = dataset.of_kind("text", "category", "id", "number")
    if dataset.of_kind("vector") or len(dataset.of_kind("number")) > MOST_VALUE_COLUMNS:
        numbers = x[:, layout.spans[NUMBERS], None]
        columns[f"{numbers.shape[1]:,} scaled numbers"] = list(map(_lines, numbers))
        valued = dataset.of_kind("text", "category")
    if valued := [feature for feature in valued if not feature.ignored]:
        raw = {name: np.asarray(values) for name, values in restored(x, layout).items()}
        if strings is not None:
            tensors = (feature.tensor for feature in dataset.of_kind("category", "text"))
            raw |= zip(tensors, strings.T, strict=True)
        for feature in sorted(valued, key=lambda f: f.kind != "text")[:MOST_VALUE_COLUMNS]:
            values = raw[feature.tensor]
            values = values if feature.position is None else values[:, feature.position]
            if feature.date:
                columns[feature.name] = _dates(raw, feature, layout)
            else:
                columns[feature.name] = [_value(value, feature) for value in values]
    return [{name: cells[row] for name, cells in columns.items()} for row in range(len(x))]


def picture(pixels: np.ndarray) -> Cell:
    """From [height, width, channels] in 0 to 1."""
    if np.isnan(pixels).all():
        return Cell("value", MISSING)
    levels = (np.nan_to_num(pixels).clip(0, 1) * 255).round().astype(np.uint8)
    image = Image.fromarray(levels[..., :3] if levels.shape[2] >= 3 else levels[..., 0])
    image.thumbnail((LARGEST_SIDE, LARGEST_SIDE))
    form = "png" if max(image.size) <= LARGEST_LOSSLESS_SIDE else "jpeg"
    buffer = io.BytesIO()
    image.save(buffer, form, quality=85)
    return Cell(
        "picture", f"data:image/{form};base64,{base64.b64encode(buffer.getvalue()).decode()}"
    )


def filter_pictures(filters: np.ndarray, layout: Layout) -> list[Cell]:
    """Of the first image, if there is one. Grey is no response, and white the strongest."""
    return [
        picture(0.5 + 0.5 * weights.reshape(with_channels(image)) / (np.abs(weights).max() or 1))
        for image in layout.dataset.of_kind("image")[:1]
        for weights in filters[:, layout.spans[image.tensor]]
    ]


def moment(seconds: float, form: str = "%Y-%m-%d") -> str:
    step = 60 if "%M" in form else DAY
    try:
        when = datetime(1970, 1, 1) + timedelta(seconds=step * round(seconds / step))
    except (OverflowError, ValueError):
        return MISSING
    return when.strftime(form) or MISSING


def _lines(steps: np.ndarray) -> Cell:
    """From [steps, channels], into a box of 100 by 50. All rows have one scale, as far as fits."""
    heights = 25 - 23 * steps / np.nanmax(np.abs(steps), initial=LINE_REACH)
    shown = np.unique(np.linspace(0, len(steps) - 1, MOST_POINTS).round().astype(int))
    across = 100 * shown / max(len(steps) - 1, 1)
    return Cell("lines", [_points(across, line) for line in heights[shown].T[:MOST_CHANNELS]])


def _points(across: np.ndarray, heights: Sequence[float]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, heights, strict=True) if y == y)


def _value(value: bytes | float, feature: Feature) -> Cell:
    if isinstance(value, bytes):
        kind = "words" if feature.kind == "text" else "value"
        return Cell(kind, value.decode(errors="ignore") or MISSING)
    return Cell("value", figure(value))


def _dates(raw: dict[str, np.ndarray], feature: Feature, layout: Layout) -> list[Cell]:
    """As much of them as a row holds: the days since the first date, or else the cycles."""
    units, seconds = layout.units.dates[feature.name], raw[feature.tensor]
    if units.since:
        first = next(f for f in layout.dataset.features if f.name == units.since)
        spans = (seconds - raw[first.tensor]) / DAY
        return [Cell("value", f"{days:+.3g} days" if days == days else MISSING) for days in spans]
    forms = {YEAR: "%b", WEEK: "%a", DAY: "%H:%M"}
    form = " ".join(form for period, form in forms.items() if period in units.periods)
    return [Cell("value", moment(float(value), form)) for value in seconds]
