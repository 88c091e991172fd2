"""Batches that keep the cells they were read from, so that those can be written back unchanged."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import tee

from ...schemas.dataset import Dataset
from ..batch import Batch
from ..frame import Frame
from . import assembly
from .alignment import aligned


@dataclass(frozen=True)
class OriginalBatch(Batch):
    """A batch of a table's rows, with all of their columns as the data holds them."""

    frame: Frame = field(kw_only=True)
    own_names: dict[str, str] = field(kw_only=True)
    """For each column of the training data that the frame has, the frame's name for it."""


def with_originals(
    frames: Iterable[Frame], dataset: Dataset, lenient: bool = False
) -> Iterator[OriginalBatch]:
    """Converts a table's frames, which are not aligned yet. `lenient` goes to `aligned`."""
    frames, originals = tee(frames)
    for frame, original in zip(aligned(frames, dataset, lenient), originals, strict=True):
        start = 0
        for batch in assembly.batches([frame], dataset, training=False):
            rows = original.rows(start, start := start + len(batch))
            yield OriginalBatch(**vars(batch), frame=rows, own_names=frame.own_names)
