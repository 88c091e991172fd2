"""The base classes of the bodies, and of the branches that read an image or a sequence."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from ...schemas.blocks import Block
from ...schemas.errors import InputError
from ...schemas.slots.recipe import Recipe
from ...schemas.slots.settings import BodySettings
from ..backends import Tensor
from ..baselines.body import BodyBaseline
from ..core.data_stats import DataStats
from ..core.noise import Noise
from ..core.tensors import BuiltLayer
from ..penalties.base import Penalty


class TrainingDefaults(NamedTuple):
    """How a body is trained where the settings do not say."""

    batch_size: int
    learning_rate: float
    steps: int | None = None
    """With None, they follow from the count of rows and the budget."""
    xla_break_even: float = 3e10
    """The multiplications in a run from which XLA repays the time that it takes to compile."""
    is_convolutional: bool = False
    """It gets the goal's budget for convolutions, and shifted images in a long run."""


class Stage(NamedTuple):
    """A layer that can be pretrained as a shallow autoencoder."""

    layer: Any
    """It has the methods `encode` and `decode`."""
    inputs: Callable[[Tensor], Tensor]
    """Takes rows [rows, width] to the layer's inputs."""
    is_first: bool
    is_last: bool


class Body(BuiltLayer):
    """The encoder and the decoder. A subclass writes `setup`, `encode` and `decode`.

    It sees centred rows with zero in each missing cell, and gives values in the same units.
    Weight decay applies to the variables whose names end in `kernel`.

    Args:
        blocks: The layout of a row. `self.width` is the count of its cells.
        settings: An instance of `settings_class`.
        code_size: How many numbers the decoder takes.
        outputs: How many the encoder gives: more, for a code with a variance beside each mean.
    """

    settings_class: type[BodySettings] = BodySettings
    """A subclass of `BodySettings` adds the body's own settings and conflicts."""
    model_class: Any = None
    """A subclass of `Autoencoder`, for a body that changes how rows pass through the model."""
    baseline: BodyBaseline | None = None
    """What the gate compares it with, if not PCA."""
    baseline_size: int | None = None
    """The size of the baseline's code, if not the model's."""
    default_code_size: int | None = None
    """For a body about whose needs PCA says nothing."""
    can_copy = True
    """Given a wide enough code, it could hand a row through unchanged."""
    starts_fitted = False
    """`adapt` makes it equal to its baseline, without PCA's linear path."""
    asks_for_a_property = False
    """It is wanted for more than a low error, so its untrained state is never kept."""
    takes_any_length = False
    """It has `fold`, `unfold`, `piece_steps` and `piece_cells` for sequences longer than a row."""
    has_linear_decoder = False
    """`decode` is affine, so a search can work in the subspace that it spans."""
    suits_xla = True
    """False where TensorFlow's own CPU kernels are faster."""

    def __init__(
        self, blocks: Sequence[Block], settings: Any, code_size: int, outputs: int
    ) -> None:
        super().__init__()
        self.blocks, self.settings = blocks, settings
        self.width = sum(block.width for block in blocks)
        self.code_size, self.outputs = code_size, outputs
        self.setup()

    def setup(self) -> None:
        """Creates all layers and weights, or raises an `InputError` if the blocks do not suit."""

    def adapt(self, stats: DataStats) -> None:
        """Sets whatever depends on the data, once, before training."""

    def encode(self, x: Tensor, length: Tensor | None) -> Tensor:
        """Takes [rows, width] to [rows, outputs].

        `length` is int32 [rows], the steps in each row's sequence, or None without a sequence.
        """
        raise NotImplementedError

    def decode(self, code: Tensor, length: Tensor | None) -> Tensor:
        """Takes [rows, code_size] to [rows, width]."""
        raise NotImplementedError

    def reconstruct(self, code: Tensor, x: Tensor, length: Tensor | None) -> Tensor:
        """Replaces `decode` where the decoder also looks at a part of the rows `x`."""
        return self.decode(code, length)

    def encode_in_training(self, x: Tensor, length: Tensor | None) -> Tensor:
        """Replaces `encode` in a training step."""
        return self.encode(x, length)

    def reconstruct_in_training(self, code: Tensor, x: Tensor, length: Tensor | None) -> Tensor:
        """Replaces `reconstruct` in a training step."""
        return self.reconstruct(code, x, length)

    def sample(self, expected: Tensor, noise: Noise) -> Tensor:
        """Draws rows [rows, width], given the rows that their codes decode to."""
        return expected

    def future(self, code: Tensor) -> Tensor:
        """Predicts the steps that follow a sequence: [rows, settings.future, channels]."""
        raise NotImplementedError

    def penalties(self, recipe: Recipe) -> dict[str, Penalty]:
        """Creates the terms of the objective that belong to this body, by name."""
        return {}

    def stages(self, lengths: Callable[[Tensor], Tensor | None]) -> Iterator[Stage]:
        """Yields the layers to pretrain, from the input inwards. `lengths` takes rows."""
        raise InputError(f"The body {self.settings.kind} has no layers to pretrain one by one.")

    def zero_init(self) -> None:
        """Zeroes the last layer of the encoder and of the decoder, for a smooth start from PCA."""

    def training_defaults(self, rows: int) -> TrainingDefaults:
        """Returns the defaults for this many training rows.

        Dense layers need a large batch to keep a CPU busy. Wider ones move their outputs further
        at each step, so they take a lower rate.
        """
        batch_size = 64 if rows < 2000 else 128 if rows < 20_000 else 256
        widest = max([128, *(self.settings.hidden or ())])
        return TrainingDefaults(batch_size, 5e-3 * math.sqrt(128 / widest))

    def multiplications(self) -> int:
        """Counts those that encode and decode one row. The default budget is set by them."""
        return sum(math.prod(variable.shape) for variable in self.trainable_variables)


class Branch(BuiltLayer):
    """The stem that reads one block of a row, and the head that writes it.

    This base class hands the cells straight to the dense layers.
    """

    kind = "dense"
    """Its name in the settings."""
    suits_xla = True

    def __init__(self, block: Block, settings: BodySettings) -> None:
        super().__init__()
        self.block, self.settings = block, settings
        self.features = block.width
        """How many numbers the stem gives, and the head takes."""
        self.setup()

    def setup(self) -> None:
        """Creates its layers, and sets `features`."""

    @classmethod
    def suits(cls, block: Block) -> bool:
        """Whether it is the default for this block, in place of dense layers."""
        return True

    def stem(self, x: Tensor, length: Tensor | None) -> Tensor:
        """Takes [rows, *block.shape] to [rows, features]."""
        return x

    def head(self, features: Tensor, length: Tensor | None) -> Tensor:
        """Takes [rows, features], before any activation, to [rows, *block.shape]."""
        return features

    def layers_to_pretrain(self) -> Sequence[Any]:
        """Returns its layers from the input inwards. The first takes [rows, *block.shape]."""
        return []

    def zero_init(self) -> None:
        """Zeroes the head's last layer, unless it is tied."""

    def multiplications(self) -> int:
        """Counts those that read and write one row."""
        return 0
