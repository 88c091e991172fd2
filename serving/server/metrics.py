"""Prometheus metrics, under TF Serving's names where it has them."""

import time
from functools import cache

from prometheus_client import CollectorRegistry, Gauge, Histogram, ProcessCollector

REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)

# A Counter would add `_total` to the name.
_REQUESTS = Gauge(
    ":tensorflow:serving:request_count",
    "Predict requests so far.",
    ["model_name", "status"],
    registry=REGISTRY,
)
_LATENCY = Histogram(
    ":tensorflow:serving:request_latency",
    "Microseconds from reading a Predict request to its answer.",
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


def record_request(model: str, entrypoint: str, status: str, started: float) -> None:
    count, latency = _series(model, entrypoint, status)
    count.inc()
    latency.observe((time.perf_counter() - started) * 1e6)


@cache
def _series(model: str, entrypoint: str, status: str) -> tuple[Gauge, Histogram]:
    return _REQUESTS.labels(model, status), _LATENCY.labels(model, "Predict", entrypoint)
