"""One pass over the data: which columns it has, what each is for, and what each holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...schemas.data_options import DataOptions
from ...schemas.dataset import MISSING_TOKENS, Feature
from ...schemas.errors import InputError
from .. import limits
from ..batching.alignment import lacking
from ..cells import values
from ..frame import Frame, Role
from ..names import find_column, match, suggest
from ..sources import sharding
from ..sources.inputs import first_hints, whole_inputs
from ..sources.prefetch import ahead
from ..splitting import splits
from .kinds import has_id_name
from .profiles import Profile, missing_tokens

SAMPLE_CELLS = 20_000_000
SAMPLE_ROWS = 10_000
MOST_LABELS = 1000

ROLES: tuple[Role, ...] = ("label", "id", "split_column", "group", "sequence", "order_by")


@dataclass
class Survey:
    first: Frame
    columns: list[str]
    """Every column of the files, without those that the format implies."""
    roles: dict[Role, str]
    ignored: set[str]
    profiles: dict[str, Profile] = field(default_factory=dict)
    """Of the columns that may be inputs or order them. An array's numbers need none."""
    labels: set[str] = field(default_factory=set)
    splits: set[int] = field(default_factory=set)
    label_tokens: set[str] = field(default_factory=set)
    """The strings such as `NA` that are labels."""
    rows: int = 0
    rare: dict[str, None] = field(default_factory=dict)
    """The keys that are too rare to be columns, in order."""


def survey(options: DataOptions) -> Survey:
    frames = ahead(_frames(options))
    if (first := next(frames, None)) is None:
        raise InputError(f"{options.data} has no rows. Give a file with rows of data.")
    found = Survey(first, first.own_columns, _roles(options, first), set())
    found.ignored = {find_column(name, first.columns, "--ignore") for name in options.ignore}
    _add(found, first, options)
    for frame in frames:
        _add(found, _like_first(frame, found), options)
    for role, name in first.roles.items():
        is_unused = name in found.ignored or not _is_useful(role, found)
        if found.roles.get(role) == name and is_unused and not getattr(options, role, None):
            del found.roles[role]
    _adopt_split_column(found, options)
    _set_rare_keys_aside(found, options)
    return found


def not_missing(
    found: Survey, features: Sequence[Feature], options: DataOptions
) -> tuple[str, ...]:
    """Strings such as `NA` that the options or a typed file declare to be values."""
    words = (found.profiles.get(f.name) for f in features if f.kind == "category")
    tokens = found.label_tokens.union(*(profile.tokens for profile in words if profile))
    tokens |= {token.lower() for token in options.not_missing}
    return tuple(sorted(tokens - {token.lower() for token in options.missing}))


def normal_label(found: Survey, options: DataOptions) -> str | None:
    if options.normal is None:
        return None
    if "label" not in found.roles:
        raise InputError("--normal names a label. Name the labels' column with --label.")
    wanted = values.label(options.normal.strip(), MISSING_TOKENS)
    alike = [label for label in found.labels if label.lower() == wanted.lower()]
    if wanted not in found.labels and len(alike) != 1:
        raise InputError(
            f"--normal is {options.normal!r}, but no row has that label in "
            f"{found.roles['label']!r}. {suggest(wanted, sorted(found.labels))}"
        )
    return wanted if wanted in found.labels else alike[0]


def _frames(options: DataOptions) -> Iterator[Frame]:
    """The first file shows what to expect of the others."""
    hints = first_hints(options)
    whole = whole_inputs(options)[0]
    paths = [whole.paths] if whole.collection else [whole.paths[:1], whole.paths[1:]]
    for part in paths:
        for frame in sharding.frames(replace(whole, paths=part), hints):
            if hints.expect_header is None:
                names = (*frame.own_columns, *hints.names)
                hints = replace(hints, names=tuple(dict.fromkeys(names)), expect_header=frame.named)
            yield frame


