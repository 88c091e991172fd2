"""Infers each column's type from its statistics, or the reason why it is not an input."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from ...schemas.data_options import DataOptions
from ...schemas.dataset import Kind
from ...schemas.errors import AmbiguousInputError, InputError
from ...schemas.reading import DEFAULT_FORMAT, ColumnFormat, ValueType
from ..cells.categories import canonical_codes
from ..cells.dates import written_zone
from ..cells.parsing import STYLES
from ..column_names import (
    find_column,
    fold,
    has_id_name,
    itemized,
    listing,
    match,
    name_words,
    quote,
)
from .column_statistics import FEW_VALUES, MAX_INVALID_VALUES, ColumnStatistics
from .personal_data import personal_values
from .table_statistics import TableStatistics
from .time_columns import TIME_WORDS, is_running_clock, numeric_date_format

COUNTER_WORDS = {"number", "no", "nr", "index", "idx", "row", "step", "unnamed"}

EMPTY = "it is empty"
LIKE_AN_ID = "nearly every row has its own value, like an id"
NAMED_AS_AN_ID = "its name and values are those of an id"

_UNNAMED = re.compile(r"column_0|Unnamed: 0(\.\d+)?|__index_level_\d+__")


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
class ColumnType:
    """The kind of feature that a column becomes, and how its cells are written."""

    kind: Kind
    format: ColumnFormat = DEFAULT_FORMAT
    precise: bool = False
    shape: tuple[int, ...] = ()


class TypeInference:
    """Infers the columns' types together, since one's 1,5 shows how to read another's 1.234."""

    def __init__(self, table: TableStatistics, options: DataOptions) -> None:
        """Raises one error that names every column with ambiguous or invalid cells."""
        self._table, self._options = table, options
        self._errors: list[AmbiguousInputError] = []
        self.types: dict[str, ColumnType] = {}
        """The type of each column that is read, whether or not it is an input."""
        self.reasons = dict.fromkeys(table.ignored, "it is ignored")
        """Why each column that is not an input is skipped."""
        self.reasons |= {name: ROLE_REASONS.get(role, "") for role, name in table.roles.items()}
        self._infer_all()
        self.last_by = self._window_column() if options.last else None
        """The column of dates that `--last` counts by."""
        if self._errors:
            raise _combined(self._errors)
        self._join_times()

    def _infer_all(self) -> None:
        forced = self._forced_kinds()
        for name in self._table.columns:
            column = self._table.by_column.get(name)
            if column and name == self._table.roles.get("order_by"):
                dates = self._options.timed and numeric_date_format(
                    column, self._options.missing, times_a_series=True
                )
                self.types[name] = (
                    ColumnType("number", dates)
                    if dates
                    else self._numeric_type(column, is_forced=True)
                )
            elif name not in self.reasons:
                kind = forced.get(name)
                result = self._infer(column, kind) if column else ColumnType(kind or "number")
                if isinstance(result, str):
                    self.reasons[name] = result
                else:
                    self.types[name] = result

    def _forced_kinds(self) -> dict[str, Kind]:
        """The kinds that the options give. With `--ratings`, all other columns are skipped."""
        forced: dict[str, Kind] = {
            find_column(name, self._table.columns, f"--{option}"): kind
            for option, kind in KIND_OPTIONS.items()
            for name in getattr(self._options, option)
        }
        if self._options.ratings is not None:
            forced = _ratings_kinds(self._table, self._options)
            others = [name for name in self._table.columns if name not in forced]
            self.reasons = dict.fromkeys(others, "it is no part of a rating") | self.reasons
        return forced

    def _infer(self, column: ColumnStatistics, forced: Kind | None) -> ColumnType | str:
        """The column's type, or the reason to skip it. `forced` is a kind from the options."""
        if column.unreadable:
            return "its cells are neither single values, lists of numbers nor images"
        if sizes := column.vector_sizes - {0}:
            if len(sizes) > 1 or column.present:
                return "its lists differ in length"
            return ColumnType("vector", shape=(*sizes,))
        if column.holds_images and not forced:
            return ColumnType("image")
        if not column.present:
            return EMPTY
        if forced == "number":
            return self._numeric_type(column, is_forced=True)
        if forced:
            return _category(column) if forced == "category" else ColumnType(forced)
        if self._is_saved_index(column):
            return "it is a saved index"
        is_declared = column.name in self._table.first.metadata.categories
        if not is_declared and (dates := numeric_date_format(column, self._options.missing)):
            return ColumnType("number", dates)
        if why := self._why_identifier(column, is_declared):
            return why
        if _is_numeric(column) and not (is_declared or _is_code(column)):
            return self._numeric_type(column)
        is_told_text = self._options.kind == "text" and len(column.words)
        if is_told_text or (_is_text(column) and not is_declared):
            return ColumnType("text")
        if column.distinct > FEW_VALUES and column.distinct_share > 0.9:
            return LIKE_AN_ID
        return _category(column)

    def _window_column(self) -> str:
        """Chooses and types the dates for `--last`: `--last-by`, `--order-by`, or the only ones."""
        table, options, order_by = self._table, self._options, self._table.roles.get("order_by")
        dated = [name for name, column in table.by_column.items() if _has_dates(column, options)]
        named = options.last_by and find_column(options.last_by, table.columns, "--last-by")
        kept = match([*options.numbers, *options.categories, *options.text], dated).values()
        dated = [name for name in dated if name not in kept]
        if not dated or (named and named not in dated):
            which = f"{named!r} is not one" if named else f"{table.first.source} has none"
            raise InputError(f"--last needs a column of dates, and {which}. See `diabolo inspect`.")
        dated = [name for name in dated if name == (named or order_by)] or dated
        if len(dated) > 1:
            message = f"--last could count by any of {listing(dated)}. Choose with --last-by."
            self._errors.append(AmbiguousInputError(message, {"last_by": dated[0]}))
        name, column = dated[0], table.by_column[dated[0]]
        if name not in self.types or name == order_by:
            dates = numeric_date_format(column, options.missing)
            type_ = dates and ColumnType("number", dates)
            self.types[name] = type_ or self._numeric_type(column, is_forced=True)
        return name

    def _join_times(self) -> None:
        """A column of times belongs to the dates just before it, or to the only dates there are."""
        types, columns = self.types, self._table.columns
        days = [name for name, type_ in types.items() if type_.format.whole_days]
        times = [name for name, type_ in types.items() if type_.format.form == "time"]
        for time in times:
            before = columns[max(0, columns.index(time) - 1)]
            date = days[0] if len(days) == len(times) == 1 else before
            if date in days and time not in self.reasons:
                joined = {"time_column": time, "whole_days": False}
                types[date] = ColumnType("number", types[date].format.model_copy(update=joined))
                self.reasons[time] = f"it is joined to the dates in {date!r}"

    @cached_property
    def _certain_styles(self) -> set[str]:
        """The styles that can read some whole column, where the other style cannot."""
        certain = set()
        for column, styles in product(self._table.by_column.values(), STYLES.values()):
            fitting = [style for style in styles if column.style_counts[style] == column.present]
            certain.update(fitting if len(fitting) == 1 else ())
        return certain

    def _numeric_type(self, column: ColumnStatistics, is_forced: bool = False) -> ColumnType:
        """The type of a column of numbers, dates or times."""
        value_type = _likeliest_type(column)
        best_count = max(column.style_counts[style] for style in STYLES[value_type])
        styles = [style for style in STYLES[value_type] if column.style_counts[style] == best_count]
        if best_count < column.present:
            self._errors.append(_invalid_cells_error(column, value_type, styles[0], is_forced))
            if "missing" not in self._errors[-1].settings:
                return ColumnType("number")
        style: Any = styles[0] if len(styles) == 1 else self._break_tie(value_type, column)
        is_number, is_date = value_type == "number", value_type == "date"
        format_ = ColumnFormat(
            form=value_type,
            style=None if value_type == "time" else style,
            unit=column.unit,
            whole_days=is_date and column.whole_days,
            zone=(column.zone or written_zone(column.examples)) if is_date else None,
            duration=is_number and column.has_durations,
        )
        return ColumnType("number", format_, precise=is_number and _needs_float64(column))

    def _break_tie(self, value_type: ValueType, column: ColumnStatistics) -> str | None:
        """Chooses between two styles that can each read the whole column."""
        if chosen := self._options.decimal if value_type == "number" else self._options.date_order:
            return chosen
        certain = [style for style in STYLES[value_type] if style in self._certain_styles]
        separator = self._table.first.read_as.get("separator")
        if value_type == "number" and separator == "comma" and certain != [","]:
            return "."
        if len(certain) == 1:
            return certain[0]
        if value_type not in column.ambiguous:
            return "." if value_type == "number" else None
        place, value = column.ambiguous[value_type]
        if value_type == "date":
            message = (
                f"{quote(value)} in {place} could have its day or its month first. "
                "Add --date-order day-first or --date-order month-first."
            )
            self._errors.append(AmbiguousInputError(message, {"date_order": "day-first"}))
        elif "." not in str(value) or separator == "semicolon":
            message = (
                f"{quote(value)} in {place} could have a decimal mark or a thousands separator. "
                "Name the decimal mark with --decimal . or --decimal ,"
            )
            mark = "," if separator == "semicolon" else "."
            self._errors.append(AmbiguousInputError(message, {"decimal": mark}))
        return "." if value_type == "number" else None

    def _is_saved_index(self, column: ColumnStatistics) -> bool:
        """In a CSV file, pandas and R leave the index without a heading."""
        if column.name in self._table.first.metadata.index:
            return True
        if not (self._table.first.named and _UNNAMED.fullmatch(column.name)):
            return False
        is_whole = column.type_counts["number"] == column.present and column.whole
        has_row_names = not (len(column.numbers) or _is_text(column)) and column.distinct_share == 1
        return has_row_names or (is_whole and column.distinct_share > 0.05)

    def _why_identifier(self, column: ColumnStatistics, is_category: bool) -> str | None:
        words = name_words(column.name)
        if what := _personal_values(column):
            return f"it holds {what}, which are ids"
        if _is_named_id(column) and (column.distinct > 100 or column.distinct_share > 0.5):
            return NAMED_AS_AN_ID
        steps = np.diff(column.numbers)
        if is_category or len(column.words) or len(steps) < 2:
            return None
        if self._options.is_long_table and _tells_time(column):
            return "it tells the time of each step"
        is_named = bool(COUNTER_WORDS & set(words)) or column.name in ("column_0", "#")
        counts_from_start = (steps == 1).all() and column.low in (0, 1) and len(steps) >= FEW_VALUES
        if counts_from_start or (is_named and (steps == 1).mean() > 0.8):
            return "it counts the rows"
        return "it is a running clock" if is_running_clock(column) else None


