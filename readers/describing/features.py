"""From the meanings of a table's columns to its features."""

from dataclasses import dataclass, replace

from ...schemas.data_options import DataOptions
from ...schemas.dataset import SHARED, Feature, Kind, Skipped
from ...schemas.errors import DoubtError, InputError
from ...schemas.reading import PLAIN, Spelling
from ..arrays import row_shape
from ..names import find_column, is_positional, listing, match, tensor_names
from .doubts import combined
from .kinds import EMPTY, Judge, Meaning
from .ratings import ratings_kinds
from .survey import Survey

MOST_SEPARATE_NUMBERS = 100
KIND_OPTIONS: dict[str, Kind] = {"numbers": "number", "categories": "category", "text": "text"}
ROLE_REASONS = {
    "label": "it is the label",
    "id": "it is the id",
    "split_column": "it gives the split",
    "group": "it groups the rows",
    "sequence": "it names the sequences",
    "order_by": "it orders the steps",
}


@dataclass(frozen=True)
class Table:
    features: tuple[Feature, ...]
    skipped: tuple[Skipped, ...] = ()
    spellings: tuple[tuple[str, Spelling], ...] = ()
    packed: tuple[str, ...] = ()
    last_by: str | None = None


def table_features(found: Survey, options: DataOptions) -> Table:
    """The shapes of images from files and of sequences are left for another pass to measure."""
    judge = Judge(found.profiles.values(), options, found.first)
    meanings, reasons = _judged(judge, found, options)
    last_by = _window_column(judge, found, options) if options.last else None
    if last_by and (last_by not in meanings or last_by == found.roles.get("order_by")):
        meanings[last_by] = judge.dates(found.profiles[last_by])
    if judge.doubts:
        raise combined(judge.doubts)
    return replace(_table(meanings, reasons, found, options), last_by=last_by)


def _table(
    meanings: dict[str, Meaning], reasons: dict[str, str], found: Survey, options: DataOptions
) -> Table:
    _join_times(meanings, reasons, found.columns)
    spellings = tuple((name, m.spelling) for name, m in meanings.items() if m.spelling != PLAIN)
    inputs = {name: meaning for name, meaning in meanings.items() if name not in reasons}
    is_series = options.sequence or options.window
    is_packed = options.kind in ("image", "sequence") and not is_series
    if is_series or (is_packed and not any(m.kind == "image" for m in inputs.values())):
        for name in [name for name, meaning in inputs.items() if not _is_plain_number(meaning)]:
            reasons[name] = "only numbers can be steps or pixels"
            del inputs[name]
    else:
        is_packed = False
    skipped = tuple(
        Skipped(name=name, why=reasons[name])
        for name in found.columns
        if name in reasons and not (reasons[name] == EMPTY and is_positional(name))
    )
    if found.rare:
        why = f"these {len(found.rare):,} keys are each in too few rows"
        skipped += (Skipped(name=f"{next(iter(found.rare))} and others", why=why),)
    if not inputs:
        causes = "; ".join(f"{column.name!r}: {column.why}" for column in skipped[:20])
        raise InputError(
            f"No column of {found.first.source} can be an input ({causes}). "
            "Keep one with --numbers, --categories or --text."
        )
    if is_series:
        shape = (options.window or 0, len(inputs))
        steps = Feature(
            name="sequence", kind="sequence", tensor=SHARED, shape=shape, channels=tuple(inputs)
        )
        return Table((steps,), skipped, spellings)
    if is_packed and options.kind in ("image", "sequence"):
        shape = row_shape((len(inputs),), options.kind, found.first.source)
        whole = Feature(name=options.kind, kind=options.kind, tensor=SHARED, shape=shape)
        return Table((whole,), skipped, spellings, packed=tuple(inputs))
    return Table(_column_features(inputs, found.first.array_shape is not None), skipped, spellings)


def _judged(
    judge: Judge, found: Survey, options: DataOptions
) -> tuple[dict[str, Meaning], dict[str, str]]:
    forced: dict[str, Kind] = {
        find_column(name, found.columns, f"--{option}"): kind
        for option, kind in KIND_OPTIONS.items()
        for name in getattr(options, option)
    }
    reasons = dict.fromkeys(found.ignored, "it is ignored")
    reasons |= {name: ROLE_REASONS.get(role, "") for role, name in found.roles.items()}
    if options.ratings is not None:
        forced = ratings_kinds(found, options)
        others = [name for name in found.columns if name not in forced]
        reasons = dict.fromkeys(others, "it is no part of a rating") | reasons
    meanings = {}
    for name in found.columns:
        profile = found.profiles.get(name)
        if profile and name == found.roles.get("order_by"):
            meanings[name] = judge.quantity(profile, is_forced=True)
        elif name not in reasons:
            kind = forced.get(name)
            meaning = judge.meaning(profile, kind) if profile else Meaning(kind or "number")
            if isinstance(meaning, str):
                reasons[name] = meaning
            else:
                meanings[name] = meaning
    return meanings, reasons


def _window_column(judge: Judge, found: Survey, options: DataOptions) -> str | None:
    """The one that is named, or orders the steps, or is the only one with dates."""
    dated = [name for name, profile in found.profiles.items() if judge.has_dates(profile)]
    named = options.last_by and find_column(options.last_by, found.columns, "--last-by")
    kept = match([*options.numbers, *options.categories, *options.text], dated).values()
    dated = [name for name in dated if name not in kept]
    if not dated or (named and named not in dated):
        which = f"{named!r} is not one" if named else f"{found.first.source} has none"
        raise InputError(f"--last needs a column of dates, and {which}. See `diabolo inspect`.")
    if (chosen := named or found.roles.get("order_by")) in dated:
        return chosen
    if len(dated) > 1:
        message = f"--last could count by any of {listing(dated)}. Choose with --last-by."
        judge.doubts.append(DoubtError(message, {"last_by": dated[0]}))
    return dated[0]


def _join_times(meanings: dict[str, Meaning], reasons: dict[str, str], columns: list[str]) -> None:
    """A column of times belongs to the dates just before it, or to the only dates there are."""
    days = [name for name, meaning in meanings.items() if meaning.spelling.whole_days]
    times = [name for name, meaning in meanings.items() if meaning.spelling.form == "time"]
    for time in times:
        before = columns[max(0, columns.index(time) - 1)]
        date = days[0] if len(days) == len(times) == 1 else before
        if date in days and time not in reasons:
            joined = {"time_column": time, "whole_days": False}
            spelling = meanings[date].spelling.model_copy(update=joined)
            meanings[date] = replace(meanings[date], spelling=spelling)
            reasons[time] = f"it is joined to the dates in {date!r}"


def _is_plain_number(meaning: Meaning) -> bool:
    return meaning.kind == "number" and meaning.spelling.form != "date"


def _column_features(inputs: dict[str, Meaning], is_array: bool) -> tuple[Feature, ...]:
    shared = [name for name, m in inputs.items() if _is_plain_number(m) and not m.precise]
    if not is_array and len(shared) <= MOST_SEPARATE_NUMBERS:
        shared = []
    positions = {name: index for index, name in enumerate(shared)}
    separate = [name for name in inputs if name not in positions]
    tensors = dict(zip(separate, tensor_names(separate, [SHARED] if shared else []), strict=True))
    return tuple(
        Feature(
            name=name,
            kind=meaning.kind,
            tensor=tensors.get(name, SHARED),
            position=positions.get(name),
            shape=meaning.shape,
            date=meaning.spelling.form == "date",
            precise=meaning.precise,
            from_files=meaning.kind == "image",
        )
        for name, meaning in inputs.items()
    )
