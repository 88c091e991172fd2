"""Transformed rows as the report's table shows them. Each kind of feature draws its own cells."""

from typing import NamedTuple

import numpy as np

from ..features.display import MAX_VALUE_COLUMNS, MISSING, Drawing, Style, picture
from ..features.layout import Layout

MAX_PICTURE_COLUMNS = 3


class Cell(NamedTuple):
    """One feature of one row."""

    kind: Style
    content: str | list[str]
    """A picture's address, each line's SVG points, or text."""


Drawn = dict[str, Cell]
"""One row, by column."""


def draw(
    x: np.ndarray,
    layout: Layout,
    strings: np.ndarray | None = None,
    addresses: np.ndarray | None = None,
) -> list[Drawn]:
    """Draws rows of shape [n, width]: pictures first, then lines, words and values.

    `strings` are the categories and texts as written. Without them the likeliest are shown.
    `addresses` are of pictures to show for the data set's `encoded_picture`.
    """
    features = layout.dataset.features
    raw = {name: np.asarray(values) for name, values in layout.inverse_transform(x).items()}
    if strings is not None:
        raw |= zip(
            (f.tensor for f in features if f.is_category or f.is_text), strings.T, strict=True
        )
    places = {feature.name: place for place, feature in enumerate(features)}
    drawings = [drawing for kind, own in layout.split(x) for drawing in kind.draw(own, raw)]
    if addresses is not None and (own := layout.dataset.encoded_picture):
        drawings = [drawing for drawing in drawings if drawing.name != own.name]
        drawings.append(Drawing(own.name, "picture", list(addresses)))
    drawings.sort(key=lambda drawing: places.get(drawing.name, len(places)))
    pictures, lines, words, values = (
        [drawing for drawing in drawings if drawing.style == style]
        for style in ("picture", "lines", "words", "value")
    )
    shown = pictures[:MAX_PICTURE_COLUMNS] + lines + (words + values)[:MAX_VALUE_COLUMNS]
    return [
        {name: _cell(style, cells[row]) for name, style, cells in shown} for row in range(len(x))
    ]


def filter_pictures(filters: np.ndarray, layout: Layout) -> list[Cell]:
    """Draws [units, width] over the first image, if any. Grey is 0, and white the largest."""
    images = [block for block in layout.blocks if block.is_image]
    return [
        _cell("picture", picture(0.5 + 0.5 * unit.reshape(image.shape) / (np.abs(unit).max() or 1)))
        for image in images[:1]
        for unit in filters[:, layout.spans[image.name]]
    ]


def _cell(style: Style, content: str | list[str]) -> Cell:
    return Cell(style, content) if content else Cell("value", MISSING)
