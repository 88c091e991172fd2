"""The names of an exported model's signatures."""

from typing import Any

ENCODE = "encode"
HASH = "hash"
SCORE = "score"
RECONSTRUCT = "reconstruct"
DECODE = "decode"
DEFAULT = "serving_default"
DESCRIBE = "describe"
IMPUTE = "impute"
SAMPLE = "sample"
FUTURE = "future"
GIVE_ROWS = (RECONSTRUCT, DECODE, SAMPLE)
"""For a feature that is seen as an embedding or a fingerprint, these give just that."""

# What a search re-ranks by: a query's hash and point, and the point that a code decodes to.
QUERY = "search_query"
DECODE_POINT = "search_decode"

# What a monitor asks for: an entity's profile, and the forecast of a window in that one's units.
PROFILE = "monitor_profile"
FORECAST = "monitor_forecast"

# The gate's own signatures, which work in transformed units.
TRANSFORM = "transform"
ANSWER_TRANSFORMED = "answer_transformed"
INSPECT_STORED = "inspect_stored"
IMPUTE_TRANSFORMED = "impute_transformed"
SEARCH_TRANSFORMED = "search_transformed"
SAMPLE_TRANSFORMED = "sample_transformed"


def bytes_twin(signature: str) -> str:
    """The signature that takes encoded image files, under the same input names."""
    return f"{signature}_bytes"


PART = "part_"
"""With a signal's name, an output of `ANSWER_TRANSFORMED`: what that signal adds to the score."""


def without_parts(outputs: dict[str, Any]) -> dict[str, Any]:
    """The outputs that the `score` signature has."""
    return {name: values for name, values in outputs.items() if not name.startswith(PART)}
