"""What a column means: its kind and spelling, or why it is no input."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...schemas.data_options import DataOptions
from ...schemas.dataset import Kind
from ...schemas.errors import InputError
from ...schemas.reading import PLAIN, Form, Spelling
from ..cells.quantities import STYLES, stray_error
from ..names import name_words, quote
from .clocks import TIME_WORDS, as_dates, is_running_clock
from .personal import personal_values
from .profiles import Profile

ID_WORDS = {"id", "uuid", "guid", "key", "zip", "zipcode", "postcode", "phone"}
COUNTER_WORDS = {"number", "no", "nr", "index", "idx", "row", "step", "unnamed"}
FEW = 20
"""Up to this many different values, a column says little about itself and is a category."""

EMPTY = "it is empty"


@dataclass(frozen=True)
class Meaning:
    kind: Kind
    spelling: Spelling = PLAIN
    precise: bool = False
    shape: tuple[int, ...] = ()


class Judge:
    """Columns are judged together, because one column's 1,5 says how to read another's 1.234."""

    def __init__(self, profiles: Iterable[Profile], options: DataOptions, separator: str) -> None:
        self._options = options
        self._separator = separator
        self._is_series = bool(options.sequence or options.window)
        self._shown = {
            style
            for profile in profiles
            for styles in STYLES.values()
            if len(fitting := [s for s in styles if profile.fits[s] == profile.present]) == 1
            for style in fitting
        }

    def meaning(self, profile: Profile, forced: Kind | None) -> Meaning | str:
        """Or the reason to skip the column."""
        if profile.unreadable:
            return "its cells are neither single values, lists of numbers nor images"
        if sizes := profile.vector_sizes - {0}:
            is_even = len(sizes) == 1 and not profile.present
            return Meaning("vector", shape=(*sizes,)) if is_even else "its lists differ in length"
        if profile.holds_images and not forced:
            return Meaning("image")
        if not profile.present:
            return EMPTY
        if forced:
            return self.quantity(profile) if forced == "number" else Meaning(forced)
        if dates := as_dates(profile, self._options.missing):
            return Meaning("number", dates)
        if why := self._why_identifier(profile):
            return why
        if _is_quantity(profile) and not _is_code(profile):
            return self.quantity(profile)
        if _is_text(profile) or (self._options.kind == "text" and len(profile.words)):
            return Meaning("text")
        if profile.distinct > FEW and profile.distinct_share > 0.9:
            return "nearly every row has its own value, like an id"
        return Meaning("category")

    def quantity(self, profile: Profile) -> Meaning:
        form = _likeliest_form(profile)
        most = max(profile.fits[style] for style in STYLES[form])
        styles = [style for style in STYLES[form] if profile.fits[style] == most]
        if most < profile.present:
            place, value = profile.strays[styles[0]]
            if profile.forms[form] == profile.present:
                raise InputError(
                    f"{quote(value)} in {place} is not written as the column's other {form}s are. "
                    "Write them all one way."
                )
            advice = (
                f", name it with --missing {quote(value)}, "
                f"or read the column with --categories {quote(profile.name)}"
            )
            raise stray_error(place, value, form, advice)
        style: Any = styles[0] if len(styles) == 1 else self._settle(form, profile)
        spelling = Spelling(
            form=form,
            style=None if form == "time" else style,
            unit=profile.unit,
            whole_days=form == "date" and profile.whole_days,
        )
        return Meaning("number", spelling, precise=form == "number" and _needs_float64(profile))

    def _settle(self, form: Form, profile: Profile) -> str | None:
        """Between two styles that can each read the whole column."""
        if chosen := self._options.decimal if form == "number" else self._options.date_order:
            return chosen
        shown = [style for style in STYLES[form] if style in self._shown]
        if form == "number" and self._separator == "comma" and shown != [","]:
            return "."
        if len(shown) == 1:
            return shown[0]
        if form not in profile.ambiguous:
            return "." if form == "number" else None
        place, value = profile.ambiguous[form]
        if form == "date":
            raise InputError(
                f"{quote(value)} in {place} could have its day or its month first. "
                "Add --date-order day-first or --date-order month-first."
            )
        if "." in str(value) and self._separator != "semicolon":
            return "."
        raise InputError(
            f"{quote(value)} in {place} could have a decimal mark or a thousands separator. "
            "Name the decimal mark with --decimal . or --decimal ,"
        )

    def _why_identifier(self, profile: Profile) -> str | None:
        words = name_words(profile.name)
        if what := _personal_values(profile):
            return f"it holds {what}, which are ids"
        if _is_named_id(profile) and (profile.distinct > 100 or profile.distinct_share > 0.5):
            return "its name and values are those of an id"
        steps = np.diff(profile.numbers)
        if len(profile.words) or len(steps) < 2:
            return None
        if self._is_series and TIME_WORDS & set(words) and (steps >= 0).mean() > 0.6:
            return "it tells the time of each step"
        is_named = bool(COUNTER_WORDS & set(words)) or profile.name in ("column_0", "#")
        counts_from_start = (steps == 1).all() and profile.low in (0, 1) and len(steps) >= FEW
        if counts_from_start or (is_named and (steps == 1).mean() > 0.8):
            return "it counts the rows"
        return "it is a running clock" if is_running_clock(profile) else None


def _personal_values(profile: Profile) -> str | None:
    is_number = profile.forms["number"] == profile.present
    if is_number and max(profile.high, -profile.low) < 1e6:
        return None  # Too short to name anyone, which spares a wide table the search.
    is_measured = (is_number and not profile.whole) or profile.forms["date"] == profile.present
    return personal_values(profile.name, profile.examples, is_measured)


def _is_named_id(profile: Profile) -> bool:
    words = name_words(profile.name)
    is_named = bool(words) and (words[-1] in ID_WORDS or words[0] == "id" or "zip" in words)
    return is_named and profile.whole


def _is_code(profile: Profile) -> bool:
    """Digits that name things, as in 007."""
    is_number = _likeliest_form(profile) == "number"
    return is_number and ((profile.zero_padded and profile.whole) or _is_named_id(profile))


def _likeliest_form(profile: Profile) -> Form:
    return max(STYLES, key=lambda form: profile.forms[form])


def _is_quantity(profile: Profile) -> bool:
    """A few strays do not make a category. Sizes such as 1, 2, 3 and 4+ do."""
    fitting = max(profile.forms.values(), default=0)
    strays = profile.present - fitting
    if strays <= profile.present / 20 or (strays == 1 and fitting > 2):
        return True
    are_few_words = len(profile.word_counts) <= 3 and profile.distinct > FEW + 3
    return are_few_words and fitting > strays


def _is_text(profile: Profile) -> bool:
    """Several words a cell, and cells that occur once keep turning up."""
    if len(profile.words) <= len(profile.numbers):
        return False
    once = (profile.word_counts == 1).sum() / len(profile.words)
    words = profile.words_per_cell
    return (words >= 3 and once >= 0.05) or (words >= 8 and profile.distinct > FEW)


def _needs_float64(profile: Profile) -> bool:
    size = max(abs(profile.low), abs(profile.high))
    spread = profile.high / 2 - profile.low / 2
    return bool(size > 1e38 or 0 < spread < size * 2.0**-14)
