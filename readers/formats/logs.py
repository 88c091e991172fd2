"""Logs with a record on each line: a web server's, `key=value` pairs, or a time and a message."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from ...schemas.errors import InputError
from ..frame import Frame, ReadHints
from ..sources.files import lines, open_bytes
from .ranges import Span
from .records import object_frames

Parser = Callable[[str], dict[str, str | None] | None]

_ACCESS = re.compile(
    r'(?P<client>\S+) \S+ (?P<user>\S+) \[(?P<time>[^]]+)\] "(?:(?P<method>[A-Z]+) (?P<path>\S+)'
    r'(?: (?P<protocol>[^"]*))?|(?:[^"\\]|\\.)*)" (?P<status>\d{3}) (?P<bytes>\d+|-)'
    r'(?: "(?P<referrer>(?:[^"\\]|\\.)*)" "(?P<agent>(?:[^"\\]|\\.)*)")?.*'
)
_PAIR = re.compile(r'([A-Za-z_][\w.-]*)=(?:"((?:[^"\\]|\\.)*)"|([^\s,;"]*))(?:[,;]?\s+|[,;]|$)')
_CLOCK = r"\d\d[:.]\d\d[:.]\d\d(?:[.,:]\d+)?(?:Z|[-+]\d\d:?\d\d)?"
_LEVELS = "trace|debug|info|notice|warn|warning|error|critical|fatal"
_MESSAGE = re.compile(
    r"(?:(?P<source>[^\s,;|=]+(?: [^\s,;|=]+){0,3}?) )??"
    rf"\[?(?P<time>\d{{4}}[-/]\d\d[-/]\d\d[T -]{_CLOCK}"
    rf"|(?:[A-Z][a-z]{{2}} ){{1,2}} ?\d\d? {_CLOCK}(?: \d{{4}})?)\]?(?: -|(?P<comma>,))? +"
    rf"(?:\[?(?P<level>(?i:{_LEVELS}))\]?:?(?: -)? +|(?(comma)(?!)))(?P<message>.*)"
)


def parser_of(sample: Sequence[str]) -> Parser | None:
    """The parser that reads all of these lines, if there is one."""
    for parser in (_access, _pairs, _message):
        if sample and all(parser(line.strip()) for line in sample):
            return parser if parser is not _message or _are_worded(sample) else None
    return None


def frames(path: Path, encoding: str, hints: ReadHints, span: Span | None) -> Iterator[Frame]:
    """Reads the log with the parser that fits its first lines."""

    def numbered() -> Iterator[tuple[int, str]]:
        text = enumerate(lines(open_bytes(path), encoding, path), 1)
        return ((number, line.strip()) for number, line in text if line.strip() and line[0] != "#")

    first = [line for _, line in islice(numbered(), 50)]
    parser = parser_of(first) or parser_of(first[:1]) or _message

    def records() -> Iterator[tuple[dict, int]]:
        for number, line in numbered():
            if (record := parser(line)) is None:
                raise InputError(
                    f"Line {number} of the log {path} is unlike the lines above it. Remove it, or "
                    "read each line as text with --kind text."
                )
            yield record, len(line)

    return object_frames(records(), path, hints, {"format": "log"}, typed=False)


def _access(line: str) -> dict[str, str | None] | None:
    return found.groupdict() if (found := _ACCESS.fullmatch(line)) else None


def _pairs(line: str) -> dict[str, str | None] | None:
    record: dict[str, str | None] = {}
    start = 0
    if timed := _MESSAGE.fullmatch(line):
        record = {name: timed[name] for name in ("source", "time", "level") if timed[name]}
        start = timed.start("message")
    while pair := _PAIR.match(line, start):
        record[pair[1]], start = pair[2] or pair[3], pair.end()
    return record if start == len(line) and len(record) > 1 else None


def _message(line: str) -> dict[str, str | None] | None:
    found = _MESSAGE.fullmatch(line)
    return found and {k: cell for k, cell in found.groupdict().items() if cell and k != "comma"}


def _are_worded(sample: Sequence[str]) -> bool:
    """Tells messages from a table whose first column holds times, which has mostly numbers."""
    messages = (found["message"] for line in sample if (found := _MESSAGE.fullmatch(line.strip())))
    words = [re.split(r"[\s,;|]+", message) for message in messages]
    worded = sum(bool(re.search(r"[^\W\d]{2}", word)) for line in words for word in line)
    return worded > sum(map(len, words)) / 2
