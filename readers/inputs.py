"""The files that a run's options name, and their frames."""

from collections.abc import Iterator
from dataclasses import replace

from ..schemas.data_options import DataOptions
from ..schemas.dataset import Dataset
from . import sources
from .alignment import aligned, hints_for
from .frame import Frame, Hints
from .sources import Piece


def aligned_frames(piece: Piece, options: DataOptions, dataset: Dataset) -> Iterator[Frame]:
    return aligned(sources.frames(piece, hints(options, dataset)), dataset, lenient=True)


def whole_inputs(options: DataOptions) -> list[Piece]:
    """The data, and then the test data if there is any."""
    known = first_hints(options)
    test = [sources.whole(options.test, known, test=True)] if options.test else []
    return [sources.whole(options.data, known), *test]


def first_hints(options: DataOptions) -> Hints:
    named = (options.label, options.id, options.sequence, options.order_by, options.group)
    return Hints(options.kind, options.encoding, options.header, tuple(filter(None, named)))


def hints(options: DataOptions, dataset: Dataset) -> Hints:
    return replace(hints_for(dataset), kind=options.kind, header=options.header, keep_gaps=False)
