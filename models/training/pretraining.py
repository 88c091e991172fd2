"""Greedy pretraining, one layer at a time, each on the clean codes of the layers below."""

from collections.abc import Callable, Iterator
from functools import partial

from keras import ops

from ...schemas.errors import InputError
from ..autoencoder import Autoencoder
from ..backends import Tensor
from ..bodies import Stage
from ..bodies.dense import Dense
from ..bodies.stack import Stack
from ..core.noise import Noise
from ..core.step import Batch
from ..core.tensors import squares
from ..corruptions import CORRUPTIONS

Inputs = Callable[[Tensor], Tensor]


class Layerwise:
    """The objective of one stage. `below` takes rows to its inputs."""

    graphs = ()

    def __init__(self, model: Autoencoder, stage: Stage, below: Inputs, is_first: bool) -> None:
        self.model, self.stage, self.below, self.is_first = model, stage, below, is_first
        self.term_names = ["pretraining"]
        self.steps = model.steps
        self.trainable_variables = stage.trainable_variables
        self.variables = model.variables

    def inputs(self, x: Tensor) -> tuple[Tensor, Noise]:
        clean = ops.stop_gradient(self.below(ops.where(ops.isfinite(x), x, 0.0)))
        return clean, Noise.of_step(self.model.seed, self.steps, x)

    def unroll(self) -> None:
        """Readies the trained stage for its place in the whole."""


class Shallow(Layerwise):
    """A shallow autoencoder that corrupts its own input (Bengio et al. 2007)."""

    def __init__(self, model: Autoencoder, stage: Stage, below: Inputs, is_first: bool) -> None:
        super().__init__(model, stage, below, is_first)
        self.corruption = model.corruption
        if not is_first:
            width = ops.size(below(ops.zeros((1, model.width))))
            settings = model.recipe.corruption
            self.corruption = CORRUPTIONS[settings.kind](settings, int(width))
            self.variables = [*model.variables, *self.corruption.variables]

    def terms(self, batch: Batch) -> Tensor:
        clean, noise = self.inputs(batch.x)
        if self.is_first:
            noisy = self.inputs(self.corruption.corrupt(batch.x, noise))[0]
        else:
            noisy = ops.reshape(self.corruption.corrupt(_flat(clean), noise), ops.shape(clean))
        above = self.stage.up(noisy)
        if isinstance(self.stage, Dense):
            above = above[:, : self.stage.above]
        return ops.mean(squares(_flat(self.stage.down(above) - clean)))[None]


class Boltzmann(Layerwise):
    """A restricted Boltzmann machine, trained by one step of contrastive divergence.

    As in Hinton and Salakhutdinov (2006), the code's units are Gaussian, and so are visible units
    that are numbers. The gradient of the free energies' difference is the learning rule.
    """

    stage: Dense

    def terms(self, batch: Batch) -> Tensor:
        real, noise = self.inputs(batch.x)
        drive, width = self._drive(real), self.stage.above
        if self._is_top:
            hidden = drive + noise.normal(width)
        else:
            hidden = ops.cast(noise.uniform(width) < ops.sigmoid(drive), "float32")
        made = ops.matmul(hidden, self.stage.transposed()) + self.stage.down_bias
        made = ops.stop_gradient(made if self._sees_numbers else ops.sigmoid(made))
        return ops.mean(self.free_energy(real) - self.free_energy(made))[None]

    def free_energy(self, visible: Tensor) -> Tensor:
        drive, bias = self._drive(visible), self.stage.down_bias
        hidden = squares(drive) / 2 if self._is_top else ops.sum(ops.softplus(drive), axis=-1)
        if self._sees_numbers:
            return squares(visible - bias) / 2 - hidden
        return -ops.sum(visible * bias, axis=-1) - hidden

    def unroll(self) -> None:
        stage = self.stage
        down, bias = stage.transposed(), stage.down_bias
        if (
            self.is_first
            and not self._sees_numbers
            and self.model.recipe.loss.kind != "cross_entropy"
        ):
            # The outputs are to be values and not logits: take the sigmoid's slope at the bias.
            mean = ops.sigmoid(bias)
            if stage.down_kernel is not None:
                down = down * mean * (1 - mean)
                bias.assign(mean)
        if stage.down_kernel is not None:
            stage.down_kernel.assign(down)

    def _drive(self, visible: Tensor) -> Tensor:
        drive = ops.matmul(visible, self.stage.up_matrix()) + self.stage.up_bias
        return drive[:, : self.stage.above]

    @property
    def _is_top(self) -> bool:
        return self.stage is self.model.body.trunk[-1]

    @property
    def _sees_numbers(self) -> bool:
        return self.is_first and not self.model.likeness.shares.all()


def layers_to_pretrain(model: Autoencoder) -> Iterator[Shallow | Boltzmann]:
    body, method = model.body, model.recipe.pretraining
    if method not in ("stacked", "rbm"):
        return
    if not isinstance(body, Stack):
        raise InputError(f"The body {model.recipe.body.kind} has no layers to pretrain one by one.")
    objective = Boltzmann if method == "rbm" else Shallow
    for place, branch in enumerate(body.branches):
        below = partial(lambda place, x: body.by_branch(x)[place], place)
        for number, stage in enumerate(branch.stages()):
            yield objective(model, stage, below, number == 0)
            below = _then(below, stage)

    def stems(x: Tensor) -> Tensor:
        return body.stems(x, model.sequence and model.sequence.lengths(x))

    below = stems
    for number, stage in enumerate(body.trunk):
        yield objective(model, stage, below, number == 0)
        below = _then(below, stage)


def _then(below: Inputs, stage: Stage) -> Inputs:
    return lambda x: stage.up(below(x))


def _flat(x: Tensor) -> Tensor:
    return ops.reshape(x, (ops.shape(x)[0], -1))
