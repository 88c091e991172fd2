"""One autoencoder that folds each next piece of a sequence into the code (Socher et al. 2011)."""

import math
from collections.abc import Sequence

from keras import ops

from ...schemas.blocks import Block
from ...schemas.errors import InputError
from ...schemas.slots.recipe import Recipe
from ...schemas.slots.settings import BodySettings, PenaltySettings
from ..backends import Tensor
from ..baselines.folded import FoldedPca, piece_steps
from ..bodies.base import Body
from ..bodies.inner import inner_stack
from ..core.sequences import SequenceBlock
from ..core.start import Start
from ..core.step import Step
from ..core.tensors import squares, statistic
from ..penalties import Penalty

REACH = 3.0
"""The most that the network adds to a unit, in spreads. As the linear path never lengthens a code,
no count of folds can then make it overflow."""


class Recursive(Body):
    """A fixed linear fold, which is PCA's, and a network that corrects it.

    The plain form trains each fold to give back its own two inputs. The unfolding form trains the
    last code to give back all the pieces.
    """

    starts_fitted = True
    takes_any_length = True

    def __init__(
        self, blocks: Sequence[Block], settings: BodySettings, code_size: int, outputs: int
    ) -> None:
        super().__init__(blocks, settings, code_size, outputs)
        sequence = SequenceBlock.among(blocks)
        if sequence is None or len(blocks) > 1:
            raise InputError(
                "recursive is for sequences, and this data holds something else. Leave it out, or "
                "say how to read the data as sequences with --sequence, --window or --kind."
            )
        self.sequence, self.size, self.is_unfolding = sequence, code_size, settings.unfolding
        self.piece_steps = piece_steps(sequence.steps)
        self.piece_cells = self.piece_steps * sequence.channels
        self.places = range(0, sequence.steps, self.piece_steps)
        inputs = code_size + self.piece_cells
        self.network = inner_stack(inputs, settings, code_size, code_size)
        self.linear = statistic(self, "linear", (inputs, code_size))
        self.spreads = statistic(self, "spreads", (inputs,), start=1)

    def penalties(self, recipe: Recipe) -> dict[str, Penalty]:
        return {} if self.is_unfolding else {"earlier_codes": EarlierCodes(self, recipe)}

    def start(self, start: Start) -> None:
        shape = (-1, self.sequence.steps, self.sequence.channels)
        pca = FoldedPca.fit(start.sample.x.reshape(shape), self.size)
        self.linear.assign(pca.matrix)
        self.spreads.assign(ops.pad(pca.spreads, [(0, self.piece_cells)], constant_values=1))
        self.network.silence()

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
        for place in reversed(self.places):
            code, piece = self.unfold(code, ops.less(place, length))
            pieces.insert(0, piece)
        return self._row(ops.stack(pieces, axis=1))

    def rebuild_in_training(self, code: Tensor, x: Tensor, length: Tensor | None) -> Tensor:
        if self.is_unfolding:
            return self.decode(code, length)
        return self._row(self.each_fold(x, length)[1][..., self.size :])

    def each_fold(self, x: Tensor, length: Tensor | None) -> tuple[Tensor, Tensor]:
        """[rows, pieces, size + cells of a piece]: each fold's inputs, and what it gives back.

        No gradient reaches the inputs, or the folds would learn to leave the code empty.
        """
        earlier = ops.stack(self._codes(x, length)[:-1], axis=1)
        inputs = ops.stop_gradient(ops.concatenate([earlier, self._pieces(x)], axis=2))
        rebuilt = self._children(self._parent(ops.reshape(inputs, (-1, inputs.shape[2]))))
        return inputs, ops.reshape(rebuilt, (-1, *inputs.shape[1:]))

    def work(self) -> int:
        return len(self.places) * (self.network.work() + 2 * math.prod(self.linear.shape))

    def _parent(self, children: Tensor) -> Tensor:
        change = _bounded(self.network.encode(children / self.spreads, None))
        return ops.matmul(children, self.linear) + change * self.spreads[: self.size]

    def _children(self, parent: Tensor) -> Tensor:
        change = _bounded(self.network.decode(parent / self.spreads[: self.size], None))
        return ops.matmul(parent, ops.transpose(self.linear)) + change * self.spreads

    def _codes(self, x: Tensor, length: Tensor | None) -> list[Tensor]:
        """Before the first piece, and after each."""
        codes = [ops.tile(ops.zeros_like(x[:, :1]), (1, self.size))]
        pieces = ops.unstack(self._pieces(x), len(self.places), axis=1)
        for place, piece in zip(self.places, pieces, strict=True):
            codes.append(self.fold(codes[-1], piece, ops.less(place, length)))
        return codes

    def _pieces(self, x: Tensor) -> Tensor:
        padded = ops.pad(x, [(0, 0), (0, -x.shape[1] % self.piece_cells)])
        return ops.reshape(padded, (-1, len(self.places), self.piece_cells))

    def _row(self, pieces: Tensor) -> Tensor:
        return ops.reshape(pieces, (-1, len(self.places) * self.piece_cells))[:, self.sequence.span]


class EarlierCodes(Penalty):
    """The squared error of the earlier code that each fold gives back, summed over the folds."""

    asks_for_a_property = False
    rowwise = True

    def __init__(self, body: Recursive, recipe: Recipe) -> None:
        super().__init__(PenaltySettings(weight=1), recipe)
        self.each_fold, self.sequence, self.size = body.each_fold, body.sequence, body.size
        self.places = list(body.places)

    def value(self, step: Step) -> Tensor:
        length = self.sequence.lengths(step.batch.x)
        inputs, rebuilt = self.each_fold(step.target, length)
        is_real = ops.cast(ops.less(ops.array(self.places, "int32"), length[:, None]), "float32")
        return ops.mean(ops.sum(is_real * squares((inputs - rebuilt)[..., : self.size]), axis=1))


def _bounded(x: Tensor) -> Tensor:
    return REACH * ops.tanh(x / REACH)
