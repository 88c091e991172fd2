"""Reading one step ahead, on another core."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The next item is made while one is in use. An error still comes in its turn."""
    item = next(items, None)
    with ThreadPoolExecutor(1) as reader:
        while item is not None:
            pending = reader.submit(next, items, None)
            yield item
            item = pending.result()
