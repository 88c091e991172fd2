"""A monitor's Prometheus metrics. They are read from its state, so that a point costs nothing."""

from collections.abc import Container, Iterator
from typing import Any

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from .fleet import Fleet

BY_ENTITY = (
    (GaugeMetricFamily, "score", "The score of the entity's latest point."),
    (GaugeMetricFamily, "anomaly", "1 if the entity's latest point is an anomaly."),
    (CounterMetricFamily, "points", "Points scored so far."),
    (CounterMetricFamily, "events", "Events so far."),
    (GaugeMetricFamily, "silent", "1 if the entity's next point is overdue."),
)


def metric_families(fleet: Fleet, silent: Container[str]) -> Iterator[Any]:
    """Yields every metric, with a series for each entity that is being scored."""
    tallies = fleet.detector.memory.tallies
    figures = {name: [*tallies[row], name in silent] for name, row in fleet.rows.items()}
    for column, (kind, name, words) in enumerate(BY_ENTITY):
        family = kind(f"diabolo_monitor_{name}", words, labels=["entity"])
        for entity, own in figures.items():
            family.add_metric([entity], float(own[column]))
        yield family
    threshold, warming = fleet.detector.threshold, len(fleet.warming)
    yield GaugeMetricFamily("diabolo_monitor_threshold", "A higher score is an anomaly.", threshold)
    yield GaugeMetricFamily("diabolo_monitor_warming_up", "Entities not yet scored.", warming)
