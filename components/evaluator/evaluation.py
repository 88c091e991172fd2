"""Measures the candidate model, its baseline and the served version on the same test rows."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...models.baselines import ITQ_ROWS, Pca, pca_predictor
from ...models.baselines.body import body_baseline
from ...models.baselines.distances import detection_baselines
from ...models.measures import MEASURES, Measure, Predictor, Sample, squared_errors
from ...models.measures.recall import SearchTask, base_rows
from ...schemas.manifest import Manifest
from ...schemas.model_options import ModelOptions
from ...schemas.results.verdict import KeptNeighbours, SquaredError, Verdict
from ...storage.versions import read_manifest
from ..artifacts import raw_examples, transformed_examples
from ..artifacts.pca import read_pca
from ..artifacts.predictors import ConvertingPredictor, SavedModelPredictor
from ..artifacts.raw_examples import Contents
from . import inspection
from .decision_rule import compare
from .monitoring import BASELINES, LatestPoints, Watched
from .served_version import measure_movement, takes_same_tensors, why_not_comparable

MODEL, PCA = "the model", "PCA"
MOVEMENT_ROWS = 5000
"""How many test rows show how far the codes moved since the served version."""
QUERIES = 500
"""How many test rows show which neighbours a search finds, where the gate itself needs none."""
TOP_ROWS = 8
"""How many of the highest anomaly scores are kept for the report."""

NOT_FINITE = "It gives values that are not finite on test rows. Lower the learning rate."
PCA_ADVICE = (
    "Train for longer (--epochs), weaken a penalty, or leave out --model: "
    "the default model never loses to its baseline."
)
BODY_ADVICE = "Train for longer (--epochs), or try another --code-size or --model."
MONITOR_ADVICE = "Give a longer history, or leave out the sensors that never settle (--ignore)."
EARLIER_ADVICE = "That one was made from these files: `diabolo rollback --to {}` serves it again."
SERVED_ADVICE = "Keep the served version, train for longer (--epochs), or use another --name."


class RowLocation(NamedTuple):
    """A test row's anomaly score, and where to read the row again."""

    score: float
    shard: str
    part: int
    row: int


class BatchResult(NamedTuple):
    """What is kept of one batch of test rows."""

    errors: dict[str, np.ndarray]
    """Each row's squared error, by predictor."""
    clusters: np.ndarray
    is_finite: bool
    """All of the candidate's outputs are finite."""
    sample: tuple[np.ndarray, ...]
    """Some rows, their labels and their clusters, for a measure that needs rows together."""
    is_flagged: np.ndarray
    """Whether the candidate takes each of those rows for an anomaly."""
    codes: tuple[np.ndarray, ...]
    """Some rows' codes and hashes by the candidate, and then by the served version."""
    top_rows: list[RowLocation]
    inspected: inspection.Inspected | None


