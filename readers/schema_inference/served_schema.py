"""Reads new data as the served version did, so that its clients can call the next version."""

from collections.abc import Collection, Iterator
from typing import Any

from ...schemas.data_options import DataOptions
from ...schemas.dataset import Dataset, Feature, Skipped
from ...schemas.errors import InputError
from ...schemas.reading import DEFAULT_FORMAT, ColumnFormat
from ..batching.alignment import roles_of
from ..cells.categories import merge_codes
from ..column_names import match
from ..frame import ROLES
from ..training_data import choose_splits
from .description import infer_schema
from .type_inference import EMPTY, KIND_OPTIONS, LIKE_AN_ID, NAMED_AS_AN_ID

RULES = ("kind", "encoding", "sheet", "not_missing", "window", "stride", "normal")
LAYOUT_RULES = ("header", "start_row", "records")


def describe_as(
    served: Dataset, options: DataOptions, plain: Dataset | None
) -> tuple[DataOptions, Dataset] | None:
    """Describes the data with the served version's signature and reading rules.

    Args:
        served: The served version's data set.
        options: This run's options, which win over the served rules.
        plain: What the options alone make of the data, or None if they cannot read it.

    Returns:
        The options with the served rules added, and the data set. None if the data has other
            features.
    """
    rules = options.model_copy(update=_rules(served, options, plain))
    try:
        dataset = plain if plain and rules == options else infer_schema(rules)[0]
    except InputError:
        return None
    if (dataset := _with_signature(dataset, served, named_columns(options, dataset))) is None:
        return None
    dataset = dataset.model_copy(
        update={"skipped": tuple(_skipped(dataset, served, rules, options))}
    )
    return rules, dataset if dataset == plain else choose_splits(dataset, rules)


def _skipped(
    dataset: Dataset, served: Dataset, rules: DataOptions, options: DataOptions
) -> Iterator[Skipped]:
    """The skipped columns. One that only a served rule ignores keeps its original reason."""
    kept, before = set(rules.ignore) - set(options.ignore), _reasons(served)
    for column in dataset.skipped:
        why = before.get(column.name, "as a plain number it is a running clock")
        yield Skipped(name=column.name, why=why) if column.name in kept else column


def named_columns(options: DataOptions, dataset: Dataset) -> tuple[str, ...]:
    """The columns that the options ignore or give a kind."""
    return tuple(sorted(match(_named(options), dataset.reading.columns).values()))


def _named(options: DataOptions) -> list[str]:
    return [name for option in (*KIND_OPTIONS, "ignore") for name in getattr(options, option)]


def _rules(served: Dataset, options: DataOptions, plain: Dataset | None) -> dict[str, Any]:
    """The served settings that the options leave open, and that this data would not get itself."""
    old = served.reading
    ignored = {feature.name for feature in served.features if feature.ignored}
    needed = [name for name in served.input_columns if name not in ignored]
    if plain and len(match(needed, plain.reading.columns)) < len(needed):
        plain = None  # Perhaps its header or its kind was mistaken.
    told = [*(getattr(options, role) or "" for role in ROLES), *_named(options)]
    present = match(old.columns, plain.reading.columns) if plain else old.columns
    free = set(present) - set(match(told, old.columns).values())

    # Where a table starts may differ from file to file, so its own layout goes first.
    kept = (*RULES, *(LAYOUT_RULES if plain is None else ()))
    given = {name: getattr(old, name) for name in kept}
    given |= {role: name for role, name in roles_of(served).items() if name in free}
    own = {name: getattr(plain.reading, name) for name in kept} | roles_of(plain) if plain else {}
    rules = {
        name: value
        for name, value in given.items()
        if getattr(options, name) in (None, ()) and value not in (None, (), own.get(name))
    }
    if options.group or options.split_column:
        rules = {n: v for n, v in rules.items() if n not in ("group", "split_column")}
    if not (options.window or old.window):
        rules.pop("stride", None)
    if options.label not in (None, served.label) or "label" not in given | own:
        rules.pop("normal", None)
    free -= {rules.get(role) or own.get(role) for role in ROLES}
    return rules | _format_rules(served, options) | _kind_rules(served, options, plain, free)


def _reasons(dataset: Dataset) -> dict[str, str]:
    return {column.name: column.why for column in dataset.skipped}


def _format_rules(served: Dataset, options: DataOptions) -> dict[str, Any]:
    """The served missing tokens, decimal mark and date order. The last two only break ties."""
    styles = {spelling.style for _, spelling in served.reading.spellings}
    orders = styles & {"day-first", "month-first"}
    return {
        "missing": options.missing or served.missing,
        "decimal": options.decimal or ("," if "," in styles else None),
        "date_order": options.date_order or (orders.pop() if len(orders) == 1 else None),
    }


