"""Prometheus metrics, under TF Serving's names where it has them."""

import time
from collections.abc import Container, Iterator
from contextlib import contextmanager
from functools import cache

from prometheus_client import CollectorRegistry, Gauge, Histogram, ProcessCollector

from ..errors import ServingError

REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)

# A Counter would add `_total` to the name.
_REQUESTS = Gauge(
    ":tensorflow:serving:request_count",
    "Predict and search requests so far.",
    ["model_name", "status"],
    registry=REGISTRY,
)
_LATENCY = Histogram(
    ":tensorflow:serving:request_latency",
    "Microseconds from reading a request to its answer.",
    ["model_name", "API", "entrypoint"],
    buckets=[100 * 2**power for power in range(19)],
    registry=REGISTRY,
)
BATCH_ROWS = Histogram(
    "diabolo_batch_rows",
    "Rows in each batch that ran.",
    buckets=[2**power for power in range(14)],
    registry=REGISTRY,
)


@contextmanager
def measure_request(
    model: str, known: Container[str], entrypoint: str, api: str = "Predict"
) -> Iterator[None]:
    """Counts and times one request. `known` holds the names of the served models."""
    started, status = time.perf_counter(), "UNKNOWN"
    try:
        yield
        status = "OK"
    except ServingError as error:
        status = error.code.name
        raise
    finally:
        # Each name is a series that is kept for ever, so unknown names share one.
        count, latency = _series(model if model in known else "", api, entrypoint, status)
        count.inc()
        latency.observe((time.perf_counter() - started) * 1e6)


@cache
def _series(model: str, api: str, entrypoint: str, status: str) -> tuple[Gauge, Histogram]:
    return _REQUESTS.labels(model, status), _LATENCY.labels(model, api, entrypoint)
