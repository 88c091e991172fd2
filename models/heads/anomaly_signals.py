"""The signals that a row is anomalous.

Each is [n, width] and never negative: what every column adds to it. A missing cell adds nothing.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from keras import ops

from ...schemas.blocks import Block, is_table
from ...schemas.goals import GOALS
from ...schemas.model_options import ModelOptions
from ..baselines.distances import LinearDistance
from ..core.batches import in_batches
from ..core.clusters import MAX_CLUSTERS, MIN_CLUSTER_SIZE
from ..core.tensors import BuiltLayer
from .centres import Centres, Whitening
from .denoiser import Denoiser
from .outliers import MAX_UNKNOWN, outlier_mask

DETECTOR_CLUSTERS = (512, 5)
"""The most clusters, and the fewest rows in each."""
RIDGE, NOISY_RIDGE = 0.5, 30
"""The second is for pixels, steps and words, whose many minor directions are mostly noise."""
NOISE_LEVELS = (0.8, 1.6, 2.4)


class Reconstructed(NamedTuple):
    """Rows [n, width], with what the run's autoencoders make of them."""

    complete: Any
    """The row, with each missing cell as the autoencoder fills it."""
    residual: Any
    observed: Any
    member_errors: Any
    """[n, members] for an ensemble, standardised, and else [n, 0]."""
    surprise: Any
    """Each cell's, in nats, if there is a masked autoencoder, and else [n, 0]."""

    def take(self, rows: Any) -> "Reconstructed":
        """Those of NumPy rows that an index or a mask selects."""
        return Reconstructed(*(part[rows] for part in self))

    def shared(self, size: Any, causes: Any) -> Any:
        """Shares out each row's `size` [n] among its cells, in proportion to `causes`."""
        causes = ops.where(self.observed, causes + 1e-12, 0)
        return ops.divide_no_nan(size, ops.sum(causes, axis=1))[:, None] * causes

    def length(self, offsets: Any) -> Any:
        """Shares out the length of each of `offsets` [n, width]."""
        squares = ops.where(self.observed, ops.square(offsets), 0)
        return self.shared(ops.sqrt(ops.sum(squares, axis=1)), squares)


def range_scales(x: np.ndarray, blocks: Sequence[Block]) -> np.ndarray:
    """Factors [width] that give all numbers of `x` a range of 4, so that no long tail outweighs the
    rest. They double a category, so that a value which training never saw stands out."""
    scales = np.repeat([1.0 + block.is_category for block in blocks], [b.width for b in blocks])
    numbers = blocks[0].width if blocks[0].is_numbers else 0
    # Only a constant column has a range under 2, since the others have a spread of 1.
    scales[:numbers] = 4 / np.ptp(x[:, :numbers], axis=0).clip(2)
    return scales.astype(np.float32)