def _set_rare_keys_aside(found: Survey, options: DataOptions) -> None:
    """Keys may be common in one small file, and yet rare among many."""
    if not found.first.sparse:
        return
    named = {*match(first_hints(options).names, found.columns).values()}
    counts = {name: own.present for name, own in found.profiles.items() if not own.vector_sizes}
    rare = {n for n, count in counts.items() if limits.is_rare(count, found.rows)} - named
    if len(rare) + len(found.rare) > limits.RARE_KEYS and len(rare) < len(found.columns):
        found.rare |= dict.fromkeys(name for name in found.columns if name in rare)
        found.columns = [name for name in found.columns if name not in rare]
        found.profiles = {name: own for name, own in found.profiles.items() if name not in rare}
    for name in found.columns:
        found.rare.pop(name, None)


def _roles(options: DataOptions, first: Frame) -> dict[Role, str]:
    roles = dict(first.roles)
    for role in ROLES:
        if (name := getattr(options, role)) is not None:
            roles[role] = find_column(name, first.columns, f"--{role.replace('_', '-')}")
    return roles


def _is_useful(role: Role, found: Survey) -> bool:
    if role == "split_column":
        return splits.TRAIN in found.splits and len(found.splits) > 1
    return role != "label" or bool(found.labels)


def _adopt_split_column(found: Survey, options: DataOptions) -> None:
    """A column that holds nothing but the names of splits needs no option, and is no input."""
    kept = {*match([*options.categories, *options.text], found.columns).values(), *_unused(found)}
    for name, profile in found.profiles.items():
        named = profile.splits
        if None in named or splits.TRAIN not in named or len(named) < 2 or name in kept:
            continue
        if options.group or "split_column" in found.roles:
            found.ignored.add(name)
        else:
            found.roles["split_column"] = name
            found.splits = {split for split in named if split is not None}


def _like_first(frame: Frame, found: Survey) -> Frame:
    first, own = found.first, frame.own_columns
    if frame.kind and frame.kind == first.kind and frame.declared.asides:
        return frame
    if frame.kind != first.kind or not (frame.named or len(own) == len(found.columns)):
        raise InputError(
            f"{frame.source} does not have the columns or the shape of {first.source}. "
            "Name only files of one kind, with a glob if need be."
        )
    names = match(found.columns, own) if frame.named else dict(zip(found.columns, own, strict=True))
    # pandas saves an index only where it is not 0, 1, 2 and so on.
    absent = [n for n in found.columns if n not in names and n not in first.declared.index]
    if absent and not frame.sparse:
        raise InputError(
            f"{lacking(frame, absent)} If it is another table than {first.source}, name only one."
        )
    if frame.sparse:
        matched = set(names.values())
        new = [name for name in own if name not in matched]
        found.columns += new
        limits.check_columns(frame.source, len(found.columns))
        names |= {name: name for name in new}
    names |= {first.roles[role]: name for role, name in frame.roles.items() if role in first.roles}
    return replace(frame, columns={name: frame.columns[own] for name, own in names.items()})


def _add(found: Survey, frame: Frame, options: DataOptions) -> None:
    found.rows += len(frame)
    found.rare |= dict.fromkeys(frame.rare)
    if found.roles.get("label") in frame.columns:
        column = frame.columns[found.roles["label"]]
        found.label_tokens |= missing_tokens(column) if frame.declared.strings else set()
        labels = set(values.labels(column, not_missing(found, (), options)).tolist()) - {""}
        normal = values.label(options.normal or "", MISSING_TOKENS).lower()
        is_full = len(found.labels) > MOST_LABELS
        found.labels |= (
            {label for label in labels if label.lower() == normal} if is_full else labels
        )
    if found.roles.get("split_column") in frame.columns:
        found.splits.update(np.unique(splits.given(replace(frame, roles=found.roles))).tolist())
    if frame.kind or found.first.array_shape is not None:
        return
    # Any column may hold the dates that `--last` counts by.
    unused = set() if options.last else _unused(found) - {found.roles.get("order_by")}
    size = min(SAMPLE_ROWS, SAMPLE_CELLS // len(found.columns))
    codes = {*match(options.categories, frame.columns).values(), *frame.declared.categories}
    for name in frame.columns:
        if name not in unused:
            if name not in found.profiles:
                is_code = name in codes or has_id_name(name)
                found.profiles[name] = Profile(name, options.missing, size, is_code)
            found.profiles[name].add(frame)


def _unused(found: Survey) -> set[str]:
    return found.ignored | set(found.roles.values())
