"""A monitor's Prometheus metrics. They are read from its state, so that a point costs nothing."""

from collections.abc import Container, Iterator
from typing import Any

from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge

from .fleet import Fleet


def metric_families(fleet: Fleet, silent: Container[str]) -> Iterator[Any]:
    """Yields every metric, with a series for each entity that is being scored."""
    rows, detector = list(fleet.rows.values()), fleet.detector
    memory, growth = detector.memory, detector.growth(rows).max(axis=1)
    by_entity = [
        (Gauge, "score", "The score of the latest point.", memory.score[rows]),
        (Gauge, "anomaly", "1 if the latest point is an anomaly.", memory.is_anomaly[rows]),
        (Counter, "points", "Points scored so far.", memory.points[rows]),
        (Counter, "events", "Events so far.", memory.events[rows]),
        (Gauge, "silent", "1 if the next point is overdue.", [n in silent for n in fleet.rows]),
        (Gauge, "threshold_growth", "The most that a threshold has grown by.", growth),
    ]
    for kind, name, words, figures in by_entity:
        family = kind(f"diabolo_monitor_{name}", words, labels=["entity"])
        for entity, figure in zip(fleet.rows, figures, strict=True):
            family.add_metric([entity], float(figure))
        yield family
    yield Gauge("diabolo_monitor_threshold", "A higher score is an anomaly.", detector.threshold)
    yield Gauge("diabolo_monitor_warming_up", "Entities not yet scored.", len(fleet.warming))
