"""The artifact of test rows and predictions that the Evaluator keeps for the report.

It lets the Reporter work without loading a model. Its size does not grow with the data.
"""

from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from . import files

Name = Literal["rows", "scores", "reconstructions", "panel", "timelines"]
"""The artifact's parts: two galleries, and one of each other class. No goal has all."""


class SampledRows(NamedTuple):
    """Transformed test rows in random order, with their labels and the model's outputs."""

    x: np.ndarray
    labels: np.ndarray
    code: np.ndarray
    reconstruction: np.ndarray


class ScoredRows(NamedTuple):
    """What a detector made of those rows."""

    labels: np.ndarray
    score: np.ndarray
    p_value: np.ndarray
    reason: np.ndarray
    """The number of the feature that adds most to each score."""
    false_alarm_rate: float


class Gallery(NamedTuple):
    """Groups of rows to be shown side by side, such as test rows and their reconstructions."""

    title: str
    note: str
    captions: np.ndarray
    """[groups]."""
    names: np.ndarray
    """[members, groups]: the name of each row of a group, such as "Original"."""
    x: np.ndarray
    """[members, groups, width], transformed."""
    strings: np.ndarray
    """[members or fewer, groups, string features]: for the first members, which are real rows,
    their categories and texts as they were written. `x` cannot give those back."""
    across: bool = False
    """The members of a group run across the page."""
    pictures: np.ndarray = np.empty(0)
    """[members or fewer, groups]: the address of a picture to show in place of what `x` holds."""


class Timelines(NamedTuple):
    """The latest points of some entities, end to end, and what a monitor made of them."""

    entity: np.ndarray
    time: np.ndarray
    is_tested: np.ndarray
    sensors: np.ndarray
    """The names of the columns of `values` and `expected`."""
    values: np.ndarray
    expected: np.ndarray
    score: np.ndarray
    is_anomaly: np.ndarray
    starts_event: np.ndarray
    threshold: float
    is_dated: bool


Part = TypeVar("Part", SampledRows, ScoredRows, Gallery, Timelines)


def write_part(part: SampledRows | ScoredRows | Gallery | Timelines, uri: str, name: Name) -> None:
    """Writes one part of the artifact at `uri`."""
    files.write_arrays(f"{uri}/{name}.npz", **part._asdict())


def read_part(schema: type[Part], uri: str, name: Name) -> Part | None:
    """Reads one part of the artifact at `uri`, if it has that part."""
    if not files.exists(f"{uri}/{name}.npz"):
        return None
    stored: Any = files.read_arrays(f"{uri}/{name}.npz")
    return schema(**{field: values[()] for field, values in stored.items()})
