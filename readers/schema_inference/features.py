"""Turns the inferred types of the columns into the data set's features."""

from dataclasses import replace
from typing import Any

from ...schemas.data_options import DataOptions
from ...schemas.dataset import SHARED, Dataset, Feature, Kind, Skipped
from ...schemas.errors import DoubtError, InputError
from ...schemas.reading import DEFAULT_FORMAT
from ..arrays import row_shape
from ..names import find_column, is_positional, listing, match, tensor_names
from .table_statistics import TableStatistics
from .type_inference import EMPTY, ColumnType, TypeInference, combine_errors

MAX_SEPARATE_NUMBERS = 100
KIND_OPTIONS: dict[str, Kind] = {"numbers": "number", "categories": "category", "text": "text"}
ROLE_REASONS = {
    "label": "it is the label",
    "id": "it is the id",
    "split_column": "it gives the split",
    "group": "it groups the rows",
    "sequence": "it names the sequences",
    "order_by": "it orders the steps",
}


RATINGS_KINDS: tuple[Kind, ...] = ("id", "id", "number")


def infer_features(table: TableStatistics, options: DataOptions) -> Dataset:
    """The features and the skipped columns, with what they add to `reading`.

    The shapes of image files and of sequences are left for another pass to measure.
    """
    if table.first.kind:
        return _single_feature(table, options)
    inference = TypeInference(table.by_column.values(), options, table.first)
    types, reasons = _infer_types(inference, table, options)
    last_by = _window_column(inference, table, options) if options.last else None
    if last_by and (last_by not in types or last_by == table.roles.get("order_by")):
        types[last_by] = inference.date_type(table.by_column[last_by])
    if inference.errors:
        raise combine_errors(inference.errors)
    _join_times(types, reasons, table.columns)
    spellings = tuple((n, t.spelling) for n, t in types.items() if t.spelling != DEFAULT_FORMAT)
    dataset = _table_features(types, reasons, table, options)
    return dataset.updated(spellings=spellings, last_by=last_by)


def _single_feature(table: TableStatistics, options: DataOptions) -> Dataset:
    """For arrays and folders, in which each row is one image, sequence or text."""
    first = table.first
    kind: Any = first.kind
    each_row = f"Each row of {first.source} is"
    if options.last:
        raise InputError(f"{each_row} one {kind}, with no date. Leave out --last.")
    if options.sequence or options.window:
        raise InputError(f"{each_row} already one {kind}. Leave out --sequence and --window.")
    if options.ratings is not None:
        raise InputError(f"{each_row} one {kind}. Give ratings as a table.")
    why = f"it is a column of {first.read_as.get('table of labels')}; name that file to use it"
    unused = (name for name in first.metadata.side_columns if name not in table.roles.values())
    feature = Feature(name=kind, kind=kind, tensor=kind)
    if not feature.is_text:
        shape = first.columns[kind].shape[1:]
        feature = Feature(name=kind, kind=kind, tensor=SHARED, shape=shape, from_files=not shape)
    return Dataset(features=(feature,), skipped=tuple(Skipped(name=n, why=why) for n in unused))


def _table_features(
    types: dict[str, ColumnType],
    reasons: dict[str, str],
    table: TableStatistics,
    options: DataOptions,
) -> Dataset:
    inputs = {name: type_ for name, type_ in types.items() if name not in reasons}
    is_series = options.sequence or options.window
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
        shape, names = (options.window or 0, len(inputs)), tuple(inputs)
        steps = Feature(
            name="sequence", kind="sequence", tensor=SHARED, shape=shape, channels=names
        )
        return Dataset(features=(steps,), skipped=skipped)
    if packed_kind:
        shape = row_shape((len(inputs),), packed_kind, table.first.source)
        whole = Feature(name=packed_kind, kind=packed_kind, tensor=SHARED, shape=shape)
        return Dataset(features=(whole,), skipped=skipped).updated(packed=tuple(inputs))
    features = _column_features(inputs, table.first.array_shape is not None)
    return Dataset(features=features, skipped=skipped)


def _skipped(reasons: dict[str, str], table: TableStatistics) -> tuple[Skipped, ...]:
    """An empty column without a heading, which a trailing separator makes, goes unmentioned."""
    skipped = [Skipped(name=name, why=reasons[name]) for name in table.columns if name in reasons]
    if table.rare:
        why = f"these {len(table.rare):,} keys are each in too few rows"
        skipped.append(Skipped(name=f"{next(iter(table.rare))} and others", why=why))
    return tuple(s for s in skipped if not (s.why == EMPTY and is_positional(s.name)))


