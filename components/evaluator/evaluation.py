"""The candidate, PCA and the served version on the same test rows."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...models.baselines import ITQ_ROWS, pca_subject
from ...models.baselines.special import RIVALS
from ...models.measures import MEASURES, Measure, Sample, Subject, squared_errors
from ...schemas.manifest import Manifest
from ...schemas.model_options import ModelOptions
from ...schemas.results.verdict import Movement, SquaredError, Verdict
from ...storage.versions import read_manifest
from ..artifacts import raw_examples, transformed_examples
from ..artifacts.pca import read_pca
from ..artifacts.raw_examples import Contents
from .blessing import compare
from .predictors import Exported, InOtherUnits
from .report_samples import Place, strangest_places
from .served_version import Answers, movement, takes_same_tensors, why_no_rival

MODEL, PCA = "the model", "PCA"
MOVED_ROWS = 5000
BASELINE_ADVICE = (
    "Train for longer (--epochs), weaken a penalty, or leave out --model: "
    "the default model never loses to its baseline."
)
OWN_RIVAL_ADVICE = "Train for longer (--epochs), or try another --code-size or --model."
EARLIER_ADVICE = "That one was made from these files: `diabolo rollback --to {}` serves it again."
SERVED_ADVICE = "Keep the served version, train for longer (--epochs), or use another --name."


class Scores(NamedTuple):
    """What is kept of some test rows."""

    errors: dict[str, np.ndarray]
    """Each row's squared error, by subject."""
    clusters: np.ndarray
    broken_rows: int
    """Rows for which the candidate gave a value that is not finite."""
    x: np.ndarray
    labels: np.ndarray
    x_clusters: np.ndarray
    """A share of the rows, for a measure that needs them together."""
    answers: list[tuple[Answers, Answers]]
    """The candidate's and the served version's for a share of the rows, if it takes them."""
    strangest: list[Place]


