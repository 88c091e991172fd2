"""One pass over the data: which columns it has, what each is for, and what each holds."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ...schemas.data_options import DataOptions
from ...schemas.errors import InputError
from .. import limits, sources, splits, values
from ..ahead import ahead
from ..alignment import lacking
from ..frame import Frame, Role
from ..inputs import first_hints
from ..names import find_column, match, suggest
from .profiles import Profile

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
    return found


def normal_label(found: Survey, options: DataOptions) -> str | None:
    if options.normal is None:
        return None
    if "label" not in found.roles:
        raise InputError("--normal names a label. Name the labels' column with --label.")
    wanted = values.label(options.normal.strip())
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
    whole = sources.whole(options.data, hints)
    parts = [whole] if whole.collection else [replace(whole, paths=(path,)) for path in whole.paths]
    for part in parts:
        for frame in sources.frames(part, hints):
            if hints.expect_header is None:
                hints = replace(hints, names=tuple(frame.own_columns), expect_header=frame.named)
            yield frame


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
    kept = match([*options.categories, *options.text], found.columns).values()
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
    if frame.kind != first.kind or not (frame.named or len(own) == len(found.columns)):
        raise InputError(
            f"{frame.source} does not have the columns or the shape of {first.source}. "
            "Name only files of one kind, with a glob if need be."
        )
    names = match(found.columns, own) if frame.named else dict(zip(found.columns, own, strict=True))
    if not frame.sparse and len(names) < len(found.columns):
        raise lacking(frame, [name for name in found.columns if name not in names])
    if frame.sparse:
        matched = set(names.values())
        new = [name for name in own if name not in matched]
        found.columns += new
        limits.check_columns(frame.source, len(found.columns))
        names |= {name: name for name in new}
    names |= {first.roles[role]: name for role, name in frame.roles.items() if role in first.roles}
    return replace(frame, columns={name: frame.columns[own] for name, own in names.items()})


def _add(found: Survey, frame: Frame, options: DataOptions) -> None:
    if found.roles.get("label") in frame.columns:
        labels = set(values.labels(frame.columns[found.roles["label"]]).tolist()) - {""}
        normal = values.label(options.normal or "").lower()
        is_full = len(found.labels) > MOST_LABELS
        found.labels |= (
            {label for label in labels if label.lower() == normal} if is_full else labels
        )
    if found.roles.get("split_column") in frame.columns:
        found.splits.update(np.unique(splits.given(replace(frame, roles=found.roles))).tolist())
    if frame.kind or found.first.array_shape is not None:
        return
    unused = found.ignored | {name for role, name in found.roles.items() if role != "order_by"}
    size = min(SAMPLE_ROWS, SAMPLE_CELLS // len(found.columns))
    for name in frame.columns:
        if name not in unused or name == found.roles.get("order_by"):
            if name not in found.profiles:
                found.profiles[name] = Profile(name, options.missing, size)
            found.profiles[name].add(frame)
