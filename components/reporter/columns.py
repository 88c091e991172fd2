"""The data as it was read, a line for each feature."""

from typing import NamedTuple

import numpy as np

from ...schemas.dataset import Feature
from ...schemas.results.units import DateUnits
from ..transform.dates import DAY, WEEK, YEAR
from ..transform.layout import Layout
from .drawing import moment
from .drift import scalings
from .page import figure

MOST_LISTED = 100
MOST_VALUES = 5


class Column(NamedTuple):
    name: str
    kind: str
    detail: str
    missing: float
    """The share of the given rows in which it has no value at all."""


def columns(layout: Layout, x: np.ndarray) -> list[Column]:
    groups, scaled = layout.error_groups, scalings(layout)
    listed = []
    for feature in layout.dataset.features[:MOST_LISTED]:
        owners = [layout.error_names.index(name) for name in feature.channels or (feature.name,)]
        cells = x[:, np.isin(groups, owners)]
        missing = float(np.isnan(cells).all(axis=1).mean()) if cells.size else 0
        if feature.ignored:
            detail = "accepted, and ignored"
        elif feature.date:
            detail = _date_detail(layout.units.dates[feature.name])
        elif feature.kind == "number":
            center, spread = scaled[feature.name][0]
            detail = f"centre {figure(center)}, spread {figure(spread)}"
        else:
            detail = _detail(feature, layout)
        listed.append(
            Column(feature.name, "date" if feature.date else feature.kind, detail, missing)
        )
    return listed


def _date_detail(units: DateUnits) -> str:
    names = {DAY: "the time of day", WEEK: "the weekday", YEAR: "the season"}
    seen = [names[period] for period in units.periods]
    seen += [f"the time since {units.since}"] if units.since else []
    span = f"{moment(units.earliest)} to {moment(units.latest)}"
    return f"{span}; the model sees {', '.join(seen) or 'none of it'}"


def _detail(feature: Feature, layout: Layout) -> str:
    if feature.kind in ("category", "id", "text"):
        tokens = layout.units.vocabularies[feature.tensor]
        noun = "words" if feature.kind == "text" else "values"
        return f"{len(tokens):,} {noun}: {_some(tokens)}"
    shape = " \N{MULTIPLICATION SIGN} ".join(map(str, feature.shape))
    return f"{shape}: {_some(feature.channels)}" if feature.channels else shape


def _some(names: tuple[str, ...]) -> str:
    return ", ".join(f"{name:.40}" for name in names[:MOST_VALUES]) + ", …" * (
        len(names) > MOST_VALUES
    )
