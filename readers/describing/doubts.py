"""Columns that can be read in more than one way. One message names them all."""

from collections.abc import Sequence
from typing import Any

from ...schemas.errors import DoubtError
from ...schemas.reading import Form
from ..cells.quantities import stray_error
from ..names import fold, itemized, quote
from .profiles import FEW, MOST_STRAYS, Profile


def stray_doubt(profile: Profile, form: Form, style: str, is_forced: bool) -> DoubtError:
    """Some cells are not of the column's form. `is_forced` says that it must stay of that form."""
    place, value = profile.strays[style]
    # Options part their names with commas, but match them without punctuation.
    name = fold(profile.name) if "," in profile.name else profile.name
    leave_out = {} if is_forced else {"ignore": [name]}
    if profile.forms[form] == profile.present:
        return DoubtError(
            f"{quote(value)} in {place} is not written as the column's other {form}s are. "
            "Write them all one way, or leave the column out.",
            leave_out,
        )
    words = sorted(profile.stray_words[form])
    can_be_listed = len(words) <= MOST_STRAYS and "," not in "".join(words)
    has_digits = any(letter.isdigit() for letter in "".join(words))
    are_codes = form == "number" and profile.whole and (profile.distinct <= FEW or has_digits)
    settings = {"missing": words} if can_be_listed else leave_out
    advice = (
        f", name it with --missing {quote(value)}, "
        f"or read the column with --categories {quote(name)}"
    )
    return DoubtError(
        str(stray_error(place, value, form, advice)),
        {"categories": [name]} if are_codes and not is_forced else settings,
    )


def combined(doubts: Sequence[DoubtError]) -> DoubtError:
    """With the settings that settle them all."""
    doubts = list({str(doubt): doubt for doubt in doubts}.values())
    settings: dict[str, Any] = {}
    for doubt in doubts:
        for key, value in doubt.settings.items():
            is_list = isinstance(value, list)
            settings[key] = [*dict.fromkeys(settings.get(key, []) + value)] if is_list else value
    if len(doubts) == 1:
        return doubts[0]
    heading = f"{len(doubts):,} things about the columns are in doubt."
    return DoubtError(itemized(heading, [str(doubt) for doubt in doubts]), settings)