def _ratings_kinds(table: TableStatistics, options: DataOptions) -> dict[str, Kind]:
    """The three inputs: those that `--ratings` names, or else the first that have no other role."""
    taken = table.non_inputs()
    free = [name for name in table.columns if name not in taken and name in table.by_column]
    if options.is_long_table or options.kind not in (None, "table"):
        raise InputError("Ratings are a plain table. Leave out --sequence, --window and --kind.")
    names = [find_column(name, table.columns, "--ratings") for name in options.ratings or free[:3]]
    if len(names) != 3 or len(set(names).intersection(free)) != 3:
        raise InputError(
            f"Ratings need three columns of a table that have no other role: a row id, a column "
            f"id and a value. In {table.first.source} those are {listing(names) or 'lacking'}. "
            "Name them as in --ratings user,item,stars."
        )
    return {names[0]: "id", names[1]: "id", names[2]: "number"}


def time_column(table: TableStatistics, options: DataOptions) -> str | None:
    """The column that holds a series' times: its dates, or else a number that is named as one."""
    free = [column for name, column in table.by_column.items() if name not in table.non_inputs()]
    dated = [column for column in free if _has_dates(column, options)]
    clocks = (column for column in free if _tells_time(column) or is_running_clock(column))
    found = dated or list(clocks)[:1]
    # Of several dates, those that hardly change are facts about the entity, such as its birth.
    most = max((column.distinct for column in found), default=0)
    names = [column.name for column in found if 2 * column.distinct > most]
    if len(names) > 1:
        message = f"The time of each row could be any of {listing(names)}. Choose with --order-by."
        raise AmbiguousInputError(message, {"order_by": names[0]})
    return names[0] if names else None


