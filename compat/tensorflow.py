"""Faster calls into TensorFlow, through its private names."""

from collections.abc import Callable
from typing import Any


def session_callable(session: Any, feed: list[str], fetch: list[str]) -> Callable[..., list[Any]]:
    """Gives a function from one array for each tensor in `feed` to one for each in `fetch`.

    Like TF Serving, it neither casts nor checks shapes. The public `Session.make_callable` does
    both in Python, and takes three times as long for a single row.
    """
    from tensorflow.core.protobuf import config_pb2

    protos: Any = config_pb2
    return session._make_callable_from_options(protos.CallableOptions(feed=feed, fetch=fetch))