@dataclass(frozen=True)
class Evaluation:
    """One candidate's evaluation. It loads models on first use, so Beam can send it to workers."""

    candidate: Path
    served: Path | None
    earlier: Path | None
    """An older version that was made from the same files."""
    examples_uri: str
    transformed_uri: str
    pca_uri: str
    options: ModelOptions
    anew: str
    """Why the candidate was not trained to keep the served version's codes, if it was not."""

    @cached_property
    def model(self) -> SavedModelPredictor:
        return SavedModelPredictor(self.candidate)

    @cached_property
    def manifest(self) -> Manifest:
        return read_manifest(self.candidate)

    @cached_property
    def contents(self) -> Contents:
        return Contents.of(self.examples_uri)

    @property
    def measure(self) -> Measure:
        return MEASURES[self.manifest.model.measure]

    @cached_property
    def fitted_pca(self) -> Pca:
        return read_pca(self.pca_uri)

    @cached_property
    def pca(self) -> Predictor:
        layout = self.model.layout
        training = transformed_examples.read_sample(self.transformed_uri, layout.width, ITQ_ROWS)
        return pca_predictor(self.fitted_pca, self.manifest.model, layout.blocks, training)

    @cached_property
    def served_model(self) -> SavedModelPredictor | None:
        """The served version, if it takes the same raw rows."""
        if self.served and takes_same_tensors(self.manifest, read_manifest(self.served)):
            return SavedModelPredictor(self.served)
        return None

    @cached_property
    def predictors(self) -> dict[str, Predictor]:
        """The candidate, PCA, the body's own baseline and the comparable versions, by name."""
        layout = self.model.layout
        predictors: dict[str, Predictor] = {MODEL: self.model, PCA: self.pca}
        if own := body_baseline(self.options):
            rows = transformed_examples.read_rows(self.transformed_uri, "train", layout.width)
            size = self.manifest.model.pca_components
            predictors[own.name] = own.predictor(self.pca, rows, layout.blocks, size)
            if any(feature.is_id for feature in layout.dataset.features):
                predictors[PCA] = predictors[own.name]  # PCA of a rating would only copy it.
        for folder in (self.served, self.earlier):
            if folder and not why_not_comparable(self.manifest, folder):
                loaded = self.served_model if folder == self.served else None
                predictors[_version(folder)] = ConvertingPredictor(
                    loaded or SavedModelPredictor(folder), layout
                )
        return predictors

    @cached_property
    def latest_points(self) -> LatestPoints:
        """What a monitor is measured on."""
        return LatestPoints(self.examples_uri, Watched(self.model), self.pca)

    def evaluate(self, shard: str) -> Iterator[BatchResult]:
        """Runs every predictor on one shard of raw test rows."""
        layout = self.model.layout
        wanted = self.measure.max_rows or QUERIES * self.model.can_search
        share = wanted / self.contents.rows["test"]
        batches = raw_examples.read_slices(shard, layout.dataset, layout.width)
        remaining_clusters = raw_examples.read_clusters(shard)
        for part, (tensors, labels) in enumerate(batches):
            x = self.model.transform(tensors)
            clusters, remaining_clusters = np.split(remaining_clusters, [len(x)])
            outputs = {
                name: {"reconstruction": predictor.reconstruct(tensors)}
                if isinstance(predictor, ConvertingPredictor)
                else predictor.predict(x)
                for name, predictor in self.predictors.items()
            }
            own, inspected = outputs[MODEL], None
            if picture := layout.dataset.inspected:
                every = raw_examples.class_numbers(labels, self.contents.classes)
                inspected, found = inspection.Inspected.of(
                    self._exported(), tensors, every, self.contents.rows["test"], picture
                )
                own = {**own, **found}
            scores = own["score"]
            kept = np.random.default_rng(0).permutation(len(x))[: math.ceil(share * len(x))]
            classes = raw_examples.class_numbers(labels[kept], self.contents.classes)
            top = np.argsort(-scores)[:TOP_ROWS]
            yield BatchResult(
                errors={n: squared_errors(x, one["reconstruction"]) for n, one in outputs.items()},
                clusters=clusters,
                is_finite=all(np.isfinite(values).all() for values in own.values()),
                sample=(x[kept], classes, clusters[kept]),
                is_flagged=own["is_anomaly"][kept],
                codes=self._new_and_served_codes(tensors, own["code"], own["hash"]),
                top_rows=[RowLocation(float(scores[row]), shard, part, row) for row in top],
                inspected=inspected,
            )

    def verdict(self, results: list[BatchResult]) -> Verdict:
        """Compares the candidate with each baseline, over the results of all shards."""
        errors = {n: np.concatenate([r.errors[n] for r in results]) for n in results[0].errors}
        losses, clusters, basis = errors, np.concatenate([r.clusters for r in results]), ""
        x, labels, sampled = _concatenate(result.sample for result in results)
        rows = np.random.default_rng(0).permutation(len(x))[: self.measure.max_rows]
        search = self._search(x[rows]) if self.measure.searches or self.model.can_search else None
        if self.measure.follows_time:
            monitors = {name: Watched(model) for name, model in self._exported().items()}
            losses, basis = self.latest_points.losses(monitors)
            clusters = clusters[:0]
        elif self._inspects:
            losses, basis = inspection.missed_faults([r.inspected for r in results if r.inspected])
        elif self.measure.max_rows is not None:
            sample = Sample(x[rows], labels[rows], self.model.layout.blocks, self.options, search)
            losses = {name: self.measure(one, sample) for name, one in self.predictors.items()}
            losses |= {name: self.measure(one, sample) for name, one in self._distances().items()}
            clusters, basis = sampled[rows], self.measure.basis(sample)
        # A measure may have a loss for only some of the rows, such as the anomalies.
        by_row = clusters if len(clusters) == len(losses[MODEL]) else None
        in_time = self.contents.dataset.split.in_time
        is_finite = all(r.is_finite for r in results) and np.isfinite(losses[MODEL]).all()
        refusals, comparisons = [self.manifest.model.refusal, "" if is_finite else NOT_FINITE], []
        for key, name, advice in self._baselines(losses):
            if is_finite and key in losses and np.isfinite(losses[key]).all():
                found = compare(losses[MODEL], losses[key], name, self.measure, by_row, in_time)
                comparisons.append(found)
                if found.lost:
                    refusals.append(f"Its {self.measure.title} is {found}. {advice}")
        codes = _concatenate(result.codes for result in results)
        return Verdict(
            measure=self.measure.title,
            basis=basis,
            test_rows=len(errors[MODEL]),
            squared_error=SquaredError(model=_mean(errors[MODEL]), pca=_mean(errors[PCA])),
            comparisons=tuple(comparisons),
            no_rival=why_not_comparable(self.manifest, self.served) if self.served else "",
            movement=self.served and measure_movement(self.manifest, self.served, self.anew, codes),
            neighbours=self._kept(search)
            if search and is_finite and self.model.can_search
            else None,
            refusals=tuple(filter(None, refusals)),
        )

    def _search(self, queries: np.ndarray) -> SearchTask:
        width = self.model.layout.width
        base = transformed_examples.read_sample(self.transformed_uri, width, base_rows(width))
        return SearchTask.of(queries, base.x)

    def _kept(self, search: SearchTask) -> KeptNeighbours:
        own = self.model.search(search.rows)
        recalls = {
            "by_hash": search.hash_recalls(own["hash"]),
            "reranked": search.recalls(own["point"], own["decoded"]),
        }
        if self.options.recipe().code.kind != "binary":
            pca = self.fitted_pca.first(self.manifest.model.pca_components)
            recalls["by_code"] = search.recalls(own["code"])
            recalls["by_pca"] = search.recalls(pca.encode(search.rows))
        means = {name: float(each.mean()) for name, each in recalls.items()}
        return KeptNeighbours(metric=search.metric, rows=len(search.rows), **means)

    @property
    def _inspects(self) -> bool:
        return bool(self.measure.ranks_by_distance and self.manifest.dataset.inspected)

    def _exported(self) -> dict[str, SavedModelPredictor]:
        """The candidate and the comparable versions."""
        converted = {n: p for n, p in self.predictors.items() if isinstance(p, ConvertingPredictor)}
        return {MODEL: self.model} | {name: own.exported for name, own in converted.items()}

    def _distances(self) -> dict[str, Any]:
        """The linear anomaly scores by name, if they are the measure's baseline."""
        if not self.measure.ranks_by_distance:
            return {}
        return detection_baselines(self.fitted_pca, self.manifest.model.pca_components)

    def _baselines(self, losses: dict[str, np.ndarray]) -> Iterator[tuple[str, str, str]]:
        """What the candidate must match: a key of `losses`, a name and advice if it loses."""
        if self.measure.follows_time:
            better = min(BASELINES, key=lambda name: losses[name].mean())
            yield better, better, MONITOR_ADVICE
        elif self._inspects:
            yield inspection.BASELINE, inspection.BASELINE, PCA_ADVICE
        elif own := body_baseline(self.options):
            yield own.name, own.name, BODY_ADVICE
        elif distances := self._distances():
            better = min(distances, key=lambda name: losses[name].mean())
            yield better, better, PCA_ADVICE
        elif self.measure.baseline == "ITQ" and self.manifest.model.bits > self.model.layout.width:
            yield PCA, "random projections", PCA_ADVICE
        else:
            yield PCA, self.measure.baseline, PCA_ADVICE
        if self.served:
            yield _version(self.served), _version(self.served), SERVED_ADVICE
        if earlier := self.earlier:
            yield _version(earlier), _version(earlier), EARLIER_ADVICE.format(earlier.name)

    def _new_and_served_codes(
        self, tensors: dict[str, np.ndarray], codes: np.ndarray, hashes: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """The served version transforms the raw rows itself, as it did for users' stored codes."""
        if self.served_model is None:
            return ()
        count = math.ceil(len(codes) * MOVEMENT_ROWS / self.contents.rows["test"])
        raw = {name: values[:count] for name, values in tensors.items()}
        old = self.served_model.predict(self.served_model.transform(raw))
        return codes[:count], hashes[:count], old["code"], old["hash"]


def _version(folder: Path) -> str:
    return f"version {folder.name}"


def _concatenate(batches: Iterable[tuple[np.ndarray, ...]]) -> list[np.ndarray]:
    return [np.concatenate(arrays) for arrays in zip(*batches, strict=True)]


def _mean(errors: np.ndarray) -> float | None:
    return float(errors.mean(dtype=np.float64)) if np.isfinite(errors).all() else None
