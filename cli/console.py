"""Where the command writes. Users' text is never read as markup."""

import json
from typing import Any

from rich.console import Console

results = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
messages = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(value, allow_nan=False))
