"""Finding the training data's columns in another file, whatever their order or spelling."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import numpy as np

from ...schemas.dataset import LENGTH, Dataset
from ...schemas.errors import InputError
from ..column_names import listing, match
from ..frame import ROLES, Frame, ReadHints, Role


def hints_for(dataset: Dataset) -> ReadHints:
    """What the training data says about how to read another file."""
    reading = dataset.reading
    is_text = [feature.is_text for feature in dataset.features] == [True]
    return ReadHints(
        kind=reading.kind or ("text" if is_text and len(reading.columns) == 1 else None),
        encoding=reading.encoding,
        names=reading.columns,
        expect_header=reading.header,
        keep_gaps=not dataset.features[0].channels,
        missing=dataset.missing,
        start_row=reading.start_row,
        sheet=reading.sheet,
        records=reading.records,
    )


def roles_of(dataset: Dataset) -> dict[Role, str]:
    """The name of the column that has each role in the training data."""
    names = (getattr(dataset if role == "label" else dataset.reading, role) for role in ROLES)
    return {role: name for role, name in zip(ROLES, names, strict=True) if name}


def aligned(frames: Iterable[Frame], dataset: Dataset, lenient: bool = False) -> Iterator[Frame]:
    """Yields the frames with the training data's column names.

    A sparse format may leave an input out of some frames. Unless `lenient`, an input that is in
    none of them is an error.
    """
    never_seen, frame = None, None
    for frame in frames:
        result, absent = align(frame, dataset)
        never_seen = absent if never_seen is None else never_seen & absent
        yield result
    if frame is not None and never_seen and not lenient:
        raise missing_columns_error(frame, sorted(never_seen))


def align(frame: Frame, dataset: Dataset) -> tuple[Frame, set[str]]:
    """Renames one frame's columns as in the training data.

    Returns:
        The frame, and the inputs that it lacked and now has as missing cells.
    """
    roles, absent, ignored = roles_of(dataset), [], []
    if frame.kind:
        found = {_only_feature(frame, dataset): frame.own_columns[0]}
        found |= match(roles.values(), frame.metadata.side_columns)
    else:
        found = _by_name(frame, dataset) if frame.named else {}
        if not frame.named or not (dataset.reading.header or found):
            found = _by_position(frame, dataset)
        needed = [*dataset.input_columns, *filter(None, map(roles.get, ("sequence", "order_by")))]
        ignored = [f.name for f in dataset.features if f.ignored and f.name not in found]
        absent = [name for name in needed if name not in found and name not in ignored]
        if absent and not (frame.sparse and (found or frame.absent is None)):
            raise missing_columns_error(frame, absent)
    for role, name in frame.roles.items():
        if role in ("id", "length"):
            roles.setdefault(role, LENGTH if role == "length" else name)
        if role in roles:
            found.setdefault(roles[role], name)
    columns = {name: frame.columns[own] for name, own in found.items()}
    columns |= {name: np.full(len(frame), frame.absent) for name in absent}
    roles = {role: name for role, name in roles.items() if name in columns}
    columns |= {name: np.full(len(frame), None) for name in ignored}
    renamed = replace(frame, columns=columns, roles=roles, own_names=found)
    return renamed, set(absent if frame.absent is None else ())


def missing_columns_error(frame: Frame, names: Collection[str]) -> InputError:
    """The error for a file that lacks these columns."""
    return InputError(
        f"There is no column {listing(names)} in {frame.source}, which has "
        f"{listing(frame.columns)}. Add what is lacking, even if its cells are empty."
    )


def _only_feature(frame: Frame, dataset: Dataset) -> str:
    if [feature.kind for feature in dataset.features] != [frame.kind]:
        raise InputError(
            f"Each row of {frame.source} is one {frame.kind}, but the model takes "
            f"{listing(dataset.input_columns)}. Give data of the kind that it was trained on."
        )
    return dataset.features[0].name


def _by_name(frame: Frame, dataset: Dataset) -> dict[str, str]:
    found = match([*dataset.reading.columns, *roles_of(dataset).values()], frame.columns)
    for feature in dataset.features:
        if feature.position is None and feature.tensor in frame.columns:
            found.setdefault(feature.name, feature.tensor)
    return found


def _by_position(frame: Frame, dataset: Dataset) -> dict[str, str]:
    """A table without names has all the training file's columns, or just some of them."""
    own, columns = frame.own_columns, dataset.reading.columns
    unlabelled = [name for name in columns if name != dataset.label]
    for names in (columns, dataset.input_columns, unlabelled):
        if len(names) == len(own):
            return dict(zip(names, own, strict=True))
    raise InputError(
        f"There are {len(own)} columns in {frame.source}, and no header names them as the training "
        f"data did. Give the {len(dataset.input_columns)} columns {listing(dataset.input_columns)}."
    )
