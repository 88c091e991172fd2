"""The dates that logs and programs write, rewritten as people write them."""

import pyarrow as pa

from .texts import compute

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = "(?:" + "|".join(MONTHS) + ")(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"

MAY_BE_ONE = (
    rf"(?i)\d:\d\d|{MONTH}\.? ?\d\d|^\d{{8}}[t_ -]\d|^\d{{4}}(-\d\d-\d\d[t_ -]| ?[年년]|[ -]?q)"
)
"""Most other cells fail this at once, which spares them the rewriting."""

YEAR_OF_SYSLOG = 2000
"""Its dates have none. This one has a 29 February."""

_CLOCK = r"\d\d?:\d\d:\d\d(?:\.\d+)?"
_REWRITES = {
    r"^\[(.*)\]$": r"\1",
    r"[\s\x{a0}\x{202f}]+(at )?": " ",
    r"([ap])\.m\.": r"\1m",
    r" ?(\[[\w/+-]+\]|\([a-z ]+\))$": "",  # Java's and JavaScript's names of zones.
    r"([-+]\d{4}) ([a-z]{2,5}|[-+]\d+)( m=\S+)?$": r"\1",  # Go's.
    r"(\d:\d\d:\d\d)[,:](\d+)": r"\1.\2",  # Python's logging.
    rf"^{WEEKDAY}({MONTH} \d\d?) ({_CLOCK}(?: [ap]m)?(?: \S+)?) (\d{{4}})$": r"\1 \3 \2",  # ctime.
    rf"^({MONTH} \d\d?) ({_CLOCK})$": rf"\1 {YEAR_OF_SYSLOG} \2",
    rf"^(\d\d?)({MONTH})(\d\d)": r"\1 \2 \3",  # SAS's and Stata's.
    r"^(\d\d?[-/ ]\w+[-/ ]\d{2,4}):": r"\1 ",  # Web servers'.
    r"^(\d{4})(\d\d)(\d\d)[t_ -](\d\d):?(\d\d):?(\d\d)": r"\1-\2-\3 \4:\5:\6",
    r"^(\d{4})(\d\d)(\d\d)[t_ :](\d\d):?(\d\d)$": r"\1-\2-\3 \4:\5",
    r"^(\d{4}):(\d\d):(\d\d) ": r"\1-\2-\3 ",  # Cameras'.
    r"^(\d{4}-\d\d-\d\d)[t_ -](\d\d)[-.:_](\d\d)[-.:_](\d\d)": r"\1 \2:\3:\4",
    r"^(\d{4}-\d\d-\d\d)[t ](\d\d)$": r"\1 \2:00",
    r"^(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일] ?": r"\1-\2-\3 ",
    rf"^({MONTH})\.?,? (\d{{4}})$": r"1 \1 \2",
    **{rf"^(\d{{4}})[ -]?q{quarter}$": rf"\1-{3 * quarter - 2}-1" for quarter in (1, 2, 3, 4)},
    r" $": "",
}


def rewritten(text: pa.Array) -> pa.Array:
    """In lower case."""
    text = compute.ascii_lower(text)
    for pattern, replacement in _REWRITES.items():
        text = compute.replace_substring_regex(text, pattern, replacement)
    return text
