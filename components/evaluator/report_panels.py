"""What the report shows of the test rows. It is made here, while the model is loaded.

A goal names its panel in `PANELS`. A panel is one function, which chooses rows and says how they
are to be shown. The Reporter draws any such `Gallery`, so a new panel needs no other change.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...models.measures import Sample
from ...models.measures.imputation import folds_of
from ...models.measures.reconstruction import NOISES, noisy
from ...readers.histograms import string_features
from ...readers.writing.maps import heat_map
from ...schemas.goals import GOALS
from ..artifacts.raw_examples import LABEL
from ..artifacts.report_samples import Gallery, SampledRows, ScoredRows, write_part
from ..artifacts.sampling import Tensors, gather_rows, sample_rows
from ..features.display import picture
from .evaluation import TOP_ROWS, Evaluation, RowLocation

MAX_CELLS = 1_000_000
MIN_ROWS, MAX_ROWS = 32, 2000
MAX_TEXT_BYTES = 320
SHOWN_ROWS = 8
QUERIES, NEIGHBOURS = 4, 5
MAX_REASONS = 3


@dataclass(frozen=True)
class PredictedRows:
    """Raw test rows, and what the candidate makes of them."""

    evaluation: Evaluation
    tensors: Tensors
    top_rows: Sequence[RowLocation] = ()
    """Where the highest-scoring of all test rows are."""

    @cached_property
    def x(self) -> np.ndarray:
        return self.evaluation.model.transform(
            {name: cells for name, cells in self.tensors.items() if name != LABEL}
        )

    @cached_property
    def outputs(self) -> dict[str, np.ndarray]:
        model = self.evaluation.model
        inspected = model.inspect(self.tensors) if model.layout.dataset.inspected else {}
        return model.predict(self.x) | inspected

    @cached_property
    def labels(self) -> np.ndarray:
        return np.char.decode(self.tensors[LABEL].astype(f"S{MAX_TEXT_BYTES}"), errors="ignore")

    @cached_property
    def strings(self) -> np.ndarray:
        """[rows, categories and texts], cut short."""
        features = string_features(self.evaluation.contents.dataset)
        longest = MAX_TEXT_BYTES if any(f.is_text for f in features) else MAX_TEXT_BYTES // 8
        columns = np.array([self.tensors[feature.tensor] for feature in features], f"S{longest}")
        return columns.reshape(len(features), len(self.x)).T

    def pictures(self, rows: np.ndarray) -> np.ndarray:
        """The addresses of these rows' pictures, if `x` cannot show them. Else it is empty."""
        if (feature := self.evaluation.model.layout.dataset.encoded_picture) is None:
            return np.empty(0)
        pixels = self.tensors[feature.tensor][rows].reshape(-1, *feature.picture_shape) / 255
        return np.reshape(list(map(picture, pixels)), rows.shape)

    def gallery(self, title: str, note: str, rows: np.ndarray, **versions: np.ndarray) -> Gallery:
        """Each of these rows under its label, beside other versions of it."""
        x = np.stack([self.x[rows], *versions.values()])
        # A sequence ends where its original does. Other gaps show what would fill them.
        if sequence := self.evaluation.contents.dataset.sequence:
            steps = x[..., self.evaluation.model.layout.spans[sequence.tensor]]
            steps[:, np.isnan(steps[0])] = np.nan
        names = np.repeat([[name] for name in ("Original", *versions)], len(rows), axis=1)
        return Gallery(title, note, self.labels[rows], names, x, self.strings[None, rows])