class NetworkErrors(BuiltLayer):
    """The autoencoder's error, and the masked one's evidence that some cell of the row is wrong."""

    def call(self, rows: Reconstructed) -> dict[str, Any]:
        error = rows.length(rows.residual)
        if members := rows.member_errors.shape[1]:
            # RandNet's score (Chen et al. 2017), bent to be positive and to grow as a length does.
            middle = ops.sort(rows.member_errors, axis=1)[:, (members - 1) // 2 : members // 2 + 1]
            error = rows.shared(ops.sqrt(ops.softplus(ops.mean(middle, axis=1))), error)
        if not rows.surprise.shape[1]:
            return {"error": error}
        count = ops.maximum(ops.sum(ops.cast(rows.surprise > 0, "float32"), axis=1), 1)
        total = ops.logsumexp(ops.where(rows.surprise > 0, rows.surprise, -1e4), axis=1)
        evidence = ops.relu(total - ops.log(count))
        return {"error": error, "cell": rows.shared(evidence, ops.square(rows.surprise))}


class Distances(BuiltLayer):
    """How far a row is from the nearest cluster centre, and from what a denoiser makes of it.

    `scales` multiply the columns. The denoiser and small clusters are for a thorough score.
    """

    def __init__(
        self, rows: Reconstructed, scales: Any, blocks: Sequence[Block], options: ModelOptions
    ) -> None:
        super().__init__()
        x, thorough = rows.complete * scales, GOALS[options.goal].scores_thoroughly
        self.scales, self.denoiser = self.add_constant(scales), None
        self.by_radius = any(block.is_image for block in blocks)
        clusters = DETECTOR_CLUSTERS if thorough else (MAX_CLUSTERS, MIN_CLUSTER_SIZE)
        self.centres = Centres(x, *clusters, RIDGE if is_table(blocks) else NOISY_RIDGE)
        if thorough:
            centre, offset, _ = in_batches(self.centres, x, rows.observed)
            self.denoiser = Denoiser(centre + offset, options.seed)

    def call(self, rows: Reconstructed) -> dict[str, Any]:
        centre, offset, radius = self.centres(rows.complete * self.scales, rows.observed)
        # Some clusters of pictures are far tighter than others, as 1s are than 8s.
        signals = {"centre": rows.length(offset / radius if self.by_radius else offset)}
        if self.denoiser is not None:
            residuals = (self.denoiser.residual(centre + offset, level) for level in NOISE_LEVELS)
            signals["denoiser"] = sum(map(rows.length, residuals))
        return signals


class KnownAnomalies(BuiltLayer):
    """A logistic regression that tells the known `anomalies` from the rows of `training`.

    Some of those rows may be anomalies too. That lowers all the odds, and keeps their order (Elkan
    and Noto 2008). `log_odds` has each one's.
    """

    def __init__(self, training: np.ndarray, anomalies: np.ndarray, scales: np.ndarray) -> None:
        from sklearn.linear_model import LogisticRegression

        super().__init__()
        x = (np.concatenate([training, anomalies]) - (mean := training.mean(axis=0))) * scales
        # The penalty is strong, as there are few anomalies to learn from.
        regression = LogisticRegression(C=0.03, class_weight="balanced", max_iter=500)
        regression.fit(x, np.arange(len(x)) >= len(training))
        self.mean, self.slopes = map(self.add_constant, (mean, regression.coef_[0] * scales))
        self.intercept = float(np.ravel(regression.intercept_)[0])
        self.log_odds = regression.decision_function(x[: len(training)])

    def call(self, rows: Reconstructed) -> dict[str, Any]:
        parts = (rows.complete - self.mean) * self.slopes
        log_odds = ops.sum(parts, axis=1) + self.intercept
        return {"labels": rows.shared(ops.softplus(log_odds), ops.relu(parts))}


class BaselineDistance(BuiltLayer):
    """One of the gate's baselines, for a model that falls back to it."""

    def __init__(self, distance: LinearDistance) -> None:
        super().__init__()
        self.mean, self.whitening = self.add_constant(distance.pca.mean), Whitening(distance)

    def call(self, rows: Reconstructed) -> dict[str, Any]:
        offsets = ops.where(rows.observed, rows.complete - self.mean, 0)
        return {"baseline": rows.length(self.whitening(offsets))}


def fitter(
    training: Reconstructed,
    blocks: Sequence[Block],
    flags: np.ndarray,
    options: ModelOptions,
    anomalies: Reconstructed | None,
    baseline: LinearDistance | None,
) -> Callable[[np.ndarray], list[BuiltLayer]]:
    """A function that fits all the layers on the rows of a mask, but for those that seem wrong."""
    if baseline:
        return lambda _: [BaselineDistance(baseline)]
    x, scales = training.complete, range_scales(training.complete, blocks)
    fixed: list[BuiltLayer] = [NetworkErrors()]
    is_normal = np.ones(len(x), bool)
    if anomalies:
        fixed.append(known := KnownAnomalies(x, anomalies.complete, scales))
        is_normal = options.clean | (known.log_odds <= np.quantile(known.log_odds, 1 - MAX_UNKNOWN))
    elif GOALS[options.goal].scores_thoroughly and not options.clean:
        is_normal = ~outlier_mask(x * scales, flags)

    def fit(chosen: np.ndarray) -> list[BuiltLayer]:
        if any(block.is_id for block in blocks):  # Only the network knows what the ids mean.
            return fixed
        normal = training.take(chosen & is_normal if (chosen & is_normal).any() else chosen)
        return [*fixed, Distances(normal, scales, blocks, options)]

    return fit