def _kind_rules(
    served: Dataset, options: DataOptions, plain: Dataset | None, free: Collection[str]
) -> dict[str, Any]:
    """Keeps each column's kind. A column that today's defaults skip is skipped, unless the user
    had asked for it."""
    old, new = _by_column(served), _by_column(plain) if plain else {}
    own = match(served.reading.columns, new)
    taken = {spelling.time_column for _, spelling in served.reading.spellings}
    reasons = _reasons(plain) if plain else {}
    rules = {option: [*getattr(options, option)] for option in (*KIND_OPTIONS, "ignore")}
    option_of = {kind: option for option, kind in KIND_OPTIONS.items()}
    for name in (name for name in served.reading.columns if name in free and name not in taken):
        was, now = old.get(name), new.get(own.get(name, ""))
        if was is None or (was.ignored and (name in served.named or not plain)):
            rules["ignore"] += [name] if now or not plain else []
        elif now and now.date and not was.date:
            rules["ignore"].append(name)  # As a plain number, it would be a running clock.
        elif was.kind in option_of and not was.date:
            is_wanted = not plain or name in served.named or was.name != name
            is_wanted |= reasons.get(name) in (LIKE_AN_ID, NAMED_AS_AN_ID)  # In a smaller file.
            if (now and now.kind != was.kind) or (not now and is_wanted):
                rules[option_of[was.kind]].append(name)
    return {option: tuple(names) for option, names in rules.items()}


def _by_column(dataset: Dataset) -> dict[str, Feature]:
    """A column that is a channel or a pixel is a number of the feature that it belongs to."""
    return {
        name: feature if name == feature.name else feature.model_copy(update={"kind": "number"})
        for feature in dataset.features
        for name in dataset.reading.packed or feature.channels or (feature.name,)
    }


def _with_signature(dataset: Dataset, served: Dataset, named: tuple[str, ...]) -> Dataset | None:
    """The served features, in their order and under their names."""
    reading, old = dataset.reading, served.reading
    renamed = {new: name for name, new in match(old.columns, reading.columns).items()}
    columns = [renamed.get(name, name) for name in reading.columns]
    found = {renamed.get(feature.name, feature.name): feature for feature in dataset.features}
    reasons = {renamed.get(name, name): why for name, why in _reasons(dataset).items()}
    features = []
    for was in served.features:
        now = found.pop(was.name, None)
        # An input that is empty throughout points to a broken export, so it is not just ignored.
        is_left_out = was.ignored or (was.name in columns and reasons.get(was.name) != EMPTY)
        if now is None and not (was.is_array or was.is_id) and is_left_out:
            features.append(was.model_copy(update={"ignored": True}))
        elif now and _is_same_input(was, now, renamed):
            shape = max(was.shape, now.shape) if was.is_sequence else was.shape
            shape = now.shape if reading.window else shape
            kept = {"shape": shape, "ignored": False, "any_length": False}
            features.append(was.model_copy(update=kept))
        else:
            return None
    if found or {renamed.get(name) for name in reading.packed} != set(old.packed):
        return None
    spellings = {renamed.get(name, name): spelling for name, spelling in reading.spellings}
    for feature in features:
        now = spellings.get(feature.name, DEFAULT_FORMAT)
        if (spelling := _merged_format(now, old.spelling(feature.name), feature.ignored)) != now:
            spellings[feature.name] = spelling
    if reading.header:  # Arrays without names are still read in the served order.
        position = {name: index for index, name in enumerate(old.columns)}
        columns.sort(key=lambda name: position.get(name, len(position)))
    dataset = dataset.updated(
        tuple(features), columns=tuple(columns), spellings=(*spellings.items(),), packed=old.packed
    )
    split = served.split if served.split.in_time else dataset.split
    near_copies = served.split.near_copies or dataset.split.near_copies
    split = split.model_copy(update={"near_copies": near_copies})
    named = tuple(sorted({*served.named, *(renamed.get(name, name) for name in named)}))
    return dataset.model_copy(update={"split": split, "named": named})


def _merged_format(now: ColumnFormat, before: ColumnFormat, is_ignored: bool) -> ColumnFormat:
    """Clients go on writing values as the served version's data did."""
    if is_ignored:
        return before.model_copy(update={"codes": ()})
    kept = {"style": now.style or before.style, "codes": merge_codes(now.codes, before.codes)}
    return now.model_copy(update=kept)


def _is_same_input(was: Feature, now: Feature, renamed: dict[str, str]) -> bool:
    """A request may have any number of steps, and a picture from a file any size or colours."""
    free_axes = 3 if was.from_files else was.free_axes
    return (
        (was.kind, was.date, was.from_files) == (now.kind, now.date, now.from_files)
        and was.shape[free_axes:] == now.shape[free_axes:]
        and set(was.channels) == {renamed.get(name) for name in now.channels}
    )
