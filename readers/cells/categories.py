"""Categories that have several spellings: `True` and `1`, `11.0` and `11`, `007` and `7`."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from ...schemas.errors import InputError
from ..frame import Frame
from ..names import listing, quote
from . import values

MOST_CODES = 128
TRUTHS = {"true": 1, "false": 0, "yes": 1, "no": 0, "t": 1, "f": 0, "y": 1, "n": 0}

_NUMBER = re.compile(r"[-+]?[0-9]{1,30}(\.[0-9]{0,30}|,0)?(e[-+]?[0-9]{1,2})?", re.IGNORECASE)


def usual_spellings(counts: Counter[str]) -> tuple[str, ...]:
    """Of a category's values that are numbers or truths: one for each that a model may learn."""
    words = {value.lower() for value in counts if not _NUMBER.fullmatch(value)}
    # A lone `F` or `NO` is something else.
    is_truth = len(words - TRUTHS.keys()) <= 1 and all(
        len(word) > 1 or {"t", "f"} <= words or {"y", "n"} <= words for word in words
    )
    alike: dict[Decimal, Counter[str]] = defaultdict(Counter)
    for value, count in counts.most_common():
        if (number := _number(value, is_truth)) is not None:
            # Only zeros before the digits or after other decimals tell two codes apart.
            same = (own for own in alike[number] if _bare(own) == _bare(value))
            alike[number][next(same, value)] += count
    common = sorted((group for group in alike.values() if group.total() > 1), key=Counter.total)
    return tuple(sorted(value for group in common[-MOST_CODES:] for value in group))


def with_earlier(codes: Sequence[str], earlier: Sequence[str]) -> tuple[str, ...]:
    """Where both have a value, the earlier spelling stands."""
    known = {_number(code, is_truth=True) for code in earlier}
    new = (code for code in codes if _number(code, is_truth=True) not in known)
    return tuple(sorted({*earlier, *new})[: max(len(codes), 2 * MOST_CODES)])


def respelled(frame: Frame, name: str, codes: Sequence[str]) -> np.ndarray:
    """The column's strings, with each code spelt as the training data spelt it."""
    cells = values.strings(frame.columns[name])
    if not codes:
        return cells
    alike: dict[Decimal | None, list[str]] = defaultdict(list)
    for code in codes:
        alike[_number(code, is_truth=True)].append(code)
    is_truth = alike.keys() <= {0, 1}

    def usual(cell: str) -> str:
        fitting = alike.get(_number(cell, is_truth), [cell])
        fitting = [code for code in fitting if _bare(code) == _bare(cell)] or fitting
        if len(fitting) > 1:
            place = frame.place(name, cells.tolist().index(cell))
            raise InputError(
                f"{quote(cell)} in {place} could be any of {listing(fitting)}, which differ in the "
                "training data. Save the column as text, with its zeros."
            )
        return fitting[0]

    return values.mapped(cells, usual, object)


def _number(text: str, is_truth: bool) -> Decimal | None:
    if _NUMBER.fullmatch(text):
        return Decimal(text.replace(",", "."))
    return Decimal(TRUTHS[text.lower()]) if is_truth and text.lower() in TRUTHS else None


def _bare(text: str) -> str:
    return str(TRUTHS.get(text.lower(), re.sub(r"[.,]0$", "", text)))