@dataclass(frozen=True)
class Contest:
    """Holds only paths until it is used, so that Beam can send it to its workers."""

    candidate: Path
    served: Path | None
    pca_uri: str
    transformed_uri: str
    contents: Contents
    options: ModelOptions
    anew: str = ""
    """Why the candidate was not made to keep the served version's codes."""
    earlier: Path | None = None
    """An older version that was made from the same files."""

    @cached_property
    def model(self) -> Exported:
        return Exported(self.candidate)

    @cached_property
    def manifest(self) -> Manifest:
        return read_manifest(self.candidate)

    @cached_property
    def served_model(self) -> Exported | None:
        """If it takes the same rows."""
        is_alike = self.served and (
            takes_same_tensors(self.manifest.dataset, read_manifest(self.served).dataset)
        )
        return Exported(self.served) if self.served and is_alike else None

    @cached_property
    def no_rival(self) -> str:
        """Why the served version is none, if there is one."""
        if not self.served:
            return ""
        why = why_no_rival(self.manifest, read_manifest(self.served))
        return why and f"version {self.served.name} is no rival, as {why}"

    @property
    def measure(self) -> Measure:
        return MEASURES[self.manifest.model.measure]

    @property
    def unmatched(self) -> set[str]:
        """The subjects that are no rivals: a body with a rival of its own is not held to PCA."""
        return {MODEL, PCA} if self.options.recipe().body.kind in RIVALS else {MODEL}

    @cached_property
    def subjects(self) -> dict[str, Subject]:
        layout = self.model.layout
        training = transformed_examples.read_sample(self.transformed_uri, layout.width, ITQ_ROWS)
        pca = pca_subject(read_pca(self.pca_uri), self.manifest.model, layout.blocks, training)
        subjects: dict[str, Subject] = {MODEL: self.model, PCA: pca}
        if rival := RIVALS.get(self.options.recipe().body.kind):
            rows = transformed_examples.read_rows(self.transformed_uri, "train", layout.width)
            size = self.manifest.model.pca_components
            subjects[rival.name] = rival.subject(pca, rows, layout.blocks, size)
            if layout.dataset.of_kind("id"):
                # PCA of a rating would only copy its value.
                subjects[PCA] = subjects[rival.name]
        if self.served_model and not self.no_rival:
            name = f"version {self.served_model.folder.name}"
            subjects[name] = InOtherUnits(self.served_model, layout)
        if self.earlier and not why_no_rival(self.manifest, read_manifest(self.earlier)):
            subjects[f"version {self.earlier.name}"] = InOtherUnits(Exported(self.earlier), layout)
        return subjects

    def score(self, shard: str) -> Iterator[Scores]:
        layout = self.model.layout
        share = (self.measure.most_rows or 0) / self.contents.rows["test"]
        parts = raw_examples.read_slices(shard, layout.dataset, layout.width)
        all_clusters = raw_examples.read_clusters(shard)
        for part, (tensors, labels) in enumerate(parts):
            x = self.model.transform(tensors)
            clusters, all_clusters = np.split(all_clusters, [len(x)])
            answers = {
                name: {"reconstruction": subject.reconstruct(tensors)}
                if isinstance(subject, InOtherUnits)
                else subject.answer(x)
                for name, subject in self.subjects.items()
            }
            finite = [np.isfinite(a).reshape(len(x), -1).all(1) for a in answers[MODEL].values()]
            kept = np.random.default_rng(0).permutation(len(x))[: math.ceil(share * len(x))]
            yield Scores(
                {name: squared_errors(x, a["reconstruction"]) for name, a in answers.items()},
                clusters,
                int(np.sum(~np.all(finite, axis=0))),
                x[kept],
                raw_examples.class_numbers(labels[kept], self.contents.classes),
                clusters[kept],
                self._beside_served(tensors, answers[MODEL]),
                strangest_places(answers[MODEL]["score"], shard, part),
            )

    def judge(self, parts: list[Scores]) -> Verdict:
        errors = {n: np.concatenate([p.errors[n] for p in parts]) for n in parts[0].errors}
        losses, clusters, basis = errors, np.concatenate([part.clusters for part in parts]), ""
        if self.measure.most_rows is not None:
            sample, clusters = self._sample(parts)
            losses = {name: self.measure(one, sample) for name, one in self.subjects.items()}
            basis = self.measure.basis(sample)
        refusals = [self.manifest.model.refusal] if self.manifest.model.refusal else []
        comparisons = []
        if any(part.broken_rows for part in parts) or not np.isfinite(losses[MODEL]).all():
            refusals.append(
                "It gives values that are not finite on test rows. Lower the learning rate."
            )
        else:
            # A measure may have a loss for only some of the rows, such as the anomalies.
            by_row = clusters if len(clusters) == len(losses[MODEL]) else None
            in_time = self.contents.dataset.split.in_time
            for rival, theirs in losses.items():
                if rival not in self.unmatched and np.isfinite(theirs).all():
                    name, advice = self._name_and_advice(rival)
                    comparisons.append(
                        compare(losses[MODEL], theirs, name, self.measure, by_row, in_time)
                    )
                    if comparisons[-1].lost:
                        refusals.append(f"Its {self.measure.title} is {comparisons[-1]}. {advice}")
        return Verdict(
            measure=self.measure.title,
            basis=basis,
            test_rows=len(errors[MODEL]),
            squared_error=SquaredError(model=_mean(errors[MODEL]), pca=_mean(errors[PCA])),
            comparisons=tuple(comparisons),
            no_rival=self.no_rival,
            movement=self._movement(parts),
            refusals=tuple(refusals),
        )

    def _name_and_advice(self, rival: str) -> tuple[str, str]:
        if self.earlier and rival == f"version {self.earlier.name}":
            return rival, EARLIER_ADVICE.format(self.earlier.name)
        if rival != PCA:
            return rival, SERVED_ADVICE if rival.startswith("version") else OWN_RIVAL_ADVICE
        has_no_cube = self.manifest.model.bits > self.model.layout.width
        is_random = self.measure.baseline == "ITQ" and has_no_cube
        return "random projections" if is_random else self.measure.baseline, BASELINE_ADVICE

    def _sample(self, parts: list[Scores]) -> tuple[Sample, np.ndarray]:
        """With each row's cluster."""
        kept = [(part.x, part.labels, part.x_clusters) for part in parts]
        x, labels, clusters = map(np.concatenate, zip(*kept, strict=True))
        rows = np.random.default_rng(0).permutation(len(x))[: self.measure.most_rows]
        return Sample(x[rows], labels[rows], self.model.layout.blocks, self.options), clusters[rows]

    def _beside_served(
        self, tensors: dict[str, np.ndarray], answer: Mapping[str, np.ndarray]
    ) -> list[tuple[Answers, Answers]]:
        """The served version reads the raw rows itself, as it did for the codes that users hold."""
        if self.served_model is None:
            return []
        count = math.ceil(len(answer["code"]) * MOVED_ROWS / self.contents.rows["test"])
        raw = {name: values[:count] for name, values in tensors.items()}
        old = self.served_model.answer(self.served_model.transform(raw))
        new = Answers(answer["code"][:count], answer["hash"][:count])
        return [(new, Answers(old["code"], old["hash"]))]

    def _movement(self, parts: list[Scores]) -> Movement | None:
        if self.served is None:
            return None
        pairs = [pair for part in parts for pair in part.answers]
        served = read_manifest(self.served)
        return movement(self.manifest, served, int(self.served.name), self.anew, pairs)


def _mean(errors: np.ndarray) -> float | None:
    return float(errors.mean(dtype=np.float64)) if np.isfinite(errors).all() else None