def _tells_time(column: ColumnStatistics) -> bool:
    is_named = bool(TIME_WORDS & set(name_words(column.name))) and len(column.numbers) > 2
    return is_named and bool((np.diff(column.numbers) >= 0).mean() > 0.6)


def _has_dates(column: ColumnStatistics, options: DataOptions) -> bool:
    if not column.present:
        return False
    is_written = _likeliest_type(column) == "date" and _is_numeric(column)
    return is_written or numeric_date_format(column, options.missing) is not None


def _personal_values(column: ColumnStatistics) -> str | None:
    is_number = column.type_counts["number"] == column.present
    if is_number and max(column.high, -column.low) < 1e6:
        return None  # Too short to name anyone, which spares a wide table the search.
    is_measured = (is_number and not column.whole) or column.type_counts["date"] == column.present
    return personal_values(column.name, column.examples, is_measured)


def _is_named_id(column: ColumnStatistics) -> bool:
    return has_id_name(column.name) and column.whole


def _category(column: ColumnStatistics) -> ColumnType:
    return ColumnType("category", ColumnFormat(codes=canonical_codes(column.counts or Counter())))


def _is_code(column: ColumnStatistics) -> bool:
    """Whether the column's digits name things, as in 007."""
    is_number = _likeliest_type(column) == "number"
    return is_number and ((column.zero_padded and column.whole) or _is_named_id(column))


