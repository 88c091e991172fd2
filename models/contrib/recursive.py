"""One autoencoder that folds each next piece of a sequence into the code (Socher et al. 2011)."""

import math

from keras import ops

from .. import api
from ..api import Penalty, Recipe, Tensor
from .folded_pca import FoldedPca, folded_pca, piece_steps

MAX_CORRECTION = 3.0
"""The most that the network adds to a unit, in standard deviations. As the linear path never
lengthens a code, no count of folds can then make it overflow."""


class Recursive(api.Body):
    """A fixed linear fold, which is PCA's, and a network that corrects it.

    The plain form trains each fold to give back its own two inputs. The unfolding form trains the
    last code to give back all the pieces.
    """

    baseline = api.BodyBaseline("folded PCA", folded_pca)
    starts_fitted = True
    takes_any_length = True

    def setup(self) -> None:
        sequence = api.SequenceBlock.among(self.blocks)
        if sequence is None or len(self.blocks) > 1:
            raise api.InputError(
                "recursive is for sequences, and this data holds something else. Leave it out, or "
                "say how to read the data as sequences with --sequence, --window or --kind."
            )
        self.sequence, self.size = sequence, self.code_size
        self.piece_steps = piece_steps(sequence.steps)
        self.piece_cells = self.piece_steps * sequence.channels
        self.offsets = range(0, sequence.steps, self.piece_steps)
        inputs = self.size + self.piece_cells
        self.network = api.Stack.dense(inputs, self.settings, self.size, self.size)
        self.linear = self.add_statistic("linear", (inputs, self.size))
        self.scales = self.add_statistic("scales", (inputs,), value=1)

    def penalties(self, recipe: Recipe) -> dict[str, Penalty]:
        return {} if self.settings.unfolding else {"earlier_codes": EarlierCodes(self, recipe)}

    def adapt(self, stats: api.DataStats) -> None:
        shape = (-1, self.sequence.steps, self.sequence.channels)
        pca = FoldedPca.fit(stats.sample.x.reshape(shape), self.size)
        self.linear.assign(pca.matrix)
        self.scales.assign(ops.pad(pca.rms, [(0, self.piece_cells)], constant_values=1))
        self.network.zero_init()

    def fold(self, code: Tensor, piece: Tensor, is_real: Tensor) -> Tensor:
        """The code with one more piece in it, in the rows that have such a piece."""
        folded = self._parent(ops.concatenate([code, piece], axis=1))
        return ops.where(is_real[:, None], folded, code)

    def unfold(self, code: Tensor, is_real: Tensor) -> tuple[Tensor, Tensor]:
        """The code before its last piece was folded in, and that piece."""
        earlier, piece = ops.split(self._children(code), [self.size], axis=1)
        return ops.where(is_real[:, None], earlier, code), piece

    def encode(self, x: Tensor, length: Tensor | None) -> Tensor:
        return self._codes(x, length)[-1]

    def decode(self, code: Tensor, length: Tensor | None) -> Tensor:
        pieces = []
        for offset in reversed(self.offsets):
            code, piece = self.unfold(code, ops.less(offset, length))
            pieces.insert(0, piece)
        return self._row(ops.stack(pieces, axis=1))

    def reconstruct_in_training(self, code: Tensor, x: Tensor, length: Tensor | None) -> Tensor:
        if self.settings.unfolding:
            return self.decode(code, length)
        return self._row(self.each_fold(x, length)[1][..., self.size :])

    def each_fold(self, x: Tensor, length: Tensor | None) -> tuple[Tensor, Tensor]:
        """[rows, pieces, size + cells of a piece]: each fold's inputs, and what it gives back.

        No gradient reaches the inputs, or the folds would learn to leave the code empty.
        """
        earlier = ops.stack(self._codes(x, length)[:-1], axis=1)
        inputs = ops.stop_gradient(ops.concatenate([earlier, self._pieces(x)], axis=2))
        outputs = self._children(self._parent(ops.reshape(inputs, (-1, inputs.shape[2]))))
        return inputs, ops.reshape(outputs, (-1, *inputs.shape[1:]))

    def multiplications(self) -> int:
        return len(self.offsets) * (
            self.network.multiplications() + 2 * math.prod(self.linear.shape)
        )

    def _parent(self, children: Tensor) -> Tensor:
        change = _bounded(self.network.encode(children / self.scales, None))
        return ops.matmul(children, self.linear) + change * self.scales[: self.size]

    def _children(self, parent: Tensor) -> Tensor:
        change = _bounded(self.network.decode(parent / self.scales[: self.size], None))
        return ops.matmul(parent, ops.transpose(self.linear)) + change * self.scales

    def _codes(self, x: Tensor, length: Tensor | None) -> list[Tensor]:
        """Before the first piece, and after each."""
        codes = [ops.tile(ops.zeros_like(x[:, :1]), (1, self.size))]
        pieces = ops.unstack(self._pieces(x), len(self.offsets), axis=1)
        for offset, piece in zip(self.offsets, pieces, strict=True):
            codes.append(self.fold(codes[-1], piece, ops.less(offset, length)))
        return codes

    def _pieces(self, x: Tensor) -> Tensor:
        padded = ops.pad(x, [(0, 0), (0, -x.shape[1] % self.piece_cells)])
        return ops.reshape(padded, (-1, len(self.offsets), self.piece_cells))

    def _row(self, pieces: Tensor) -> Tensor:
        return ops.reshape(pieces, (-1, len(self.offsets) * self.piece_cells))[
            :, self.sequence.span
        ]


class EarlierCodes(Penalty):
    """The squared error of the earlier code that each fold gives back, summed over the folds."""

    asks_for_a_property = False
    rowwise = True

    def __init__(self, body: Recursive, recipe: Recipe) -> None:
        super().__init__(api.PenaltySettings(weight=1), recipe)
        self.each_fold, self.sequence, self.size = body.each_fold, body.sequence, body.size
        self.offsets = list(body.offsets)

    def value(self, step: api.Step) -> Tensor:
        length = self.sequence.lengths(step.batch.x)
        inputs, outputs = self.each_fold(step.target, length)
        is_real = ops.cast(ops.less(ops.array(self.offsets, "int32"), length[:, None]), "float32")
        return ops.mean(
            ops.sum(is_real * api.squared_norm((inputs - outputs)[..., : self.size]), axis=1)
        )


def _bounded(x: Tensor) -> Tensor:
    return MAX_CORRECTION * ops.tanh(x / MAX_CORRECTION)
