"""Moved to `compat.tfx`."""

from ..compat.tfx import ExampleValidator, SchemaGen

__all__ = ["ExampleValidator", "SchemaGen"]
