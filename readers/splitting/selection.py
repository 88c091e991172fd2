"""The rows that a run leaves out: those before `--last`, and those with broken images."""

from collections.abc import Iterable, Iterator

import numpy as np

from ...schemas.data_options import span_seconds
from ...schemas.dataset import Dataset
from ...schemas.errors import InputError
from ..cells import images, values
from ..frame import Frame

LATEST = 7.3e9
"""A date after the year 2200 only stands for "never"."""


def selected(frames: Iterable[Frame], dataset: Dataset, is_test: bool) -> Iterator[Frame]:
    """Of aligned frames. The test files' rows count however old they are."""
    reading = dataset.reading
    pictures = [f.name for f in dataset.features if f.from_files and reading.skip_broken]
    for frame in frames:
        if reading.last_by and reading.since is not None and not is_test:
            frame = frame.where(_dates(frame, reading.last_by, dataset) > reading.since)
        for name in pictures:
            frame = frame.where(~np.isin(np.arange(len(frame)), list(images.faults(frame, name))))
        if len(frame):
            yield frame


def window_start(frames: Iterable[Frame], dataset: Dataset) -> float:
    """It is counted back from the newest row, so that the same data always gives the same rows."""
    name, last = dataset.reading.last_by or "", dataset.reading.last or ""
    newest = max(np.nanmax(_dates(frame, name, dataset), initial=-np.inf) for frame in frames)
    if not np.isfinite(newest):
        raise InputError(f"--last counts by {name!r}, which holds no date. Use --last-by.")
    return float(newest) - span_seconds(last)


def _dates(frame: Frame, name: str, dataset: Dataset) -> np.ndarray:
    if name not in frame.columns:
        return np.full(len(frame), np.nan)
    dates = values.numbers(frame, name, dataset)
    return np.where(dates < LATEST, dates, np.nan)
