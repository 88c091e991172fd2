"""The one autoencoder, whose five slots make every variant."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import keras
import numpy as np
from keras import ops

from ..schemas.blocks import Block
from ..schemas.slots.recipe import Recipe
from ..schemas.slots.registry import BODIES, CODES, CORRUPTIONS, LOSSES, PENALTIES
from . import sampling
from .backends import Tensor
from .code_refinement import refine
from .core.data_stats import DataStats
from .core.linear_shortcut import Shortcut
from .core.noise import Noise
from .core.sequences import SequenceBlock
from .core.step import Batch, Graph, Step
from .core.tensors import BuiltLayer
from .core.training_mode import in_mode
from .penalties.pairs import pairwise_distances
from .penalties.prediction import Prediction

ANCHORS = 1024
"""How many cluster codes a model keeps, for sampling to start from."""
FADE_IN = 0.02
"""The share of training over which the body joins PCA's path."""


@keras.saving.register_keras_serializable("diabolo")
class Autoencoder(keras.Model, BuiltLayer):  # pyright: ignore[reportIncompatibleMethodOverride]
    """Takes and gives rows laid out as `schemas.blocks` says: [rows, width], NaN for missing.

    `build_for` makes one that suits some rows. `train` trains it, and so does Keras's `fit`.

    Args:
        blocks: The layout of a row.
        recipe: The slots' settings, with nothing left for the data to choose.
        code_size: How many numbers or bits a code has.
        seed: Fixes the noise in training.
    """

    def __init__(
        self, blocks: Sequence[Block], recipe: Recipe, code_size: int, seed: int = 0
    ) -> None:
        super().__init__()
        self.blocks, self.recipe, self.seed = tuple(blocks), recipe, seed
        self.width = sum(block.width for block in blocks)
        self.sequence = SequenceBlock.among(blocks)

        self.code = CODES[recipe.code.kind](recipe, code_size)
        self.body = BODIES[recipe.body.kind](blocks, recipe.body, code_size, self.code.outputs)
        self.corruption = CORRUPTIONS[recipe.corruption.kind](recipe.corruption, self.width)
        # Keras keeps the name `loss` for itself.
        self.reconstruction_loss = LOSSES[recipe.loss.kind or "squared"](recipe.loss, blocks)
        self.penalties = {
            **self.body.penalties(recipe),
            **self.code.penalties(recipe),
            **{name: PENALTIES[name](given, recipe) for name, given in recipe.penalties.items()},
        }
        if self.sequence and self.can_predict:
            self.penalties["prediction"] = Prediction(recipe, self.sequence)
        for penalty in self.penalties.values():
            penalty.setup(self.width)

        self.shortcut = Shortcut(self.width, code_size) if recipe.pretraining == "pca" else None
        self.steps = self.add_statistic("steps")
        self.planned_steps = self.add_statistic("planned_steps", value=1000)
        anchors = ANCHORS if recipe.sampling not in (None, "prior") else 0
        self.anchors = self.add_statistic("anchors", (anchors, code_size))
        self.refining_steps = recipe.code.refine
        self.built = True

    @staticmethod
    def create(blocks: Sequence[Block], recipe: Recipe, code_size: int, seed: int) -> "Autoencoder":
        """Constructs this class, or the subclass that the recipe's body asks for."""
        model_class = BODIES[recipe.body.kind].model_class or Autoencoder
        return model_class(blocks, recipe, code_size, seed)

    @property
    def is_binary(self) -> bool:
        """Whether the code is bits."""
        return self.recipe.code.kind == "binary"

    @property
    def can_sample(self) -> bool:
        """Whether `sample` works."""
        return self.recipe.sampling is not None

    @property
    def can_predict(self) -> bool:
        """Whether `future` works."""
        return self.recipe.body.future > 0

    @property
    def decodes_rows(self) -> bool:
        """Whether a code alone decodes to its whole row, so that a search can compare with that."""
        return self.recipe.body.measure == "squared_error"

    @property
    def starts_fitted(self) -> bool:
        """Whether it equals its baseline before any training."""
        return self.shortcut is not None or self.body.starts_fitted

    def encode(self, x: Tensor) -> Tensor:
        """Takes rows [rows, width] to codes [rows, code_size]."""
        x = ops.convert_to_tensor(x)
        code = self._encode(x)
        if not self.refining_steps:
            return code
        return refine(code, x, partial(self.decode, length=self._lengths(x)), self.refining_steps)

    def decode(self, code: Tensor, length: Tensor | None = None) -> Tensor:
        """Takes codes [rows, code_size] to expected values [rows, width], which are never NaN.

        A sequence has all its steps, unless `length` [rows] counts them.
        """
        return self.reconstruction_loss.expected(self.decoder_outputs(code, length))

    def reconstruct(self, x: Tensor) -> Tensor:
        """Returns `decode(encode(x))`, unless the body's decoder looks at a part of the row."""
        x = ops.convert_to_tensor(x)
        outputs = self._reconstruct(self.body.reconstruct, self.encode(x), x)
        return self.reconstruction_loss.expected(outputs)

    def sample(self, seeds: Tensor) -> Tensor:
        """Draws [rows, width]: one new row for each int64 seed, whatever the other seeds are."""
        noise = Noise.of_seeds(seeds)
        match self.recipe.sampling:
            case "prior":
                code = self.code.prior(noise)
            case "gibbs":
                code = sampling.chain(self._gibbs_step, self.anchors, noise)
            case "walk":
                code = sampling.manifold_walk(self.encode, self.decode, self.anchors, noise)
            case "bits":
                code = sampling.random_bits(self.anchors, noise)
            case _:
                raise ValueError("This model has no way to draw samples. See `can_sample`.")
        return self.body.sample(self.decode(code), noise)

    def future(self, x: Tensor) -> Tensor:
        """Predicts [rows, body.future, channels]: the steps that follow each row's sequence."""
        if not (self.sequence and self.can_predict):
            raise ValueError("This model predicts no steps. See `can_predict`.")
        # In training the steps to predict had to fit in the row too, so no more were seen.
        seen_steps = self.sequence.steps - self.recipe.body.future
        seen = self.sequence.latest(ops.convert_to_tensor(x), seen_steps)
        return self.body.future(self.code.standardise(self.encode(seen)))

    def member_errors(self, x: Tensor) -> Tensor:
        """Returns [rows, 0]. An ensemble's subclass gives a column of errors for each member."""
        return x[:, :0]

    def decoder_outputs(self, code: Tensor, length: Tensor | None = None) -> Tensor:
        """Returns [rows, width], before the loss says what they mean. They may be logits."""
        code = ops.convert_to_tensor(code)
        if self.sequence is None:
            return self._decode(code, None)
        if length is None:
            length = self.sequence.steps * ops.ones_like(code[:, 0], "int32")
        return self._decode(code, ops.cast(length, "int32"))

    # Training

    @property
    def term_names(self) -> list[str]:
        """The names of the objective's terms."""
        return ["reconstruction", *self.penalties]

    @property
    def graphs(self) -> list[Graph]:
        """The graphs in which the penalties want a partner for each row."""
        return sorted({Graph(*p.graph) for p in self.penalties.values() if p.graph is not None})

    def terms(self, batch: Batch, training: bool = True) -> Tensor:
        """Returns the weighted terms of the objective, in the order of `term_names`."""
        step = self.step(batch, training=training)
        penalties = [p.weight * in_mode(p.value, training)(step) for p in self.penalties.values()]
        return ops.stack([ops.mean(self.reconstruction_loss.per_row(step)), *penalties])

    def step(self, batch: Batch, seeds: Tensor | None = None, training: bool = False) -> Step:
        """Corrupts, encodes and decodes. Given seeds, it draws by them and does not corrupt.

        `training` is the mode of the body's layers on this one pass. A penalty's further passes are
        as in serving, so that its rows stay out of a layer's statistics.
        """
        batch = keras.tree.map_structure(ops.convert_to_tensor, batch)
        x, expected = batch.x, self.reconstruction_loss.expected
        noise = Noise.of_step(self.seed, self.steps, x) if seeds is None else Noise.of_seeds(seeds)
        inputs = self.corruption.corrupt(x, noise) if seeds is None else x
        raw = self._raw(inputs, in_mode(self.body.encode_in_training, training))
        drawn, observed = self.code.sample(raw, noise), ops.isfinite(x)
        decoder = in_mode(self.body.reconstruct_in_training, training)
        outputs = self._reconstruct(decoder, drawn, inputs)
        serving = partial(in_mode, training=False)
        return Step(
            batch=batch,
            target=ops.where(observed, x, 0.0),
            observed=ops.cast(observed, "float32"),
            raw=raw,
            code=self.code.activate(raw),
            drawn=drawn,
            outputs=outputs,
            reconstruction=expected(outputs),
            noise=noise,
            progress=self.steps / self.planned_steps,
            matrices=[v.value for v in self.body.trainable_variables if v.name.endswith("kernel")],
            encode=serving(self._encode),
            raw_of=serving(lambda rows: self._raw(rows, self.body.encode)),
            decode=serving(lambda code: expected(self._decode(code, self._lengths(x)))),
            future=serving(self.future),
        )

    def adapt(self, stats: DataStats) -> None:
        """Before training: sets all that depends on the data, but for the penalties' weights."""
        directions = self.code.adapt(stats)
        for member in (self.body, self.corruption, self.reconstruction_loss):
            member.adapt(stats)
        self._start_from(stats, directions)

    def calibrate(self, x: np.ndarray) -> None:
        """After training: takes what `sample` needs from some rows [rows, width]."""
        if self.anchors.shape[0]:
            self.anchors.assign(sampling.anchors_for(x[: 2 * ANCHORS], self.encode, ANCHORS))
            residuals = np.asarray(self.reconstruct(x[:ANCHORS])) - x[:ANCHORS]
            self.reconstruction_loss.residual_std.assign(np.sqrt(np.nanmean(np.square(residuals))))

    def batch_of(self, x: Tensor, labels: Tensor | None = None) -> Batch:
        """Makes a batch of rows on their own. Each one's partner is its nearest among them."""
        x = ops.cast(x, "float32")
        labels = -ops.ones_like(x[:, 0], "int32") if labels is None else ops.cast(labels, "int32")
        partners = {}
        for graph in self.graphs:
            distances = pairwise_distances(ops.where(ops.isfinite(x), x, 0.0))
            barred = ops.logical_or(distances == 0, graph.by_label & (labels[:, None] != labels))
            nearest = ops.argmin(ops.where(barred, np.inf, distances), axis=1)
            partners[graph] = ops.take(x, nearest, axis=0)
        return Batch(x, labels, partners)

    # What Keras's `fit`, `predict`, `save` and `load_model` call

    def call(self, x: Tensor) -> Tensor:
        return self.reconstruct(x)

    def compute_loss(
        self,
        x: Tensor = None,
        y: Tensor = None,
        y_pred: Tensor = None,
        sample_weight: Tensor = None,
        training: bool = True,
    ) -> Tensor:
        """`y` may hold class numbers. Anything else is ignored, so `fit(x, x)` works too."""
        if sample_weight is not None:
            raise ValueError("An Autoencoder takes no sample weights.")
        if training:
            self.steps.assign_add(1)
        has_labels = y is not None and len(y.shape) == 1
        return ops.sum(self.terms(self.batch_of(x, y if has_labels else None), training))

    def get_config(self) -> dict[str, Any]:
        return {
            "blocks": [block.model_dump(mode="json") for block in self.blocks],
            "recipe": self.recipe.model_dump(mode="json"),
            "code_size": self.code.size,
            "seed": self.seed,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> "Autoencoder":
        blocks = [Block.model_validate(block) for block in config["blocks"]]
        recipe = Recipe.model_validate(config["recipe"])
        return cls.create(blocks, recipe, config["code_size"], config["seed"])

    def load_own_variables(self, store: Any) -> None:
        """A file of version 0.3 or older ends with two variables that only an ensemble has."""
        count = len(self.weights) - sum(len(layer.weights) for layer in self.layers)
        super().load_own_variables({str(index): store[str(index)] for index in range(count)})

    # The paths through the body, beside PCA's

    def _start_from(self, stats: DataStats, directions: np.ndarray) -> None:
        if self.shortcut is not None:
            self.shortcut.adapt(stats, directions)
            self.body.zero_init()

    def _encode(self, x: Tensor) -> Tensor:
        return self.code.activate(self._raw(x, self.body.encode))

    def _raw(self, x: Tensor, encoder: Callable[[Tensor, Tensor | None], Tensor]) -> Tensor:
        x, length = self._body_inputs(x), self._lengths(x)
        if self.shortcut is None:
            return encoder(x, length)
        linear = self.shortcut.encode(x)
        if extra := self.code.outputs - self.code.size:
            linear = ops.pad(linear, [(0, 0), (0, extra)])
        return linear + self._fade_in() * encoder(x, length)

    def _decode(self, code: Tensor, length: Tensor | None) -> Tensor:
        code = self.code.standardise(code)
        return self._add_shortcut(code, self.body.decode(code, length))

    def _reconstruct(self, decoder: Callable[..., Tensor], code: Tensor, x: Tensor) -> Tensor:
        code = self.code.standardise(code)
        return self._add_shortcut(code, decoder(code, self._body_inputs(x), self._lengths(x)))

    def _gibbs_step(self, code: Tensor, noise: Noise) -> Tensor:
        """Draws from the output distribution, corrupts and encodes (Bengio et al. 2013)."""
        x = self.reconstruction_loss.sample(self.decoder_outputs(code), noise)
        return self.encode(self.corruption.corrupt(x, noise))

    def _body_inputs(self, x: Tensor) -> Tensor:
        scaled = x if self.shortcut is None else self.shortcut.standardise(x)
        return ops.where(ops.isfinite(x), scaled, 0.0)

    def _add_shortcut(self, code: Tensor, outputs: Tensor) -> Tensor:
        if self.shortcut is None:
            return outputs
        return self.shortcut.decode(code, self._fade_in() * outputs)

    def _fade_in(self) -> Tensor:
        return ops.minimum(self.steps / (FADE_IN * self.planned_steps), 1)

    def _lengths(self, x: Tensor) -> Tensor | None:
        return None if self.sequence is None else self.sequence.lengths(x)
