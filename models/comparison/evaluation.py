"""Fitting and measuring each candidate of `diabolo compare` on the same rows."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...schemas.blocks import Block
from ...schemas.errors import DivergedError, InputError
from ...schemas.model_options import ModelOptions
from ...schemas.results.leaderboard import Entry
from ...schemas.results.model_summary import ModelSummary
from ..baselines import Pca, pca_predictor
from ..baselines.fitting import MAX_EXACT_WIDTH
from ..baselines.pca import centred
from ..heads import fit_heads
from ..measures import MEASURES, Measure, Predictor, Sample, squared_errors
from ..rows import Chunk, Rows
from ..training import Progress, train
from ..training.validation import gate_measure
from . import quality
from .classical import LINEAR_ROWS, METHODS, Embedding
from .predictor import InMemoryPredictor
from .quantizers import MAX_ROWS, QUANTIZERS, model_bytes

MEASURED_ROWS = 1000
"""Of the test split, and of the training split for the classifier."""
MAX_CELLS = 2**24

Rule = Callable[[np.ndarray, np.ndarray, Measure], bool]
"""Whether a model with the first losses has lost to PCA with the second."""


class Result(NamedTuple):
    """A candidate's line in the leaderboard, and its codes for the map."""

    entry: Entry
    codes: np.ndarray | None = None
    """Of the test rows."""


