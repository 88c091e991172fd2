"""One pass over the data: which columns it has, what each is for, and what each holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ...schemas.data_options import DataOptions
from ...schemas.dataset import MISSING_TOKENS, Feature
from ...schemas.errors import InputError
from .. import limits, sharding
from ..batching.alignment import missing_columns_error
from ..batching.inputs import initial_hints, whole_inputs
from ..cells import values
from ..column_names import find_column, has_id_name, match, suggest
from ..frame import ROLES, Frame, Role
from ..sharding import prefetch
from ..splitting import splits
from .column_statistics import ColumnStatistics, missing_tokens

MAX_SAMPLE_CELLS = 20_000_000
MAX_SAMPLE_ROWS = 10_000
MAX_LABELS = 1000


@dataclass
class TableStatistics:
    """What one pass over the data found."""

    first: Frame
    columns: list[str]
    """Every column of the files, without those that the format implies."""
    roles: dict[Role, str]
    ignored: set[str]
    by_column: dict[str, ColumnStatistics] = field(default_factory=dict)
    """The statistics of the columns that may be inputs or order them. An array needs none."""
    labels: set[str] = field(default_factory=set)
    splits: set[int] = field(default_factory=set)
    label_tokens: set[str] = field(default_factory=set)
    """The strings such as `NA` that are labels."""
    rows: int = 0
    rare: dict[str, None] = field(default_factory=dict)
    """The keys that are too rare to be columns, in order."""

    def non_inputs(self) -> set[str]:
        """The columns that are ignored or have a role."""
        return self.ignored | set(self.roles.values())


def compute_statistics(options: DataOptions) -> TableStatistics:
    """Reads all of DATA once, in bounded memory."""
    frames = prefetch(_frames(options))
    if (first := next(frames, None)) is None:
        raise InputError(f"{options.data} has no rows. Give a file with rows of data.")
    roles = _roles(options, first)
    ignored = {find_column(name, first.columns, "--ignore") for name in options.ignore}
    table = TableStatistics(first, first.own_columns, roles, ignored)
    _add(table, first, options)
    for frame in frames:
        _add(table, _with_first_columns(frame, table), options)
    for role, name in first.roles.items():
        is_unused = name in table.ignored or not _is_useful(role, table)
        if table.roles.get(role) == name and is_unused and not getattr(options, role, None):
            del table.roles[role]
    _adopt_split_column(table, options)
    _drop_rare_keys(table, options)
    return table


def not_missing(
    table: TableStatistics, features: Sequence[Feature], options: DataOptions
) -> tuple[str, ...]:
    """Strings such as `NA` that the options or a typed file declare to be values."""
    words = (table.by_column.get(f.name) for f in features if f.is_category)
    tokens = table.label_tokens.union(*(column.tokens for column in words if column))
    tokens |= {token.lower() for token in options.not_missing}
    return tuple(sorted(tokens - {token.lower() for token in options.missing}))


def normal_label(table: TableStatistics, options: DataOptions) -> str | None:
    """The label that `--normal` names, spelt as the data spells it."""
    if options.normal is None:
        return None
    if "label" not in table.roles:
        raise InputError("--normal names a label. Name the labels' column with --label.")
    wanted = values.label(options.normal.strip(), MISSING_TOKENS)
    alike = [label for label in table.labels if label.lower() == wanted.lower()]
    if wanted not in table.labels and len(alike) != 1:
        raise InputError(
            f"--normal is {options.normal!r}, but no row has that label in "
            f"{table.roles['label']!r}. {suggest(wanted, sorted(table.labels))}"
        )
    return wanted if wanted in table.labels else alike[0]


def _frames(options: DataOptions) -> Iterator[Frame]:
    """The frames of DATA. The first file's header is expected of the others."""
    hints = initial_hints(options)
    whole = whole_inputs(options)[0]
    paths = [whole.paths] if whole.collection else [whole.paths[:1], whole.paths[1:]]
    for part in paths:
        for frame in sharding.frames(replace(whole, paths=part), hints):
            if hints.expect_header is None:
                names = (*frame.own_columns, *hints.names)
                hints = replace(hints, names=tuple(dict.fromkeys(names)), expect_header=frame.named)
            yield frame


