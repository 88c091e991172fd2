"""Categories that have several spellings: `True` and `1`, `11.0` and `11`, `007` and `7`."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from ...schemas.errors import InputError
from ..column_names import listing, quote
from ..frame import Frame
from . import values

MAX_CODES = 128
BOOLEANS = {"true": 1, "false": 0, "yes": 1, "no": 0, "t": 1, "f": 0, "y": 1, "n": 0}

_NUMBER = re.compile(r"[-+]?[0-9]{1,30}(\.[0-9]{0,30}|,0)?(e[-+]?[0-9]{1,2})?", re.IGNORECASE)


def canonical_codes(counts: Counter[str]) -> tuple[str, ...]:
    """The spelling to keep for each of a category's values that is a number or a boolean."""
    words = {value.lower() for value in counts if not _NUMBER.fullmatch(value)}
    # An `F` without a `T` is more likely a sex or a grade than a boolean.
    is_boolean = len(words - BOOLEANS.keys()) <= 1 and all(
        len(word) > 1 or {"t", "f"} <= words or {"y", "n"} <= words for word in words
    )
    alike: dict[Decimal, Counter[str]] = defaultdict(Counter)
    for value, count in counts.most_common():
        if (number := _number(value, is_boolean)) is not None:
            # Only zeros before the digits or after other decimals tell two codes apart.
            same = (own for own in alike[number] if _bare(own) == _bare(value))
            alike[number][next(same, value)] += count
    common = sorted((group for group in alike.values() if group.total() > 1), key=Counter.total)
    return tuple(sorted(value for group in common[-MAX_CODES:] for value in group))


def merge_codes(codes: Sequence[str], earlier: Sequence[str]) -> tuple[str, ...]:
    """The codes of both lists. Where both have a value, the earlier spelling is kept."""
    known = {_number(code, is_boolean=True) for code in earlier}
    new = (code for code in codes if _number(code, is_boolean=True) not in known)
    return tuple(sorted({*earlier, *new})[: max(len(codes), 2 * MAX_CODES)])


def canonical_values(frame: Frame, name: str, codes: Sequence[str]) -> np.ndarray:
    """The column's strings, with each code spelt as in the training data."""
    cells = values.strings(frame.columns[name])
    if not codes:
        return cells
    alike: dict[Decimal | None, list[str]] = defaultdict(list)
    for code in codes:
        alike[_number(code, is_boolean=True)].append(code)
    is_boolean = alike.keys() <= {0, 1}

    def canonical(cell: str) -> str:
        candidates = alike.get(_number(cell, is_boolean), [cell])
        candidates = [code for code in candidates if _bare(code) == _bare(cell)] or candidates
        if len(candidates) > 1:
            place = frame.place(name, cells.tolist().index(cell))
            raise InputError(
                f"{quote(cell)} in {place} could be any of {listing(candidates)}, which differ "
                "in the training data. Save the column as text, with its zeros."
            )
        return candidates[0]

    return values.mapped(cells, canonical, object)


def _number(text: str, is_boolean: bool) -> Decimal | None:
    if _NUMBER.fullmatch(text):
        return Decimal(text.replace(",", "."))
    return Decimal(BOOLEANS[text.lower()]) if is_boolean and text.lower() in BOOLEANS else None


def _bare(text: str) -> str:
    return str(BOOLEANS.get(text.lower(), re.sub(r"[.,]0$", "", text)))
