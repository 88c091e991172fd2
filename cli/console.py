"""Where the command writes. Users' text is never read as markup."""

import json
from collections.abc import Iterable
from typing import Any

from rich.console import Console
from rich.text import Text

results = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
messages = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(value, allow_nan=False))


def plain(text: str) -> Text:
    """Users' text must not steer the terminal."""
    return Text("".join(letter if letter.isprintable() else " " for letter in text))


def print_titled(lines: Iterable[tuple[str, object]]) -> None:
    for title, text in lines:
        results.print(plain(f"{title:<8} {text}"))
