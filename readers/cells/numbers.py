"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, 12 %, $3 and (4)."""

import numpy as np
import pyarrow as pa

from . import arrow
from .arrow import compute

NO_NUMBER = (
    *("-", "--", "---", "\u2013", "\u2014", ".", "..", "none", "nil", "missing", "n.a.", "n.d."),
    *("<na>", "nat", "\\n", "#div/0!", "#value!", "#num!", "#ref!", "#null!", "#name?"),
    *("inf", "+inf", "-inf", "infinity", "-infinity"),
)
"""These mean "missing" among numbers and dates, but may be values of a category."""

_CURRENCY = r"[\s\x{a0}]*(?:R\$|US\$|\p{Sc}|USD|EUR|GBP|CHF)[\s\x{a0}]*"
_WITH_UNIT = r"^\s*-?[\d.,]*\d\s*(?P<unit>[\pL°][\pL°/²³]*)\s*$"
_GAPS = r" '\x{2019}\x{a0}\x{202f}\x{2009}"


def floats(cells: pa.Array) -> np.ndarray:
    """The cells as float64, with NaN for a null."""
    return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def from_group(part: pa.Array, absent: float = np.nan) -> np.ndarray:
    """The numbers that a regular expression's group captured, or `absent` where it has none."""
    is_number = arrow.matches(part, r"^-?\d")
    values = np.full(len(part), absent)
    values[is_number] = floats(part.filter(pa.array(is_number)))
    return values


def is_typed(cells: pa.Array) -> bool:
    """Whether the cells have a numeric Arrow type."""
    kinds = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal
    return any(is_kind(cells.type) for is_kind in kinds)


def common_unit(text: pa.Array) -> str:
    """The unit that follows every one of these numbers, or "".

    A few values, such as 4G and 5G, are names. Days are durations, and so no unit.
    """
    if (text[0].as_py() or "")[-1:].isdigit():
        return ""
    values = text[:1000].unique()
    values = values.filter(pa.array(arrow.matches(values, r"\d")))
    if len(values) <= 10:
        return ""
    units = compute.extract_regex(values, _WITH_UNIT).flatten()[0].unique().to_pylist()
    return (units[0] or "") if len(units) == 1 and units != ["days"] else ""


def without_unit(cells: pa.Array, unit: str) -> pa.Array:
    """The cells without this unit after their numbers."""
    if not (unit and arrow.is_text(cells)):
        return cells
    return compute.replace_substring_regex(cells, rf"(\d)\s*\Q{unit}\E\s*$", r"\1")


def with_infinities(values: np.ndarray, text: pa.Array) -> np.ndarray:
    """The numbers that were parsed from `text`, with an infinity wherever that spells one."""
    signs = np.where(arrow.matches(text, r"^\s*-"), -np.inf, np.inf)
    return np.where(arrow.matches(text, r"(?i)^\s*[-+]?inf(inity)?\s*$"), signs, values)


def parse_plain(text: pa.Array) -> tuple[np.ndarray, pa.Array] | None:
    """The fast path: the numbers and their trimmed text, if Arrow can cast every cell."""
    for tidy in (lambda cells: cells), _without_blanks:
        try:
            # Each cell that fails is slow, so a few are tried first.
            if len(text) > 1000:
                floats(tidy(text[:100]))
            bare = tidy(text)
            return floats(bare), bare
        except pa.ArrowInvalid:
            continue
    return None


def _without_blanks(text: pa.Array) -> pa.Array:
    text = compute.ascii_trim_whitespace(text)
    is_blank = compute.is_in(text, value_set=pa.array(["", "NA", "?", "N/A", "null", "NULL"]))
    return compute.if_else(is_blank, pa.scalar(None, pa.string()), text)


def plain_with_comma(values: np.ndarray, text: pa.Array) -> np.ndarray:
    """What plain numbers are if the decimal mark is a comma: 1.234 is 1234, and 1.5 is nothing."""
    sizes = abs(values)
    if ((sizes > 0) & (sizes < 1)).any():
        return np.full(len(values), np.nan)  # No need to look at the text.
    point = compute.find_substring(text, ".").fill_null(-1).to_numpy()
    if (point < 0).all():
        return values
    digits = compute.binary_length(text).fill_null(0).to_numpy() - point - 1
    is_grouped = (digits == 3) & (sizes >= 1) & (sizes < 1000)
    return np.where(point < 0, values, np.round(np.where(is_grouped, values, np.nan) * 1000))


def parse_numbers(text: pa.Array) -> dict[str, np.ndarray]:
    """Parses trimmed text with each decimal mark. NaN marks a cell that it cannot read."""
    text = compute.replace_substring_regex(text, _CURRENCY, "")
    text = compute.replace_substring_regex(text, r"^[\x{2212}\x{2013}]", "-")
    text = compute.replace_substring_regex(text, r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2")
    scale = np.where(arrow.to_mask(compute.ends_with(text, "%")), 100, 1)
    text = compute.replace_substring_regex(text, r"^\+|[\s\x{a0}\x{202f}]*%$", "")
    return {".": _parse(text, ".", ",") / scale, ",": _parse(text, ",", ".") / scale}


def _parse(text: pa.Array, mark: str, other: str) -> np.ndarray:
    gap = f"[{other}{_GAPS}]"
    # Groups of three digits, or of two before the last as in India.
    whole = rf"\d+|[1-9]\d{{0,2}}({gap}\d{{3}})+|[1-9]\d?([{other}]\d\d)+[{other}]\d{{3}}"
    pattern = rf"^-?(({whole})([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"
    is_valid = arrow.matches(text, pattern)
    bare = compute.replace_substring_regex(text.filter(pa.array(is_valid)), gap, "")
    values = np.full(len(text), np.nan)
    values[is_valid] = floats(compute.replace_substring(bare, mark, "."))
    return values
