"""Greedy pretraining, one layer at a time, each on the clean codes of the layers below."""

from collections.abc import Iterator

from keras import ops

from ...schemas.slots.registry import CORRUPTIONS
from ..autoencoder import Autoencoder
from ..backends import Tensor
from ..bodies.base import Stage
from ..bodies.dense import Dense
from ..core.noise import Noise
from ..core.step import Batch
from ..core.tensors import squared_norm


class Layerwise:
    """The objective that trains one layer."""

    graphs = ()

    def __init__(self, model: Autoencoder, stage: Stage) -> None:
        self.model, self.stage, self.layer = model, stage, stage.layer
        self.term_names = ["pretraining"]
        self.steps = model.steps
        self.trainable_variables = self.layer.trainable_variables
        self.variables = model.variables

    def inputs(self, x: Tensor) -> tuple[Tensor, Noise]:
        """Takes rows [rows, width] to the layer's inputs, and this step's noise."""
        clean = ops.stop_gradient(self.stage.inputs(ops.where(ops.isfinite(x), x, 0.0)))
        return clean, Noise.of_step(self.model.seed, self.steps, x)

    def unroll(self) -> None:
        """Readies the trained layer for its place in the whole network."""


class Shallow(Layerwise):
    """A shallow autoencoder that corrupts its own input (Bengio et al. 2007)."""

    def __init__(self, model: Autoencoder, stage: Stage) -> None:
        super().__init__(model, stage)
        self.corruption = model.corruption
        if not stage.is_first:
            width = ops.size(stage.inputs(ops.zeros((1, model.width))))
            settings = model.recipe.corruption
            self.corruption = CORRUPTIONS[settings.kind](settings, int(width))
            self.variables = [*model.variables, *self.corruption.variables]

    def terms(self, batch: Batch) -> Tensor:
        clean, noise = self.inputs(batch.x)
        if self.stage.is_first:
            noisy = self.inputs(self.corruption.corrupt(batch.x, noise))[0]
        else:
            noisy = ops.reshape(self.corruption.corrupt(_flat(clean), noise), ops.shape(clean))
        hidden = self.layer.encode(noisy)
        if isinstance(self.layer, Dense):
            hidden = hidden[:, : self.layer.units]
        return ops.mean(squared_norm(_flat(self.layer.decode(hidden) - clean)))[None]


class Boltzmann(Layerwise):
    """A restricted Boltzmann machine, trained by one step of contrastive divergence.

    As in Hinton and Salakhutdinov (2006), the code's units are Gaussian, and so are visible units
    that are numbers. The gradient of the free energies' difference is the learning rule.
    """

    def terms(self, batch: Batch) -> Tensor:
        real, noise = self.inputs(batch.x)
        logits, width = self._logits(real), self.layer.units
        if self.stage.is_last:
            hidden = logits + noise.normal(width)
        else:
            hidden = ops.cast(noise.uniform(width) < ops.sigmoid(logits), "float32")
        fantasy = ops.matmul(hidden, self.layer.transposed()) + self.layer.decoder_bias
        fantasy = ops.stop_gradient(fantasy if self._has_gaussian_inputs else ops.sigmoid(fantasy))
        return ops.mean(self.free_energy(real) - self.free_energy(fantasy))[None]

    def free_energy(self, visible: Tensor) -> Tensor:
        """Takes the visible units [rows, inputs] to [rows]."""
        logits, bias = self._logits(visible), self.layer.decoder_bias
        per_unit = ops.square(logits) / 2 if self.stage.is_last else ops.softplus(logits)
        hidden = ops.sum(per_unit, axis=-1)
        if self._has_gaussian_inputs:
            return squared_norm(visible - bias) / 2 - hidden
        return -ops.sum(visible * bias, axis=-1) - hidden

    def unroll(self) -> None:
        layer, is_logits = self.layer, self.model.recipe.loss.kind == "cross_entropy"
        if layer.decoder_kernel is None:
            return
        layer.decoder_kernel.assign(layer.transposed())
        if self.stage.is_first and not (self._has_gaussian_inputs or is_logits):
            # The outputs are to be values and not logits: linearise the sigmoid at the bias.
            mean = ops.sigmoid(layer.decoder_bias)
            layer.decoder_kernel.assign(layer.decoder_kernel * mean * (1 - mean))
            layer.decoder_bias.assign(mean)

    def _logits(self, visible: Tensor) -> Tensor:
        logits = ops.matmul(visible, self.layer.encoder_matrix()) + self.layer.encoder_bias
        return logits[:, : self.layer.units]

    @property
    def _has_gaussian_inputs(self) -> bool:
        return self.stage.is_first and not self.model.reconstruction_loss.is_bounded.all()


def layers_to_pretrain(model: Autoencoder) -> Iterator[Shallow | Boltzmann]:
    """Yields the objective of each layer in turn, if the recipe asks for such pretraining."""
    if model.recipe.pretraining in ("stacked", "rbm"):
        objective = Boltzmann if model.recipe.pretraining == "rbm" else Shallow
        for stage in model.body.stages(lambda x: model.sequence and model.sequence.lengths(x)):
            yield objective(model, stage)


def _flat(x: Tensor) -> Tensor:
    return ops.reshape(x, (ops.shape(x)[0], -1))
