"""Divides a long table among workers. Only each row's series and time are held in one place."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...schemas.data_options import DataOptions
from ...schemas.dataset import Dataset
from ..batch import Batch
from ..batching.inputs import aligned_frames
from ..frame import Frame
from ..sharding import Shard
from ..splitting.splits import TEST, TRAIN
from .long_table import ORDER, LongTable, steps_of
from .points import TIME, points_of
from .windows import Windows

PLACE = "place"
"""A tensor of a run's points, by which they sort entity by entity and each in time."""
MAX_POINT_CELLS = 50_000_000
"""Of the points that a monitor is fitted on. Each entity gives its latest."""
MIN_POINTS = 1000
"""It may give this many, however many entities there are."""
MAX_READS = 3
"""Where pieces would read each shard more often than this, they are made as large as they can."""
PIECE_CELLS = 250_000_000


@dataclass(frozen=True)
class Piece:
    """Windows and points that one worker makes, from the shards that hold their rows."""

    sources: tuple[tuple[Shard, int], ...]
    """Each of those shards, with the count of the rows before it."""
    windows: Windows
    points: Batch
    """The plan of its points: their splits, and their `ORDER`, `PLACE` and `row` in the input."""

    def read_windows(self, options: DataOptions, dataset: Dataset) -> Iterator[Batch]:
        """Yields the windows, in batches."""
        if len(self.windows.starts):
            training = not self.sources[0][0].test
            steps = self._gather(
                self.windows.rows, lambda f: steps_of(f, dataset, training), options, dataset
            )
            yield from self.windows.batches(steps, dataset, training)

    def read_points(self, options: DataOptions, dataset: Dataset) -> Batch | None:
        """The points that a monitor is fitted or tested on, if the piece has any."""
        if not len(self.points):
            return None
        plan = self.points.tensors
        points = self._gather(plan["row"], lambda f: points_of(f, dataset), options, dataset)
        tensors = points.tensors | {TIME: plan[ORDER], PLACE: plan[PLACE]}
        return replace(points, tensors=tensors, splits=self.points.splits)

    def _gather(
        self,
        rows: np.ndarray,
        convert: Callable[[Frame], Batch],
        options: DataOptions,
        dataset: Dataset,
    ) -> Batch:
        wanted, parts = np.sort(rows), []
        for shard, start in self.sources:
            for frame in aligned_frames(shard, options, dataset):
                own = wanted[slice(*wanted.searchsorted([start, start + len(frame)]))]
                if len(own):
                    parts.append(convert(frame).take(own - start))
                start += len(frame)
        return Batch.joined(parts).take(wanted.searchsorted(rows))


def pieces(shards: Sequence[Shard], options: DataOptions, dataset: Dataset) -> list[Piece]:
    """Plans the pieces of DATA, or of `--test`, which these shards make up.

    A window belongs to the shard of its last row. In a file that is sorted, by time or by entity,
    its other rows then lie in the same shard or in the one before.
    """
    is_test, window = shards[0].test, dataset.features[0].shape[0]
    parts = [
        [steps_of(f, dataset, not is_test, False) for f in aligned_frames(s, options, dataset)]
        for s in shards
    ]
    firsts = np.cumsum([0, *(sum(map(len, part)) for part in parts)])
    source = (is_test and options.test) or options.data
    table = LongTable.of((steps for part in parts for steps in part), dataset, source)
    windows = Windows.of(table, dataset, training=not is_test)
    points = _planned_points(table, windows, dataset, is_test)

    def shard_of(rows: np.ndarray) -> np.ndarray:
        return firsts.searchsorted(rows, "right") - 1

    def divided(by_window: np.ndarray, by_point: np.ndarray) -> Iterator[Piece]:
        for number in np.union1d(by_window, by_point):
            own = windows.only(by_window == number, window), points.take(by_point == number)
            needed = np.union1d(shard_of(own[0].rows), shard_of(own[1].tensors["row"]))
            yield Piece(tuple((shards[n], int(firsts[n])) for n in needed), *own)

    last_rows = windows.rows[windows.starts + window - 1]
    planned = list(divided(shard_of(last_rows), shard_of(points.tensors["row"])))
    if sum(len(piece.sources) for piece in planned) <= MAX_READS * len(shards):
        return planned
    size = PIECE_CELLS // dataset.features[0].shape[1]
    return list(divided(windows.starts // size, points.tensors[PLACE] // size))


def _planned_points(table: LongTable, windows: Windows, dataset: Dataset, is_test: bool) -> Batch:
    """A point is in the split of the last window that starts before it, and else trains."""
    count = len(table.rows) * dataset.reading.timed
    places, sizes = np.arange(count), np.diff(table.bounds) * dataset.reading.timed
    begins, ends = table.bounds[:-1].repeat(sizes), table.bounds[1:].repeat(sizes)
    before = (windows.starts.searchsorted(places, "right") - 1).clip(0)
    has_window = (begins <= windows.starts[before]) & (windows.starts[before] <= places)
    splits = np.where(is_test, TEST, np.where(has_window, windows.splits[before], TRAIN))

    # The latest rows that are fitted are kept, with the first of the test rows that follow them.
    most = max(MAX_POINT_CELLS // (dataset.features[0].shape[1] + 4) // len(sizes), MIN_POINTS)
    tested = np.cumsum(np.append(0, splits == TEST))
    cut = ends - (tested[ends] - tested[begins])
    kept = places[(places >= cut - most) & (places < cut + most // 4)]
    rows = table.rows[kept]
    times = table.steps.tensors[ORDER][rows] if dataset.reading.order_by else kept - begins[kept]
    plan = {"row": rows, ORDER: times.astype(np.float64), PLACE: kept}
    return Batch(plan, splits=splits[kept].astype(np.int8))