def reconstructions(sample: PredictedRows) -> Gallery:
    """Every report has these: ordinary rows, with none chosen for looking good."""
    features = sample.evaluation.contents.dataset.features
    rows = np.arange(len(sample.x))[: SHOWN_ROWS if len(features) == 1 else SHOWN_ROWS // 2]
    versions, makers = {"Model": sample.outputs["reconstruction"][rows]}, "the model"
    if not any(feature.is_id for feature in features):
        versions["PCA"] = sample.evaluation.pca.predict(sample.x[rows])["reconstruction"]
        makers += " and by PCA"
    note = f"Random test rows, rebuilt from their codes by {makers}."
    return sample.gallery("Reconstructions", note, rows, **versions)


def anomalies(sample: PredictedRows) -> Gallery:
    """The highest-scoring of all test rows, with their reasons."""
    layout, top_rows = sample.evaluation.model.layout, sample.top_rows

    def choose(shard: str, part: int, size: int) -> list[int]:
        return [at.row for at in top_rows if (at.shard, at.part) == (shard, part)]

    shards = sorted({at.shard for at in top_rows})
    tensors = gather_rows(shards, layout.dataset, layout.width, choose)
    top = PredictedRows(sample.evaluation, tensors)
    rows, captions = np.argsort(-top.outputs["score"]), []
    for row in rows:
        errors = top.outputs["feature_error"][row]
        worst = [layout.error_names[i] for i in np.argsort(-errors)[:MAX_REASONS] if errors[i] > 0]
        because = f"because of {', '.join(worst)}" if len(errors) > 1 else ""
        captions.append(_joined(top.labels[row], f"p = {top.outputs['p_value'][row]:.2g}", because))
    note = (
        "The highest scores of all test rows. "
        "p is the share of normal rows that would score as high."
    )
    shown = top.pictures(rows[None])
    if part := layout.dataset.inspected:
        pairs = zip(tensors[part.detail_tensor][rows], top.outputs["map"][rows], strict=True)
        shown = np.vstack([shown, [picture(heat_map(*pair) / 255) for pair in pairs]])
        gallery = top.gallery("The worst pictures", note, rows, Map=top.x[rows])
    else:
        gallery = top.gallery("The strangest rows", note, rows, Expected=_expected(top)[rows])
    return gallery._replace(captions=np.array(captions), pictures=shown)


def _expected(sample: PredictedRows) -> np.ndarray:
    """The rows with each reason as it is predicted when hidden, or else their reconstructions."""
    model, expected = sample.evaluation.model, sample.x.copy()
    if not model.can_impute:
        return sample.outputs["reconstruction"]
    for reasons in np.argsort(-sample.outputs["feature_error"], axis=1).T[:MAX_REASONS]:
        is_hidden = model.layout.error_groups == reasons[:, None]
        expected[is_hidden] = model.impute(np.where(is_hidden, np.nan, sample.x))[is_hidden]
    return np.where(np.isnan(expected), sample.outputs["reconstruction"], expected)


def neighbours(sample: PredictedRows) -> Gallery:
    """Some queries, each with the sampled rows that are nearest by Hamming distance."""
    hashes, rows, names = sample.outputs["hash"], [], []
    for query in range(min(QUERIES, len(hashes))):
        bits = np.unpackbits(hashes ^ hashes[query], axis=1).sum(axis=1)
        nearest = [row for row in np.argsort(bits, kind="stable") if row != query][:NEIGHBOURS]
        ranks = ["Query", *(f"{n}. {bits[row]} bits off" for n, row in enumerate(nearest, 1))]
        rows.append([query, *nearest])
        names.append(list(map(_joined, ranks, sample.labels[rows[-1]])))
    bits = sample.evaluation.manifest.model.bits
    note = f"The test rows whose hashes differ in the fewest of {bits} bits."
    members = np.transpose(rows)
    shown = np.full(len(rows), ""), np.transpose(names), sample.x[members], sample.strings[members]
    return Gallery("Queries and their neighbours", note, *shown, True, sample.pictures(members))


def denoised(sample: PredictedRows) -> Gallery:
    """Rows with the gate's noise added, and what the model and PCA make of them."""
    evaluation, rows = sample.evaluation, np.arange(len(sample.x))[:SHOWN_ROWS]
    corrupt = NOISES[evaluation.manifest.model.measure.removesuffix("_denoising")]
    clean = Sample(sample.x, sample.labels, evaluation.model.layout.blocks, evaluation.options)
    x = noisy(corrupt, clean)[rows]
    model, pca = (one.predict(x)["reconstruction"] for one in (evaluation.model, evaluation.pca))
    note = "The model and PCA see only the noisy row."
    return sample.gallery("Denoising", note, rows, Noisy=x, Model=model, PCA=pca)


def filled(sample: PredictedRows) -> Gallery:
    """Rows with some cells hidden, and what the model and the baseline fill them with."""
    evaluation, rows = sample.evaluation, np.arange(len(sample.x))[: SHOWN_ROWS // 2]
    whole = Sample(sample.x[rows], rows, evaluation.model.layout.blocks, evaluation.options)
    x = np.where(folds_of(whole) == 0, np.nan, whole.x)
    model, baseline = (one.impute(x) for one in (evaluation.model, evaluation.pca))
    note = "The model and the regression see only the row with holes."
    return sample.gallery("Filled cells", note, rows, Holes=x, Model=model, Regression=baseline)


def samples(sample: PredictedRows) -> Gallery:
    """Rows that the model generates."""
    x = sample.evaluation.model.sample(np.arange(2 * SHOWN_ROWS))
    blank, note = np.full(len(x), ""), "New rows, from the first seeds."
    return Gallery("Samples", note, blank, blank[None], x[None], strings=np.empty(0))


PANELS: dict[str, Callable[[PredictedRows], Gallery]] = {
    "anomalies": anomalies,
    "neighbours": neighbours,
    "denoised": denoised,
    "filled": filled,
    "samples": samples,
}


def write_report_samples(evaluation: Evaluation, top_rows: Sequence[RowLocation], uri: str) -> None:
    """Writes the artifact. `top_rows` include the test rows with the highest anomaly scores."""
    width = evaluation.model.layout.width
    size = int(np.clip(MAX_CELLS // width, MIN_ROWS, MAX_ROWS))
    tensors = sample_rows(evaluation.examples_uri, "test", size, width)
    sample = PredictedRows(evaluation, tensors, sorted(top_rows, reverse=True)[:TOP_ROWS])
    outputs = (sample.outputs[name] for name in ("code", "reconstruction"))
    write_part(SampledRows(sample.x, sample.labels, *outputs), uri, "rows")
    write_part(reconstructions(sample), uri, "reconstructions")
    goal = GOALS[evaluation.manifest.goal]
    if goal.scores_thoroughly:
        scores = sample.outputs["score"], sample.outputs["p_value"]
        reasons, rate = (
            sample.outputs["feature_error"].argmax(axis=1),
            evaluation.options.false_alarm_rate,
        )
        write_part(ScoredRows(sample.labels, *scores, reasons, rate), uri, "scores")
    if goal.follows_time:
        write_part(evaluation.latest_points.timelines(), uri, "timelines")
    if panel := goal.panel:
        write_part(PANELS[panel](sample), uri, "panel")


def _joined(*parts: str) -> str:
    return " · ".join(filter(None, parts))
