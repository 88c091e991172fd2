"""The one autoencoder, whose five slots make every variant."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import keras
import numpy as np
from keras import ops

from ..schemas.blocks import Block
from ..schemas.slots.recipe import Recipe
from .backends import Tensor
from .bodies import BODIES
from .codes import CODES
from .core.modes import in_mode
from .core.noise import Noise
from .core.sequences import SequenceBlock
from .core.shortcut import Shortcut
from .core.start import Start
from .core.step import Batch, Graph, Step
from .core.tensors import squares, statistic
from .corruptions import CORRUPTIONS
from .losses import LOSSES
from .penalties import PENALTIES
from .penalties.pairs import distances
from .penalties.prediction import Prediction
from .refinement import refined
from .sampling import SAMPLERS, anchors_for

ANCHORS = 1024
FADE_IN = 0.02
"""The share of training over which the body joins PCA's path."""


@keras.saving.register_keras_serializable("diabolo")
class Autoencoder(keras.Model):
    """Takes and gives rows laid out as `schemas.blocks` says: [rows, width], NaN for missing.

    `build_for` makes one that suits some rows. `train` trains it, and so does Keras's `fit`.
    """

    def __init__(
        self, blocks: Sequence[Block], recipe: Recipe, code_size: int, seed: int = 0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.blocks, self.recipe, self.seed = tuple(blocks), recipe, seed
        self.width = sum(block.width for block in blocks)
        self.sequence = SequenceBlock.among(blocks)

        self.code = CODES[recipe.code.kind](recipe, code_size)
        self.body = BODIES[recipe.body.kind](blocks, recipe.body, code_size, self.code.outputs)
        self.corruption = CORRUPTIONS[recipe.corruption.kind](recipe.corruption, self.width)
        # Keras keeps the name `loss` for itself.
        self.likeness = LOSSES[recipe.loss.kind or "squared"](recipe.loss, blocks)
        self.penalties = {
            **self.body.penalties(recipe),
            **self.code.penalties(recipe),
            **{name: PENALTIES[name](given, recipe) for name, given in recipe.penalties.items()},
        }
        if self.sequence and self.can_predict:
            self.penalties["prediction"] = Prediction(recipe, self.sequence)
        for penalty in self.penalties.values():
            penalty.fit_to(self.width)

        self.shortcut = Shortcut(self.width, code_size) if recipe.pretraining == "pca" else None
        self.steps = statistic(self, "steps")
        self.planned_steps = statistic(self, "planned_steps", start=1000)
        anchors = ANCHORS if recipe.sampling not in (None, "prior") else 0
        self.anchors = statistic(self, "anchors", (anchors, code_size))
        self.member_means = statistic(self, "member_means", (self.body.members,))
        self.member_spreads = statistic(self, "member_spreads", (self.body.members,), start=1)
        self.refining_steps = recipe.code.refine
        self.built = True

    @property
    def is_binary(self) -> bool:
        return self.recipe.code.kind == "binary"

    @property
    def can_sample(self) -> bool:
        return self.recipe.sampling is not None

    @property
    def can_predict(self) -> bool:
        return self.recipe.body.future > 0

    @property
    def takes_any_length(self) -> bool:
        """Its body can fold sequences that are longer than a row."""
        return self.body.takes_any_length

    @property
    def starts_fitted(self) -> bool:
        """Before any training it equals the gate's rival."""
        return self.shortcut is not None or self.body.starts_fitted

    def encode(self, x: Tensor) -> Tensor:
        code = self._pooled(self._code_of(self._for_each_member(x)))
        if not self.refining_steps:
            return code
        x = ops.convert_to_tensor(x)
        return refined(code, x, partial(self.decode, length=self._lengths(x)), self.refining_steps)

    def decode(self, code: Tensor, length: Tensor | None = None) -> Tensor:
        """Expected values, never NaN. A sequence has all its steps unless `length` is given."""
        return self.likeness.expected(self.outputs_of(code, length))

    def reconstruct(self, x: Tensor) -> Tensor:
        """It is `decode` of `encode`, unless the body's decoder looks at a part of the row."""
        code, x = self._for_each_member(self.encode(x)), self._for_each_member(x)
        return self.likeness.expected(self._pooled(self._rebuilt(self.body.rebuild, code, x)))

    def sample(self, seeds: Tensor) -> Tensor:
        """One new row for each int64 seed, whatever the others are."""
        if self.recipe.sampling is None:
            raise ValueError("This model has no way to draw samples. See `can_sample`.")
        noise = Noise.of_seeds(seeds)
        return self.body.draw(self.decode(SAMPLERS[self.recipe.sampling](self, noise)), noise)

    def future(self, x: Tensor) -> Tensor:
        """[rows, body.future, channels]: the steps that follow each sequence."""
        if not (self.sequence and self.can_predict):
            raise ValueError("This model predicts no steps. See `can_predict`.")
        # In training the steps to predict had to fit in the row too, so no more were seen.
        seen = self.sequence.latest(
            ops.convert_to_tensor(x), self.sequence.steps - self.recipe.body.future
        )
        return self.body.future(self.code.standardised(self.encode(seen)))

    def member_errors(self, x: Tensor) -> Tensor:
        """[rows, members]: the squared error of each member of an ensemble, standardised."""
        x = self._for_each_member(x)
        rebuilt = self.likeness.expected(self._rebuilt(self.body.rebuild, self._code_of(x), x))
        errors = squares(ops.where(ops.isfinite(x), rebuilt - x, 0.0))
        by_member = ops.reshape(errors, (self.body.members, ops.shape(x)[0] // self.body.members))
        return (ops.transpose(by_member) - self.member_means) / self.member_spreads

    def outputs_of(self, code: Tensor, length: Tensor | None = None) -> Tensor:
        """The decoder's outputs, before the loss slot says what they mean."""
        if self.sequence is None:
            length = None
        elif length is None:
            length = self.sequence.steps * ops.ones_like(code[:, 0], "int32")
        else:
            length = ops.cast(length, "int32")
        length = None if length is None else self._for_each_member(length)
        return self._pooled(self._outputs(self._for_each_member(code), length))

    # Training

    @property
    def term_names(self) -> list[str]:
        return ["reconstruction", *self.penalties]

    @property
    def graphs(self) -> list[Graph]:
        """The kinds of partner that the penalties ask for."""
        wanted = {penalty.graph for penalty in self.penalties.values()}
        return sorted(Graph(*graph) for graph in wanted if graph is not None)

    def terms(self, batch: Batch, training: bool = True) -> Tensor:
        """The weighted terms of the objective, as `term_names` names them."""
        step = self.step(batch, training=training)
        penalties = [p.weight * in_mode(p.value, training)(step) for p in self.penalties.values()]
        return ops.stack([ops.mean(self.likeness.per_row(step)), *penalties])

    def step(self, batch: Batch, seeds: Tensor | None = None, training: bool = False) -> Step:
        """Corrupts, encodes and decodes. Given seeds, it draws by them and does not corrupt.

        `training` is the mode of the body's layers on this one pass. A penalty's further passes are
        as in serving, so that its rows stay out of a layer's statistics.
        """
        x, labels = self._for_each_member(batch.x), self._for_each_member(batch.labels)
        partners = {graph: self._for_each_member(rows) for graph, rows in batch.partners.items()}
        noise = Noise.of_step(self.seed, self.steps, x) if seeds is None else Noise.of_seeds(seeds)
        given = self.corruption.corrupt(x, noise) if seeds is None else x
        raw = self._raw(given, in_mode(self.body.encode_in_training, training))
        drawn, observed = self.code.draw(raw, noise), ops.isfinite(x)
        outputs = self._rebuilt(in_mode(self.body.rebuild_in_training, training), drawn, given)
        serving = partial(in_mode, training=False)
        return Step(
            batch=Batch(x, labels, partners),
            target=ops.where(observed, x, 0.0),
            observed=ops.cast(observed, "float32"),
            raw=raw,
            code=self.code.settle(raw),
            drawn=drawn,
            outputs=outputs,
            reconstruction=self.likeness.expected(outputs),
            noise=noise,
            progress=self.steps / self.planned_steps,
            matrices=[v.value for v in self.body.trainable_variables if v.name.endswith("kernel")],
            encode=serving(self._code_of),
            raw_of=serving(lambda rows: self._raw(rows, self.body.encode)),
            decode=serving(lambda h: self.likeness.expected(self._outputs(h, self._lengths(x)))),
            future=serving(self.future),
        )

    def start(self, start: Start) -> None:
        """Sets all that depends on the data, but for the penalties' weights."""
        directions = self.code.start(start)
        self.body.start(start)
        self.corruption.start(start)
        self.likeness.start(start)
        if self.shortcut is not None:
            self.shortcut.start(start, directions)
            self.body.silence()

    def calibrate(self, x: np.ndarray) -> None:
        """After training: takes from some rows what `sample` and `member_errors` need."""
        if self.anchors.shape[0]:
            self.anchors.assign(anchors_for(x[: 2 * ANCHORS], self.encode, ANCHORS))
            misses = np.asarray(self.reconstruct(x[:ANCHORS])) - x[:ANCHORS]
            self.likeness.residual_spread.assign(np.sqrt(np.nanmean(np.square(misses))))
        if self.body.members > 1:
            errors = self.member_errors(x) * self.member_spreads + self.member_means
            self.member_means.assign(ops.mean(errors, axis=0))
            self.member_spreads.assign(ops.std(errors, axis=0) + 1e-12)

    # What Keras's `fit`, `predict` and `save` call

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
        """`y` may hold class numbers. Anything else is passed over, so `fit(x, x)` works too."""
        if sample_weight is not None:
            raise ValueError("An Autoencoder takes no sample weights.")
        if training:
            self.steps.assign_add(1)
        has_labels = y is not None and len(y.shape) == 1
        return ops.sum(self.terms(self.batch_of(x, y if has_labels else None), training))

    def batch_of(self, x: Tensor, labels: Tensor | None = None) -> Batch:
        """Rows on their own, where each one's partner can only be its nearest among them."""
        x = ops.cast(x, "float32")
        labels = -ops.ones_like(x[:, 0], "int32") if labels is None else ops.cast(labels, "int32")
        partners = {}
        for graph in self.graphs:
            apart = distances(ops.where(ops.isfinite(x), x, 0.0))
            unfit = ops.logical_or(apart == 0, graph.by_label & (labels[:, None] != labels))
            partners[graph] = ops.take(x, ops.argmin(ops.where(unfit, np.inf, apart), 1), axis=0)
        return Batch(x, labels, partners)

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
        return cls(blocks, recipe, config["code_size"], config["seed"])

    # The paths through the body. An ensemble's rows are here once for each member.

    def _raw(self, x: Tensor, encode: Callable[[Tensor, Tensor | None], Tensor]) -> Tensor:
        x, length = self._seen(x), self._lengths(x)
        if self.shortcut is None:
            return encode(x, length)
        linear = self.shortcut.encode(x)
        if spare := self.code.outputs - self.code.size:
            linear = ops.pad(linear, [(0, 0), (0, spare)])
        return linear + self._fade_in() * encode(x, length)

    def _code_of(self, x: Tensor) -> Tensor:
        return self.code.settle(self._raw(x, self.body.encode))

    def _outputs(self, code: Tensor, length: Tensor | None) -> Tensor:
        code = self.code.standardised(code)
        return self._beside_pca(code, self.body.decode(code, length))

    def _rebuilt(self, rebuild: Callable[..., Tensor], code: Tensor, x: Tensor) -> Tensor:
        code = self.code.standardised(code)
        return self._beside_pca(code, rebuild(code, self._seen(x), self._lengths(x)))

    def _seen(self, x: Tensor) -> Tensor:
        """The rows as the body takes them."""
        scaled = x if self.shortcut is None else self.shortcut.standardised(x)
        return ops.where(ops.isfinite(x), scaled, 0.0)

    def _beside_pca(self, code: Tensor, outputs: Tensor) -> Tensor:
        if self.shortcut is None:
            return outputs
        return self.shortcut.decode(code, self._fade_in() * outputs)

    def _fade_in(self) -> Tensor:
        return ops.minimum(self.steps / (FADE_IN * self.planned_steps), 1)

    def _lengths(self, x: Tensor) -> Tensor | None:
        return None if self.sequence is None else self.sequence.lengths(x)

    def _for_each_member(self, x: Tensor) -> Tensor:
        x = ops.convert_to_tensor(x)
        return x if self.body.members == 1 else ops.concatenate([x] * self.body.members)

    def _pooled(self, x: Tensor) -> Tensor:
        members = self.body.members
        if members == 1:
            return x
        return ops.mean(ops.reshape(x, (members, ops.shape(x)[0] // members, x.shape[-1])), axis=0)