@dataclass(frozen=True)
class Comparer:
    """The splits that all candidates share, with a method to evaluate each kind of candidate."""

    options: ModelOptions
    """Those that all candidates share. Their goal's measure ranks them."""
    blocks: Sequence[Block]
    error_groups: np.ndarray
    training: Rows
    validation: Rows
    test: Chunk
    pca: Pca

    @property
    def measure(self) -> Measure:
        return MEASURES[gate_measure(self.options, self.options.recipe())]

    def autoencoder(
        self,
        name: str,
        options: ModelOptions,
        lost: Rule,
        on_progress: Callable[[Progress], None],
    ) -> Result:
        """Trains and measures one. If it cannot be trained, the entry's note says why."""
        entry = Entry(
            method=name, classical=False, code_size=options.code_size or options.bits or 0
        )
        splits, began = (self.training, self.validation), time.perf_counter()
        try:
            model, summary, _ = train(options, self.blocks, *splits, self.pca, None, on_progress)
        except (InputError, DivergedError) as error:
            return Result(entry.model_copy(update={"note": str(error)}))
        seconds = time.perf_counter() - began
        heads = fit_heads(model, summary, options, self.blocks, self.error_groups, *splits)
        predictor, pca = (
            InMemoryPredictor(heads),
            self._gate_pca(summary.pca_components, summary.bits),
        )
        own, sample = MEASURES[summary.measure], self._test_sample._replace(options=options)
        refusal = summary.refusal or "loses to PCA" * lost(
            own(predictor, sample), own(pca, sample), own
        )
        answer = predictor.predict(np.concatenate([self._sample.x[:MEASURED_ROWS], self.test.x]))
        if (search := sample.search) and model.decodes_rows:
            found = predictor.search(search.rows)
            reranked = search.recalls(found["point"], found["decoded"]).mean()
            weights = sum(math.prod(variable.shape) for variable in model.variables)
            figures = {"reranked": float(reranked), "model_kilobytes": 4 * weights // 1000}
            entry = entry.model_copy(update=figures)
        return self._measured(
            entry,
            Embedding(answer["code"], answer["reconstruction"]),
            predictor,
            fitted_rows=self.training.count,
            bytes_per_row=math.ceil(summary.bits / 8) if model.is_binary else 4 * summary.code_size,
            seconds=seconds,
            shippable=not refusal,
            note=refusal,
        )

    def classical(self, key: str, size: int) -> Result:
        """Fits and measures the method of that key in `METHODS`, with codes of that size."""
        method = METHODS[key]
        entry = Entry(method=method.title, classical=True, code_size=size)
        training = Chunk(*(part[: method.max_rows or MEASURED_ROWS] for part in self._sample))
        training = training._replace(x=self._filled(training.x))
        x = np.concatenate([training.x[:MEASURED_ROWS], self._filled(self.test.x)])
        began = time.perf_counter()
        try:
            embedding = method.embed(training, x, size, self.options.seed)
        except (ValueError, TypeError, RuntimeError) as error:  # SciPy's solvers raise all three.
            return Result(entry.model_copy(update={"note": f"does not apply: {error}"}))
        size = embedding.codes.shape[1]
        return self._measured(
            entry,
            embedding,
            self._gate_pca(size, size) if key == "pca" else None,
            code_size=size,
            fitted_rows=len(training.x if method.max_rows else x),
            bytes_per_row=4 * size,
            seconds=time.perf_counter() - began,
            note=method.note,
        )

    def quantizer(self, key: str, bits: int) -> Result:
        """Fits and measures the rival of that key in `QUANTIZERS`, with that many bits a row."""
        quantizer = QUANTIZERS[key]
        entry = Entry(method=quantizer.title, classical=True, code_size=bits)
        search = self._test_sample.search
        assert search is not None, "the goal's measure must be the recall of neighbours"
        training, rows = self._filled(self._sample.x[:MAX_ROWS]), self._filled(search.rows)
        if rows.shape[1] > MAX_EXACT_WIDTH:  # Faiss would take minutes over their covariance.
            training, rows = self.pca.encode(training), self.pca.encode(rows)
            entry = entry.model_copy(update={"note": "given the leading principal components"})
        began = time.perf_counter()
        try:
            index = quantizer.fit(training, bits)
        except (ValueError, RuntimeError) as error:
            return Result(entry.model_copy(update={"note": f"does not apply: {error}"}))
        figures = {"seconds": time.perf_counter() - began, "fitted_rows": len(training)}
        index.add(rows)
        recall = float(
            search.recalls_of(index.search(rows[: search.queries], search.k + 1)[1]).mean()
        )
        figures |= {"goal_loss": 1 - recall} if quantizer.compares_bits else {"reranked": recall}
        sizes = {
            "bytes_per_row": index.sa_code_size(),
            "model_kilobytes": model_bytes(index) // 1000,
        }
        return Result(entry.model_copy(update=figures | sizes))

    @cached_property
    def _test_sample(self) -> Sample:
        return self.measure.with_search(
            Sample(*self.test, self.blocks, self.options), self.training
        )

    @cached_property
    def _sample(self) -> Chunk:
        most = np.clip(MAX_CELLS // len(self.pca.mean), MEASURED_ROWS, LINEAR_ROWS)
        return self.training.sample(int(most))

    def _gate_pca(self, components: int, bits: int) -> Predictor:
        """PCA as the gate has it, which can hash, score and sample."""
        sizes = ModelSummary.model_construct(pca_components=components, bits=bits)
        return pca_predictor(self.pca, sizes, self.blocks, self._sample)

    def _filled(self, x: np.ndarray) -> np.ndarray:
        return centred(x, self.pca.mean) + self.pca.mean

    def _measured(
        self, entry: Entry, embedding: Embedding, predictor: Predictor | None, **known: Any
    ) -> Result:
        """The embedding is of some training rows, followed by the test rows."""
        if not all(np.isfinite(part).all() for part in embedding if part is not None):
            return Result(entry.model_copy(update={"note": "gives values that are not finite"}))
        (x, labels), count = self.test, len(self.test.x)
        seen, codes = embedding.codes[:-count], embedding.codes[-count:]
        figures = {
            "trustworthiness": quality.trustworthiness(self._filled(x), codes),
            "accuracy": quality.accuracy(
                Chunk(seen, self._sample.labels[: len(seen)]), Chunk(codes, labels)
            ),
            "clustering": quality.clustering(Chunk(codes, labels)),
        }
        if embedding.reconstruction is not None:
            errors = squared_errors(x, embedding.reconstruction[-count:])
            figures["squared_error"] = float(errors.mean())
        if self.measure is MEASURES["squared_error"]:
            figures["goal_loss"] = figures.get("squared_error")
        elif predictor is not None:
            figures["goal_loss"] = float(self.measure(predictor, self._test_sample).mean())
        return Result(entry.model_copy(update=figures | known), codes)