def _likeliest_type(column: ColumnStatistics) -> ValueType:
    return max(STYLES, key=lambda value_type: column.type_counts[value_type])


def _is_numeric(column: ColumnStatistics) -> bool:
    """A few invalid cells do not make a category, but sizes such as 1, 2, 3 and 4+ do."""
    fitting = max(column.type_counts.values(), default=0)
    invalid = column.present - fitting
    if invalid <= column.present / 20 or (invalid == 1 and fitting > 2):
        return True
    are_few_words = len(column.word_counts) <= 3 and column.distinct > FEW_VALUES + 3
    return are_few_words and fitting > invalid


def _is_text(column: ColumnStatistics) -> bool:
    """Whether cells have several words, and many of them occur only once."""
    if len(column.words) <= len(column.numbers):
        return False
    once = (column.word_counts == 1).sum() / len(column.words)
    words = column.words_per_cell
    return (words >= 3 and once >= 0.05) or (words >= 8 and column.distinct > FEW_VALUES)


def _needs_float64(column: ColumnStatistics) -> bool:
    size = max(abs(column.low), abs(column.high))
    half_range = column.high / 2 - column.low / 2
    return bool(size > 1e38 or 0 < half_range < size * 2.0**-14)


def _invalid_cells_error(
    column: ColumnStatistics, value_type: ValueType, style: str, is_forced: bool
) -> AmbiguousInputError:
    """The error for cells that are not of the column's type, with settings that would go on."""
    place, value = column.first_invalid[style]
    # Options separate names with commas, but match them without punctuation.
    name = fold(column.name) if "," in column.name else column.name
    leave_out = {} if is_forced else {"ignore": [name]}
    if column.type_counts[value_type] == column.present:
        return AmbiguousInputError(
            f"{quote(value)} in {place} is not written as the column's other {value_type}s are. "
            "Write them all one way, or leave the column out.",
            leave_out,
        )
    words = sorted(column.invalid_values[value_type])
    can_be_listed = len(words) <= MAX_INVALID_VALUES and "," not in "".join(words)
    has_digits = any(letter.isdigit() for letter in "".join(words))
    may_be_codes = value_type == "number" and column.whole and not is_forced
    are_codes = may_be_codes and (column.distinct <= FEW_VALUES or has_digits)
    settings = {"missing": words} if can_be_listed else leave_out
    return AmbiguousInputError(
        f"{quote(value)} in {place} is not a {value_type}. Correct or empty it, name it with "
        f"--missing {quote(value)}, or read the column with --categories {quote(name)}.",
        {"categories": [name]} if are_codes else settings,
    )


def _combined(errors: Sequence[AmbiguousInputError]) -> AmbiguousInputError:
    """One error that lists them all, with the settings that resolve them all."""
    errors = list({str(error): error for error in errors}.values())
    if len(errors) == 1:
        return errors[0]
    settings: dict[str, Any] = {}
    for error in errors:
        for key, value in error.settings.items():
            is_list = isinstance(value, list)
            settings[key] = [*dict.fromkeys(settings.get(key, []) + value)] if is_list else value
    heading = f"There are {len(errors):,} problems with the columns."
    return AmbiguousInputError(itemized(heading, [str(error) for error in errors]), settings)
