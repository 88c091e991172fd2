"""Turns the inferred types of the columns into the data set's features."""

from typing import Any

from ...schemas.data_options import DataOptions
from ...schemas.dataset import SHARED, Dataset, Feature, Kind, Skipped
from ...schemas.errors import InputError
from ...schemas.reading import DEFAULT_FORMAT
from ..arrays import row_shape
from ..column_names import is_positional, tensor_names
from .table_statistics import TableStatistics
from .type_inference import EMPTY, ColumnType, TypeInference

MAX_SEPARATE_NUMBERS = 100


def infer_features(table: TableStatistics, options: DataOptions) -> Dataset:
    """The features and the skipped columns, with what they add to `reading`.

    The shapes of image files and of sequences are left for another pass to measure.
    """
    if table.first.kind:
        return _single_feature(table, options)
    inferred = TypeInference(table, options)
    formats = ((name, type_.format) for name, type_ in inferred.types.items())
    spellings = tuple((name, format_) for name, format_ in formats if format_ != DEFAULT_FORMAT)
    dataset = _table_features(inferred, table, options)
    return dataset.updated(spellings=spellings, last_by=inferred.last_by)


def _single_feature(table: TableStatistics, options: DataOptions) -> Dataset:
    """For arrays and folders, in which each row is one image, sequence or text."""
    first = table.first
    kind: Any = first.kind
    each_row = f"Each row of {first.source} is"
    if options.last:
        raise InputError(f"{each_row} one {kind}, with no date. Leave out --last.")
    if options.timed:
        raise InputError(
            f"{each_row} one {kind}. A monitor needs a table with a row for each time."
        )
    if options.is_long_table:
        raise InputError(f"{each_row} already one {kind}. Leave out --sequence and --window.")
    if options.ratings is not None:
        raise InputError(f"{each_row} one {kind}. Give ratings as a table.")
    why = f"it is a column of {first.read_as.get('table of labels')}; name that file to use it"
    unused = (name for name in first.metadata.side_columns if name not in table.roles.values())
    skipped = tuple(Skipped(name=name, why=why) for name in unused)
    if kind == "text":
        return Dataset(features=(Feature(name=kind, kind=kind, tensor=kind),), skipped=skipped)
    shape = first.columns[kind].shape[1:]
    return _of_array(kind, shape, skipped, from_files=not shape)


def _table_features(
    inferred: TypeInference, table: TableStatistics, options: DataOptions
) -> Dataset:
    reasons = dict(inferred.reasons)
    inputs = {name: type_ for name, type_ in inferred.types.items() if name not in reasons}
    is_series = options.is_long_table
    has_images = any(type_.kind == "image" for type_ in inputs.values())
    packed_kind = options.kind if options.kind in ("image", "sequence") and not has_images else None
    for name in list(inputs) if is_series or packed_kind else ():
        if not _is_plain_number(inputs[name]):
            reasons[name] = "only numbers can be steps or pixels"
            del inputs[name]
    skipped = _skipped(reasons, table)
    if not inputs:
        causes = "; ".join(f"{column.name!r}: {column.why}" for column in skipped[:20])
        raise InputError(
            f"No column of {table.first.source} can be an input ({causes}). "
            "Keep one with --numbers, --categories or --text."
        )
    if is_series:
        shape = (options.window or 0, len(inputs))
        return _of_array("sequence", shape, skipped, channels=tuple(inputs))
    if packed_kind:
        shape = row_shape((len(inputs),), packed_kind, table.first.source)
        return _of_array(packed_kind, shape, skipped).updated(packed=tuple(inputs))
    features = _column_features(inputs, table.first.array_shape is not None)
    return Dataset(features=features, skipped=skipped)


def _of_array(kind: Kind, shape: tuple, skipped: tuple[Skipped, ...], **fields: Any) -> Dataset:
    """A data set whose only feature is an image or a sequence."""
    feature = Feature(name=kind, kind=kind, tensor=SHARED, shape=shape, **fields)
    return Dataset(features=(feature,), skipped=skipped)


def _skipped(reasons: dict[str, str], table: TableStatistics) -> tuple[Skipped, ...]:
    """An empty column without a heading, which a trailing separator makes, goes unmentioned."""
    skipped = [Skipped(name=name, why=reasons[name]) for name in table.columns if name in reasons]
    if table.rare:
        why = f"these {len(table.rare):,} keys are each in too few rows"
        skipped.append(Skipped(name=f"{next(iter(table.rare))} and others", why=why))
    return tuple(s for s in skipped if not (s.why == EMPTY and is_positional(s.name)))


def _is_plain_number(type_: ColumnType) -> bool:
    return type_.kind == "number" and type_.format.form != "date"


def _column_features(inputs: dict[str, ColumnType], is_array: bool) -> tuple[Feature, ...]:
    shared = [name for name, t in inputs.items() if _is_plain_number(t) and not t.precise]
    if not is_array and len(shared) <= MAX_SEPARATE_NUMBERS:
        shared = []
    positions = {name: index for index, name in enumerate(shared)}
    separate = [name for name in inputs if name not in positions]
    tensors = dict(zip(separate, tensor_names(separate, [SHARED] if shared else []), strict=True))
    return tuple(
        Feature(
            name=name,
            kind=type_.kind,
            tensor=tensors.get(name, SHARED),
            position=positions.get(name),
            shape=type_.shape,
            date=type_.format.form == "date",
            precise=type_.precise,
            from_files=type_.kind == "image",
        )
        for name, type_ in inputs.items()
    )
