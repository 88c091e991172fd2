"""A network that is shown some of a row's cells, and gives each of the others a distribution."""

import math
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from ...schemas.blocks import Block, cell_blocks
from ..backends import Tensor
from ..baselines import fit_pca
from ..baselines.regression import Regression
from ..core.noise import Noise
from ..core.step import Batch
from ..core.tensors import BuiltLayer
from ..rows import Rows
from .bins import Bins
from .surprise import Surprise

UNITS = 128
BLOCKS = 2
PIECES = 8
"""Of the piecewise linear encoding of a number (Gorishniy et al. 2022)."""
OUTPUT_GAIN = 0.2
"""A logit for each bin can memorise rows, so the last layer learns more slowly than the rest."""
COST_OF_A_BIN = 100
"""Its logit and its share of a softmax take as long as this many multiplications in a matrix."""
SWAPPED = 0.01
"""The share of cells that training replaces with another row's, so that none is trusted wholly."""
MAX_EXCESS = 1.0
"""A number that is this many standard deviations outside its range says nothing of the others."""


class MaskedAutoencoder(BuiltLayer):
    """Models the numbers and categories of a row, and passes over its other columns.

    A cell's logits start as its bins' shares, and the network adds to each. A number's are also
    weighted by a Student's t density, whose centre starts at the regression on the other numbers
    and whose scale the network gives. That tells it that bins have an order.

    Args:
        x: Training rows [rows, width], from which the bins and the regression are found.
        blocks: The layout of a row.
        groups: [width]: the feature of each column. A feature's columns are hidden together.
        seed: Fixes the weights and the noise in training.
    """

    term_names = ("hidden cells",)
    graphs = ()

    def __init__(
        self, x: np.ndarray, blocks: Sequence[Block], groups: np.ndarray, seed: int = 0
    ) -> None:
        super().__init__()
        self.bins = bins = Bins(x, cell_blocks(blocks))
        self.seed, self.other_columns = seed, x.shape[1] - bins.width
        self.feature_of = np.unique(groups[bins.starts], return_inverse=True)[1]
        self.evidence = Surprise(bins)
        numbers = x[:, : bins.numbers]
        self.regression = None
        if bins.numbers:
            self.regression = Regression(fit_pca(Rows.of(numbers), bins.numbers))
        quantiles = _quantiles(np.asarray(bins.clipped(numbers)))
        self.piece_starts = self.add_constant(quantiles[:, :-1])
        self.piece_widths = self.add_constant(np.diff(quantiles).clip(1e-3))
        pieces = np.nan_to_num(np.asarray(self._pieces(numbers)))
        self.piece_means = self.add_constant(pieces.mean(axis=0))
        self.steps = self.add_statistic("steps")

        seeds = map(int, np.random.default_rng(seed).integers(2**31, size=1 + 2 * BLOCKS))

        def kernel(name: str, inputs: int, outputs: int, deviation: float) -> Any:
            start = keras.initializers.RandomNormal(stddev=deviation, seed=next(seeds))
            return self.add_weight((inputs, outputs), start, name=f"{name}_kernel")

        def zeros(name: str, *shape: int) -> Any:
            return self.add_weight(shape, "zeros", name=name)

        inputs = bins.width + bins.numbers * PIECES + bins.cells
        self.stem = kernel("stem", inputs, UNITS, 0.5 / bins.cells**0.5), zeros("stem_bias", UNITS)
        self.residual_blocks = [
            (
                kernel(f"inner_{number}", UNITS, UNITS, UNITS**-0.5),
                zeros(f"bias_{number}", UNITS),
                kernel(f"outer_{number}", UNITS, UNITS, 0.3 * UNITS**-0.5),
            )
            for number in range(BLOCKS)
        ]
        self.output_kernel = zeros("output_kernel", UNITS, int(bins.sizes.sum()) + 2 * bins.cells)
        self.output_bias = zeros("output_bias", bins.cells, bins.size + 2)
        # Each cell's columns of that kernel: its bins, its centre and its scale.
        firsts = (np.cumsum(bins.sizes) - bins.sizes)[:, None]
        logits = firsts + np.minimum(np.arange(bins.size), bins.sizes[:, None] - 1)
        shapes = bins.sizes.sum() + np.arange(2 * bins.cells).reshape(-1, 2)
        self.output_columns = np.hstack([logits, shapes]).astype(np.int32)

    @property
    def can_sample(self) -> bool:
        """Whether it models every column of a row, as `sample` needs."""
        return not self.other_columns

    def impute(self, x: Tensor) -> Tensor:
        """Fills the missing numbers and categories of rows [rows, width] with likely values."""
        own, others = x[:, : self.bins.width], x[:, self.bins.width :]
        filled = self.bins.rows(ops.softmax(self._logits(own)))
        return ops.concatenate([ops.where(ops.isnan(own), filled, own), others], axis=1)

    def sample(self, seeds: Tensor) -> Tensor:
        """Draws a row for each int64 seed: one cell after another, each given those before it."""
        bins, noise = self.bins, Noise.of_seeds(seeds)
        turns = ops.argsort(ops.argsort(noise.uniform(bins.cells), axis=1), axis=1)
        turns, levels = self._by_column(turns), noise.uniform(bins.cells)

        def draw(turn: Tensor, x: Tensor) -> Tensor:
            drawn = bins.rows(ops.softmax(self._logits(x)), levels)
            return ops.where(ops.equal(turns, turn), drawn, x)

        return ops.fori_loop(0, bins.cells, draw, ops.cast(turns, "float32") * np.nan)

    def surprise(self, x: Tensor) -> Tensor:
        """Hides each feature of rows [rows, width] in turn, and gives each cell's `Surprise`.

        The result has the rows' shape. A category's surprise stands in its first column.
        """
        bins, x = self.bins, x[:, : self.bins.width]

        def predict(cell: Tensor) -> Tensor:
            is_hidden = ops.equal(self.feature_of, ops.take(self.feature_of, cell))
            state, guesses = self._trunk(ops.where(ops.take(is_hidden, bins.cell_of), np.nan, x))
            own = ops.take(self.output_kernel, ops.take(self.output_columns, cell, axis=0), axis=1)
            guess = ops.take(guesses, cell, axis=1)[:, None]
            return ops.concatenate([ops.matmul(state, own), guess], axis=1)

        found = ops.swapaxes(ops.map(predict, ops.arange(bins.cells, dtype="int32")), 0, 1)
        log_probabilities = ops.log_softmax(self._as_logits(found[..., :-1], found[..., -1]))
        surprise = self._by_column(self.evidence.of(x, log_probabilities))
        surprise *= np.isin(np.arange(bins.width), bins.starts).astype(np.float32)
        return ops.pad(surprise, [(0, 0), (0, self.other_columns)])

    def terms(self, batch: Batch) -> Tensor:
        """The objective of a training step, as the training loop takes it."""
        noise = Noise.of_step(self.seed, self.steps, batch.x)
        return ops.mean(self.hidden_losses(batch.x, noise, SWAPPED))[None]

    def hidden_losses(self, x: Tensor, noise: Noise, swapped: float = 0) -> Tensor:
        """[rows]: the negative log-likelihood of the cells that `noise` hides, given the others."""
        bins, x = self.bins, x[:, : self.bins.width]
        # Filling needs rows with few cells hidden, and sampling needs those with any number.
        rate, draws = noise.uniform(1) ** 2, noise.uniform(bins.cells)
        # Samples are drawn a column at a time, so a feature is not always hidden whole.
        is_whole = noise.uniform(1) < 0.5
        hidden = ops.where(is_whole, ops.take(draws, self.feature_of, axis=1), draws) < rate
        is_swapped = self._by_column(noise.uniform(bins.cells) < swapped)
        shown = ops.where(is_swapped, ops.roll(x, 1, axis=0), x)
        logits = self._logits(ops.where(self._by_column(hidden), np.nan, shown))
        own = ops.sum(logits * ops.one_hot(bins.of(x), bins.size), axis=2)
        losses = ops.logsumexp(logits, axis=2) - own  # A fifth faster than `log_softmax`.
        return ops.sum(ops.where(hidden & bins.observed(x), losses, 0.0), axis=1)

    def multiplications(self) -> int:
        """About the work of one row's forward pass."""
        weights = sum(math.prod(variable.shape) for variable in self.trainable_variables)
        return weights + COST_OF_A_BIN * self.bins.cells * self.bins.size

    def _logits(self, x: Tensor) -> Tensor:
        """[rows, cells, bins] for rows of numbers and categories. Only a missing cell's count."""
        state, guesses = self._trunk(x)
        outputs = ops.matmul(state, self.output_kernel)
        return self._as_logits(ops.take(outputs, self.output_columns, axis=1), guesses)

    def _trunk(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The output layer's inputs [rows, UNITS], and the regression's guesses [rows, cells]."""
        bins = self.bins
        numbers, categories = x[:, : bins.numbers], x[:, bins.numbers :]
        clipped = bins.clipped(numbers)
        is_shown = ops.abs(numbers - clipped) < MAX_EXCESS
        guesses = ops.where(is_shown, clipped, np.nan)
        if self.regression is not None:
            guesses = self.regression.impute(guesses)
        pieces = ops.where(is_shown[..., None], self._pieces(clipped) - self.piece_means, 0.0)
        is_shown = ops.concatenate([is_shown, bins.observed(x)[:, bins.numbers :]], axis=1)
        inputs = [
            guesses,
            ops.reshape(pieces, (ops.shape(x)[0], bins.numbers * PIECES)),
            ops.where(ops.isnan(categories), 0.0, categories),
            1 - ops.cast(is_shown, "float32"),
        ]
        state = ops.matmul(ops.concatenate(inputs, axis=1), self.stem[0]) + self.stem[1]
        for inner, bias, outer in self.residual_blocks:
            normalised = state * ops.rsqrt(ops.mean(ops.square(state), 1, keepdims=True) + 1e-6)
            state += ops.matmul(ops.silu(ops.matmul(normalised, inner) + bias), outer)
        return OUTPUT_GAIN * state, ops.pad(guesses, [(0, 0), (0, bins.cells - bins.numbers)])

    def _pieces(self, numbers: Tensor) -> Tensor:
        return ops.clip((numbers[..., None] - self.piece_starts) / self.piece_widths, 0, 1)

    def _as_logits(self, outputs: Tensor, guesses: Tensor) -> Tensor:
        """Takes [rows, cells, bins + 2] and [rows, cells] to [rows, cells, bins]."""
        bins, count = self.bins, self.bins.numbers
        outputs += self.output_bias
        centre = outputs[:, :count, -2:-1] + guesses[:, :count, None]
        precision = ops.exp(ops.minimum(outputs[:, :count, -1:], 10.0) - 0.5)
        deviations = (ops.mean(bins.knots, axis=2) - centre) * precision
        density = -4 * ops.log(1 + ops.square(deviations) / 4)  # With 7 degrees of freedom.
        density = ops.pad(density, [(0, 0), (0, bins.cells - count), (0, 0)])
        prior = ops.where(bins.shares > 0, ops.log(bins.shares + 1e-30), -1e4)
        return prior + outputs[..., :-2] + density

    def _by_column(self, by_cell: Tensor) -> Tensor:
        return ops.take(by_cell, self.bins.cell_of, axis=1)


def _quantiles(numbers: np.ndarray) -> np.ndarray:
    """[numbers, PIECES + 1], of the cells that are not missing."""
    ranks = np.outer(np.linspace(0, 1, PIECES + 1), np.sum(~np.isnan(numbers), axis=0) - 1)
    return np.nan_to_num(np.take_along_axis(np.sort(numbers, 0), ranks.astype(int), 0)).T