def _drop_rare_keys(table: TableStatistics, options: DataOptions) -> None:
    """Keys may be common in one small file, and yet rare among many."""
    if not table.first.sparse:
        return
    named = {*match(initial_hints(options).names, table.columns).values()}
    counts = {name: own.present for name, own in table.by_column.items() if not own.vector_sizes}
    rare = {n for n, count in counts.items() if limits.is_rare(count, table.rows)} - named
    if len(rare) + len(table.rare) > limits.RARE_KEYS and len(rare) < len(table.columns):
        table.rare |= dict.fromkeys(name for name in table.columns if name in rare)
        table.columns = [name for name in table.columns if name not in rare]
        table.by_column = {name: own for name, own in table.by_column.items() if name not in rare}
    for name in table.columns:
        table.rare.pop(name, None)


def _roles(options: DataOptions, first: Frame) -> dict[Role, str]:
    roles = dict(first.roles)
    for role in ROLES:
        if (name := getattr(options, role)) is not None:
            roles[role] = find_column(name, first.columns, f"--{role.replace('_', '-')}")
    return roles


def _is_useful(role: Role, table: TableStatistics) -> bool:
    if role == "split_column":
        return splits.TRAIN in table.splits and len(table.splits) > 1
    return role != "label" or bool(table.labels)


def _adopt_split_column(table: TableStatistics, options: DataOptions) -> None:
    """A column that holds nothing but the names of splits needs no option, and is no input."""
    forced = match([*options.categories, *options.text], table.columns)
    kept = table.non_inputs().union(forced.values())
    for name, column in table.by_column.items():
        named = column.splits
        if None in named or splits.TRAIN not in named or len(named) < 2 or name in kept:
            continue
        if options.group or "split_column" in table.roles:
            table.ignored.add(name)
        else:
            table.roles["split_column"] = name
            table.splits = {split for split in named if split is not None}


def _with_first_columns(frame: Frame, table: TableStatistics) -> Frame:
    """Renames a later file's columns as in the first. A sparse format may add new ones."""
    first, own = table.first, frame.own_columns
    if frame.kind and frame.kind == first.kind and frame.metadata.side_columns:
        return frame
    if frame.kind != first.kind or not (frame.named or len(own) == len(table.columns)):
        raise InputError(
            f"{frame.source} does not have the columns or the shape of {first.source}. "
            "Name only files of one kind, with a glob if need be."
        )
    names = match(table.columns, own) if frame.named else dict(zip(table.columns, own, strict=True))
    # pandas saves an index only where it is not 0, 1, 2 and so on.
    absent = [n for n in table.columns if n not in names and n not in first.metadata.index]
    if absent and not frame.sparse:
        raise InputError(
            f"{missing_columns_error(frame, absent)} "
            f"If it is another table than {first.source}, name only one."
        )
    if frame.sparse:
        matched = set(names.values())
        new = [name for name in own if name not in matched]
        table.columns += new
        limits.check_columns(frame.source, len(table.columns))
        names |= {name: name for name in new}
    names |= {first.roles[role]: name for role, name in frame.roles.items() if role in first.roles}
    return replace(frame, columns={name: frame.columns[own] for name, own in names.items()})


def _add(table: TableStatistics, frame: Frame, options: DataOptions) -> None:
    table.rows += len(frame)
    table.rare |= dict.fromkeys(frame.rare)
    if table.roles.get("label") in frame.columns:
        column = frame.columns[table.roles["label"]]
        table.label_tokens |= missing_tokens(column) if frame.metadata.strings else set()
        labels = set(values.labels(column, not_missing(table, (), options)).tolist()) - {""}
        normal = values.label(options.normal or "", MISSING_TOKENS).lower()
        has_room = len(table.labels) <= MAX_LABELS
        table.labels |= {label for label in labels if has_room or label.lower() == normal}
    if table.roles.get("split_column") in frame.columns:
        table.splits.update(splits.given_splits(replace(frame, roles=table.roles)).tolist())
    if frame.kind or table.first.array_shape is not None:
        return
    # Any column may hold the dates that `--last` counts by.
    non_inputs = set() if options.last else table.non_inputs() - {table.roles.get("order_by")}
    size = min(MAX_SAMPLE_ROWS, MAX_SAMPLE_CELLS // len(table.columns))
    codes = {*match(options.categories, frame.columns).values(), *frame.metadata.categories}
    for name in frame.columns:
        if name not in non_inputs:
            if name not in table.by_column:
                is_code = name in codes or has_id_name(name)
                table.by_column[name] = ColumnStatistics(name, options.missing, size, is_code)
            table.by_column[name].add(frame)
