"""Standard output for results, and standard error for messages. Neither reads text as markup."""

import json
from collections.abc import Iterable
from typing import Any

from rich.console import Console
from rich.text import Text

results = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
messages = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def print_json(value: dict[str, Any]) -> None:
    """Prints a command's result on one line, for `--json`."""
    print(json.dumps(value, allow_nan=False), flush=True)


def print_result(as_json: bool, value: dict[str, Any], text: str) -> None:
    """Prints `value` under `--json`, and else `text`."""
    if as_json:
        print_json(value)
    else:
        results.print(text)


def plain(text: str) -> Text:
    """Blanks control characters, so that text from a user's data cannot steer the terminal."""
    return Text("".join(letter if letter.isprintable() else " " for letter in text))


def print_titled(lines: Iterable[tuple[str, object]]) -> None:
    """Prints (title, text) pairs in two columns."""
    for title, text in lines:
        results.print(plain(f"{title:<8} {text}"))
