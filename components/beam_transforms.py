"""Beam steps that several components use."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any

import apache_beam as beam


def scatter(pipeline: beam.Pipeline, label: str, items: Sequence[Any]) -> Any:
    """A PCollection of `items`, which Beam shares out among its workers."""
    return pipeline | label >> beam.Create(items, reshuffle=True)


def sum_globally(add: Callable[[Any, Any], Any]) -> Any:
    """Sums a PCollection that is not empty with `add`, holding one partial sum at a time."""
    return beam.CombineGlobally(_Total(add)).without_defaults()


class _Total(beam.CombineFn):
    def __init__(self, add: Callable[[Any, Any], Any]) -> None:
        super().__init__()
        self.add = add

    def create_accumulator(self, *args: Any, **kwargs: Any) -> Any:
        return None

    def add_input(self, mutable_accumulator: Any, element: Any, *args: Any, **kwargs: Any) -> Any:
        if mutable_accumulator is None or element is None:
            return element if mutable_accumulator is None else mutable_accumulator
        return self.add(mutable_accumulator, element)

    def merge_accumulators(self, accumulators: Iterable[Any], *args: Any, **kwargs: Any) -> Any:
        return reduce(self.add_input, accumulators, None)

    def extract_output(self, accumulator: Any, *args: Any, **kwargs: Any) -> Any:
        return accumulator
