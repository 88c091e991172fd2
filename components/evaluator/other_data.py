"""The gate's evaluation, of a pushed model on rows that took no part in its run."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ...models.measures import MEASURES, Measure
from ...readers.batch import Batch
from ...readers.series.pieces import PLACE
from ...readers.splitting.splits import TEST
from ...schemas.dataset import Dataset
from ...schemas.results.evaluation import Alarms, EvaluationResult, Measured
from ...schemas.results.verdict import Verdict
from ..artifacts import files, raw_examples
from ..artifacts.overlaps import shift_of
from ..artifacts.points import write_points
from ..artifacts.raw_examples import LABEL
from ..features.registry import conform
from .evaluation import BatchResult, Evaluation

MAX_RANKED_CELLS = 2**25
"""Anomalies may be rare, so far more rows are ranked than the gate has time for."""
MEASURES_OF_LABELS = ("detection", "mixed_classes", "monitoring", "retrieval", "separation")


def write_test_split(batches: Iterable[Batch], dataset: Dataset, uri: str) -> Counter[str]:
    """Writes the rows as ExampleGen writes its test split. Counts their labels, "" among them."""
    counts: Counter[str] = Counter()
    for number, batch in enumerate(batches):
        # Windows that overlap are not independent.
        clusters = (counts.total() + np.arange(len(batch))) // (dataset.reading.window or 1)
        columns = raw_examples.columns_of(conform(batch.tensors, dataset), batch.labels, clusters)
        path = f"{files.split_folder(uri, 'test')}/{number:06}.parquet"
        raw_examples.write_shard(columns, path, shift_of(dataset))
        counts.update(columns[LABEL].tolist())
    return counts


def write_test_points(batches: Iterable[Batch], uri: str) -> None:
    """Writes a monitor's points, of which each entity's are in order, as all of the test split."""
    done = 0
    for number, points in enumerate(batches):
        places, done = {PLACE: done + np.arange(len(points))}, done + len(points)
        tested = replace(points, tensors=points.tensors | places, splits=np.full(len(points), TEST))
        write_points(tested, uri, number)


@dataclass(frozen=True)
class OtherData(Evaluation):
    """`examples_uri` holds the rows to measure. The other artifacts are of the model's run."""

    measure_name: str

    @property
    def measure(self) -> Measure:
        measure = MEASURES[self.measure_name]
        if self.measure_name == "detection" and self.contents.classes:
            most = max(MAX_RANKED_CELLS // self.model.layout.width, measure.max_rows or 0)
            return replace(measure, max_rows=most)
        return measure

    def result(self) -> EvaluationResult:
        """Takes the model's own measure, and another if that leaves the labels unused."""
        evaluations, classes = [self], self.contents.classes
        if classes and self.measure_name not in MEASURES_OF_LABELS:
            evaluations.append(replace(self, measure_name="mixed_classes"))
        # One pass serves both, if it keeps as many rows as either needs.
        results = max(evaluations, key=lambda each: each.measure.max_rows or 0)._results()
        verdict, *_ = verdicts = [each.verdict(results) for each in evaluations]
        measures = map(OtherData._measured, evaluations, verdicts)
        return EvaluationResult(
            name=self.candidate.parent.name,
            version=int(self.candidate.name),
            goal=self.manifest.goal,
            rows=verdict.test_rows,
            squared_error=verdict.squared_error,
            measures=tuple(measures),
            alarms=self._alarms(results) if classes and self.measure_name == "detection" else None,
            neighbours=verdict.neighbours,
        )

    def _results(self) -> list[BatchResult]:
        shards = files.shards(self.examples_uri, "test")
        return [result for shard in shards for result in self.evaluate(shard)]

    def _measured(self, verdict: Verdict) -> Measured:
        rows = min(verdict.test_rows, self.measure.max_rows or verdict.test_rows)
        return Measured(
            measure=verdict.measure, basis=verdict.basis, rows=rows, comparisons=verdict.comparisons
        )

    def _alarms(self, results: list[BatchResult]) -> Alarms:
        labels = np.concatenate([result.sample[1] for result in results])
        flagged = np.concatenate([result.is_flagged for result in results])
        caught, false = int(flagged[labels == 1].sum()), int(flagged[labels == 0].sum())
        anomalies, normal = np.count_nonzero(labels == 1), np.count_nonzero(labels == 0)
        return Alarms(
            normal=self.contents.classes[0],
            false_alarm_rate=false / max(normal, 1),
            recall=caught / max(anomalies, 1),
            precision=caught / max(caught + false, 1),
            f1=2 * caught / max(caught + false + anomalies, 1),
        )