def _infer_types(
    inference: TypeInference, table: TableStatistics, options: DataOptions
) -> tuple[dict[str, ColumnType], dict[str, str]]:
    """The type of each column that is read, and the reason for each that is not an input."""
    forced: dict[str, Kind] = {
        find_column(name, table.columns, f"--{option}"): kind
        for option, kind in KIND_OPTIONS.items()
        for name in getattr(options, option)
    }
    reasons = dict.fromkeys(table.ignored, "it is ignored")
    reasons |= {name: ROLE_REASONS.get(role, "") for role, name in table.roles.items()}
    if options.ratings is not None:
        forced = _ratings_kinds(table, options)
        others = [name for name in table.columns if name not in forced]
        reasons = dict.fromkeys(others, "it is no part of a rating") | reasons
    types = {}
    for name in table.columns:
        statistics = table.by_column.get(name)
        if statistics and name == table.roles.get("order_by"):
            types[name] = inference.numeric_type(statistics, is_forced=True)
        elif name not in reasons:
            kind = forced.get(name)
            type_ = (
                inference.infer(statistics, kind) if statistics else ColumnType(kind or "number")
            )
            if isinstance(type_, str):
                reasons[name] = type_
            else:
                types[name] = type_
    return types, reasons


def _window_column(
    inference: TypeInference, table: TableStatistics, options: DataOptions
) -> str | None:
    """The column that `--last` counts by: `--last-by`, `--order-by`, or the only dates."""
    dated = [
        name for name, statistics in table.by_column.items() if inference.has_dates(statistics)
    ]
    named = options.last_by and find_column(options.last_by, table.columns, "--last-by")
    kept = match([*options.numbers, *options.categories, *options.text], dated).values()
    dated = [name for name in dated if name not in kept]
    if not dated or (named and named not in dated):
        which = f"{named!r} is not one" if named else f"{table.first.source} has none"
        raise InputError(f"--last needs a column of dates, and {which}. See `diabolo inspect`.")
    if (chosen := named or table.roles.get("order_by")) in dated:
        return chosen
    if len(dated) > 1:
        message = f"--last could count by any of {listing(dated)}. Choose with --last-by."
        inference.errors.append(DoubtError(message, {"last_by": dated[0]}))
    return dated[0]


def _join_times(types: dict[str, ColumnType], reasons: dict[str, str], columns: list[str]) -> None:
    """A column of times belongs to the dates just before it, or to the only dates there are."""
    days = [name for name, type_ in types.items() if type_.spelling.whole_days]
    times = [name for name, type_ in types.items() if type_.spelling.form == "time"]
    for time in times:
        before = columns[max(0, columns.index(time) - 1)]
        date = days[0] if len(days) == len(times) == 1 else before
        if date in days and time not in reasons:
            joined = {"time_column": time, "whole_days": False}
            spelling = types[date].spelling.model_copy(update=joined)
            types[date] = replace(types[date], spelling=spelling)
            reasons[time] = f"it is joined to the dates in {date!r}"


def _is_plain_number(type_: ColumnType) -> bool:
    return type_.kind == "number" and type_.spelling.form != "date"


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
            date=type_.spelling.form == "date",
            precise=type_.precise,
            from_files=type_.kind == "image",
        )
        for name, type_ in inputs.items()
    )


def _ratings_kinds(table: TableStatistics, options: DataOptions) -> dict[str, Kind]:
    """The three inputs: those that `--ratings` names, or else the first that have no other role."""
    taken = table.ignored | set(table.roles.values())
    free = [name for name in table.columns if name not in taken and name in table.by_column]
    if options.sequence or options.window or options.kind not in (None, "table"):
        raise InputError("Ratings are a plain table. Leave out --sequence, --window and --kind.")
    names = [find_column(name, table.columns, "--ratings") for name in options.ratings or free[:3]]
    if len(names) != len(RATINGS_KINDS) or len(set(names).intersection(free)) != len(RATINGS_KINDS):
        raise InputError(
            f"Ratings need three columns of a table that have no other role: a row id, a column "
            f"id and a value. In {table.first.source} those are {listing(names) or 'lacking'}. "
            "Name them as in --ratings user,item,stars."
        )
    return dict(zip(names, RATINGS_KINDS, strict=True))
