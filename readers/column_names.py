"""Names of columns and tensors: making them, matching them and quoting them in messages."""

import difflib
import keyword
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from ..schemas.errors import InputError

ID_WORDS = {"id", "uuid", "guid", "key", "zip", "zipcode", "postcode", "phone"}


def positional(index: int) -> str:
    """The name of a column that has no heading."""
    return f"column_{index}"


def is_positional(name: str) -> bool:
    """Whether `positional` could have made this name."""
    return re.fullmatch(r"column_\d+", name) is not None


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """The name without its letter case and punctuation, for matching."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


def name_words(name: str) -> list[str]:
    """The words of a name in lower case, split at capitals and punctuation."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+", name)]


def distinct(names: Sequence[str], reserved: Collection[str] = ()) -> list[str]:
    """The names, with `_2`, `_3` and so on after those that repeat."""
    wanted, taken, counts, result = set(names), set(reserved), dict.fromkeys(names, 1), []
    for name in names:
        chosen = name
        while chosen in taken or (chosen != name and chosen in wanted):
            counts[name] += 1
            chosen = f"{name}_{counts[name]}"
        taken.add(chosen)
        result.append(chosen)
    return result


def column_names(header: Iterable[object]) -> list[str]:
    """Tidy, unique names for the cells of a header."""
    tidy = (" ".join(unicodedata.normalize("NFC", str(cell)).split()) for cell in header)
    return distinct([name or positional(index) for index, name in enumerate(tidy)])


def tensor_names(columns: Sequence[str], reserved: Collection[str]) -> list[str]:
    """A valid tensor name for each column.

    TensorFlow refuses a leading underscore, and passes tensors as Python keyword arguments.
    """
    names = (re.sub(r"[^a-z0-9]+", "_", column.lower()).lstrip("_") for column in columns)
    filled = [name or positional(index) for index, name in enumerate(names)]
    return distinct(filled, {*reserved, "self", *keyword.kwlist})


def match(wanted: Iterable[str], present: Collection[str]) -> dict[str, str]:
    """Maps each wanted name to the same present one, or else the only one that folds the same."""
    wanted, present = list(wanted), dict.fromkeys(present)
    found = {name: name for name in wanted if name in present}
    if len(found) < len(wanted):
        others: dict[str, list[str]] = {}
        for name in present:
            if name not in found:
                others.setdefault(fold(name), []).append(name)
        for name in wanted:
            if name not in found and len(others.get(fold(name), ())) == 1:
                found[name] = others.pop(fold(name))[0]
    return found


def find_column(name: str, present: Collection[str], option: str) -> str:
    """The column that an option names. Raises an `InputError` if there is none."""
    if found := match([name], present):
        return found[name]
    raise InputError(f"{option} names {name!r}, which is not a column. {suggest(name, present)}")


def suggest(name: str, choices: Collection[str]) -> str:
    """The end of a message about a wrong name: the closest choice, and then all of them."""
    similar = difflib.get_close_matches(name, choices, n=1)
    guess = f"Did you mean {similar[0]!r}? " if similar else ""
    return f"{guess}There are: {listing(choices)}."


def listing(names: Iterable[str], limit: int = 20) -> str:
    """The names in quotes, with commas between. A long list is shortened."""
    quoted = [quote(name) for name in names]
    return ", ".join(quoted if len(quoted) <= limit else [*quoted[: limit - 1], "...", quoted[-1]])


def itemized(heading: str, lines: Sequence[str], limit: int = 50) -> str:
    """A message with a line for each fault."""
    more = [f"There are {len(lines) - limit:,} more."] * (len(lines) > limit)
    return "\n  ".join([heading, *lines[:limit], *more])


def quote(value: object, limit: int = 60) -> str:
    """A cell's value in quotes, shortened for a message."""
    text = str(value)
    return repr(text if len(text) <= limit else f"{text[:limit]}...")


def has_id_name(name: str) -> bool:
    """Whether the name is like `store_id` or `zip`."""
    words = name_words(name)
    return bool(words) and (words[-1] in ID_WORDS or words[0] == "id" or "zip" in words)
