"""What a column means: its kind and spelling, or why it is no input."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...schemas.data_options import DataOptions
from ...schemas.dataset import Kind
from ...schemas.errors import DoubtError
from ...schemas.reading import PLAIN, Form, Spelling
from ..cells.categories import usual_spellings
from ..cells.quantities import STYLES
from ..cells.time_zones import written_zone
from ..frame import Frame
from ..names import name_words, quote
from .clocks import TIME_WORDS, as_dates, is_running_clock
from .doubts import stray_doubt
from .personal import personal_values
from .profiles import FEW, Profile

ID_WORDS = {"id", "uuid", "guid", "key", "zip", "zipcode", "postcode", "phone"}
COUNTER_WORDS = {"number", "no", "nr", "index", "idx", "row", "step", "unnamed"}

EMPTY = "it is empty"
LIKE_AN_ID = "nearly every row has its own value, like an id"
NAMED_AS_AN_ID = "its name and values are those of an id"

_UNNAMED = re.compile(r"column_0|Unnamed: 0(\.\d+)?|__index_level_\d+__")


@dataclass(frozen=True)
class Meaning:
    kind: Kind
    spelling: Spelling = PLAIN
    precise: bool = False
    shape: tuple[int, ...] = ()


class Judge:
    """Columns are judged together, because one column's 1,5 says how to read another's 1.234."""

    def __init__(self, profiles: Iterable[Profile], options: DataOptions, first: Frame) -> None:
        self._options = options
        self._separator = first.read_as.get("separator", "")
        self._declared, self._has_header = first.declared, first.named
        self.doubts: list[DoubtError] = []
        """What was found so far. A column in doubt gets a meaning all the same."""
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
        if forced == "number":
            return self.quantity(profile, is_forced=True)
        if forced:
            return _category(profile) if forced == "category" else Meaning(forced)
        if self._is_saved_index(profile):
            return "it is a saved index"
        is_declared = profile.name in self._declared.categories
        if not is_declared and (dates := as_dates(profile, self._options.missing)):
            return Meaning("number", dates)
        if why := self._why_identifier(profile, is_declared):
            return why
        if _is_quantity(profile) and not (is_declared or _is_code(profile)):
            return self.quantity(profile)
        if (_is_text(profile) and not is_declared) or (
            self._options.kind == "text" and len(profile.words)
        ):
            return Meaning("text")
        if profile.distinct > FEW and profile.distinct_share > 0.9:
            return LIKE_AN_ID
        return _category(profile)

    def has_dates(self, profile: Profile) -> bool:
        """Whether or not the column is an input."""
        if not profile.present:
            return False
        is_written = _likeliest_form(profile) == "date" and _is_quantity(profile)
        return is_written or as_dates(profile, self._options.missing) is not None

    def dates(self, profile: Profile) -> Meaning:
        """Of a column that `has_dates`."""
        spelling = as_dates(profile, self._options.missing)
        return Meaning("number", spelling) if spelling else self.quantity(profile, is_forced=True)

    def quantity(self, profile: Profile, is_forced: bool = False) -> Meaning:
        form = _likeliest_form(profile)
        most = max(profile.fits[style] for style in STYLES[form])
        styles = [style for style in STYLES[form] if profile.fits[style] == most]
        if most < profile.present:
            self.doubts.append(stray_doubt(profile, form, styles[0], is_forced))
            if "missing" not in self.doubts[-1].settings:
                return Meaning("number")
        style: Any = styles[0] if len(styles) == 1 else self._settle(form, profile)
        is_date = form == "date"
        spelling = Spelling(
            form=form,
            style=None if form == "time" else style,
            unit=profile.unit,
            whole_days=is_date and profile.whole_days,
            zone=(profile.zone or written_zone(profile.examples)) if is_date else None,
            duration=form == "number" and profile.has_durations,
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
            message = (
                f"{quote(value)} in {place} could have its day or its month first. "
                "Add --date-order day-first or --date-order month-first."
            )
            self.doubts.append(DoubtError(message, {"date_order": "day-first"}))
        elif "." not in str(value) or self._separator == "semicolon":
            message = (
                f"{quote(value)} in {place} could have a decimal mark or a thousands separator. "
                "Name the decimal mark with --decimal . or --decimal ,"
            )
            mark = "," if self._separator == "semicolon" else "."
            self.doubts.append(DoubtError(message, {"decimal": mark}))
        return "." if form == "number" else None

    def _is_saved_index(self, profile: Profile) -> bool:
        """In a CSV file, pandas and R leave the index without a heading."""
        if profile.name in self._declared.index:
            return True
        if not (self._has_header and _UNNAMED.fullmatch(profile.name)):
            return False
        is_whole = profile.forms["number"] == profile.present and profile.whole
        is_named_once = not len(profile.numbers) and profile.distinct_share == 1
        return (is_whole and profile.distinct_share > 0.05) or (
            is_named_once and not _is_text(profile)
        )

    def _why_identifier(self, profile: Profile, is_category: bool) -> str | None:
        words = name_words(profile.name)
        if what := _personal_values(profile):
            return f"it holds {what}, which are ids"
        if _is_named_id(profile) and (profile.distinct > 100 or profile.distinct_share > 0.5):
            return NAMED_AS_AN_ID
        steps = np.diff(profile.numbers)
        if is_category or len(profile.words) or len(steps) < 2:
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


def has_id_name(name: str) -> bool:
    """Such as `store_id` or `zip`."""
    words = name_words(name)
    return bool(words) and (words[-1] in ID_WORDS or words[0] == "id" or "zip" in words)


def _is_named_id(profile: Profile) -> bool:
    return has_id_name(profile.name) and profile.whole


def _category(profile: Profile) -> Meaning:
    return Meaning("category", Spelling(codes=usual_spellings(profile.counts or Counter())))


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
