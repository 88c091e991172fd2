"""The settings of an autoencoder's five slots. None means "chosen from the data"."""

from collections.abc import Iterable, Iterator
from typing import Annotated, ClassVar, Literal

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SerializeAsAny,
)

from ..base import Names, Schema, split_names

Pretraining = Literal["pca", "stacked", "rbm", "none"]
Share = Annotated[float, Field(gt=0, lt=1)]
Sizes = Annotated[
    tuple[Annotated[int, Field(ge=1, le=65_536)], ...],
    BeforeValidator(split_names),
    Field(max_length=32),
]

ACTIVATION_RANGES = {"sigmoid": (0, 1), "tanh": (-1, 1), "relu": (0, 1), "selu": (-1.7581, 1)}
"""A unit's values at rest and fully on. An unbounded one counts as fully on at 1."""


class Settings(Schema):
    """The settings of one member of a slot. Fields are the user's; class variables are traits."""

    model_config = ConfigDict(allow_inf_nan=False)

    def conflicts(self, slots: "Slots") -> Iterable[str]:
        """Yields a message, with the reason and a remedy, for each clash with the other slots."""
        return ()


class BodySettings(Settings):
    """What all bodies share. A body subclasses it to add settings, traits and conflicts."""

    kind: str = "stack"
    """A built-in body, or one that a plugin registers."""
    image: Literal["dense", "conv"] | None = None
    """What reads and writes images."""
    sequence: Literal["dense", "lstm", "conv"] | None = None
    """What reads and writes sequences."""
    hidden: Sizes | None = None
    """The dense layers from the input to the code. The decoder mirrors them."""
    depth: Annotated[int, Field(ge=0, le=32)] | None = None
    """How many such layers to choose when `hidden` is left out. A tree's levels of gates."""
    activation: Names = Field(default=("silu",), min_length=1)
    """One for all hidden layers, one for each, or the encoder's followed by the decoder's."""
    tied: bool = False
    """Each decoder matrix is the transpose of its encoder matrix."""
    filters: Sizes | None = None
    """The channels of each convolution."""
    blocks: Annotated[int, Field(ge=1, le=16)] = 1
    """The residual blocks at each level of convolutions."""
    neck: PositiveInt | None = None
    """The channels that they hand to the dense layers. When `filters` is set, all by default."""
    units: PositiveInt | None = None
    """The size of an LSTM's state, or the count of a gated body's filters."""
    future: NonNegativeInt = 0
    """How many further steps of a sequence to predict."""

    purpose: ClassVar[str] = ""
    """What a subclass's own settings are for, to tell someone who gives them to another body."""
    also_reads: ClassVar[tuple[str, ...]] = ()
    """Settings above to which it gives a meaning of its own, so that they are never unused."""
    measure: ClassVar[str] = "squared_error"
    """The gate's measure, unless the goal or another slot names one."""
    chooses_branches: ClassVar[bool] = False
    """Images may get convolutions, and sequences an LSTM, without their being named."""
    reads_whole_row: ClassVar[bool] = False
    """It has no place for convolutions or an LSTM, so they are refused."""
    has_dense_layers: ClassVar[bool] = True
    """It reads `hidden`, `activation` and `tied`."""
    max_default_width: ClassVar[int] = 512
    """The widest hidden layer that is chosen from the data."""
    initialises_itself: ClassVar[bool] = False
    """It takes no pretraining, not even PCA's."""
    can_refine: ClassVar[bool] = False
    """It allows `code.refine`."""
    needs_noise_to_detect: ClassVar[bool] = True
    """Without noise it could learn to copy an anomaly, so the goal detect adds some."""

    @classmethod
    def is_default_for(cls, slots: "Slots") -> bool:
        """Whether a built-in body replaces the usual one, where the user has named none."""
        return False

    @property
    def layer_count(self) -> int | None:
        """The count of hidden dense layers, if it is known yet."""
        return self.depth if self.hidden is None else len(self.hidden)

    @property
    def branches(self) -> dict[str, str]:
        """By the kind of block, what reads it in place of dense layers."""
        named = {"image": self.image, "sequence": self.sequence}
        return {kind: name for kind, name in named.items() if name and name != "dense"}


class CodeSettings(Settings):
    """What all codes share."""

    kind: str = "plain"
    activation: str = "linear"
    """The activation of a plain code."""
    keep: Share | None = None
    """Winner-take-all: the share of a plain code's units that each row keeps."""
    refine: Annotated[int, Field(ge=0, le=1000)] = 0
    """Steps of descent on each row's own error that improve its code. Each costs a pass."""
    weight: NonNegativeFloat | None = None
    """The weight of the code's own term: KL divergence, adversarial loss or balance of bits."""
    warm_up: Annotated[float, Field(ge=0, le=0.5)] = 0.1
    """The share of training over which the KL term's weight rises from zero."""
    prior: Literal["gaussian", "mixture", "uniform"] = "gaussian"
    """The prior of an adversarial code. A variational one takes `gaussian` or `mixture`."""
    components: Annotated[int, Field(ge=2, le=1000)] = 10
    """The size of a mixture prior."""
    by_label: bool = False
    """Each row's label chooses its component of the mixture."""

    has_posterior: ClassVar[bool] = False
    """The encoder gives a Gaussian over codes, and the loss must be a likelihood."""
    has_prior: ClassVar[bool] = False
    """The model samples new rows by decoding draws from the code's prior."""
    measure: ClassVar[str | None] = None
    """The gate's measure, for a code that gives up squared error on purpose."""


class AdversarialSettings(CodeSettings):
    """A code that a discriminator holds to its prior."""

    has_prior = True


class VariationalSettings(CodeSettings):
    """A code with a Gaussian posterior."""

    has_prior = True
    has_posterior = True


class SymmetricSettings(VariationalSettings):
    """A variational code that gives up squared error for better samples."""

    measure = "sample_distance"


class CorruptionSettings(Settings):
    """What all corruptions share."""

    kind: str = "none"
    """`auto` is masking for text, and Gaussian for all else."""
    level: PositiveFloat = 0.3
    """The Gaussian's standard deviation, or the share of cells that the others change."""

    @property
    def measure(self) -> str:
        """The gate's measure. It has no plugin's noise, and uses Gaussian noise in its place."""
        return "gaussian_denoising"


class CellNoiseSettings(CorruptionSettings):
    """Noise that replaces a share of the cells."""

    @property
    def measure(self) -> str:
        return f"{self.kind}_denoising"

    def conflicts(self, slots: "Slots") -> Iterator[str]:
        if self.level >= 1:
            yield f"corruption.level is a share of the cells for {self.kind}: set it below 1."


class LossSettings(Settings):
    """What all reconstruction losses share."""

    kind: str | None = None
    project: bool = True
    """Move outputs to the nearest that can occur: pixels in 0 to 1, categories that sum to 1."""
    width: PositiveFloat | None = None
    """The standard deviation of correntropy's kernel."""
    margin: PositiveFloat | None = None
    """The hinge's border between positive and negative rows, as a norm of the residual."""
    gap: Annotated[float, Field(ge=0, le=1)] = 0.5
    """How far from that border the hinge wants each side, as a share of the margin."""


class PenaltySettings(Settings):
    """What all penalties share."""

    weight: NonNegativeFloat | None = None
    """When left out, it is set so that the penalty starts at a fixed share of PCA's error."""


class SparsitySettings(PenaltySettings):
    """Keeps most units of the code at rest."""

    form: Literal["mean", "per_example", "l1"] = "mean"
    target: Share = 0.1
    """The mean activation to reach, from 0 (rest) to 1 (fully on)."""
    relative: bool = True
    """L1 measures each unit against its own variance, so that shrinking the code gains nothing."""


class ContractionSettings(PenaltySettings):
    """Shrinks the encoder's Jacobian."""

    directions: PositiveInt = 1
    """Random directions for each row. With as many as the code has numbers it is exact."""
    curvature: NonNegativeFloat = 0
    """The weight of the Jacobian's change between nearby inputs, beside the Jacobian itself."""
    radius: PositiveFloat = 0.1
    """How near those inputs are."""
    relative: bool = True
    """Measure each unit against its own variance, so that shrinking the code gains nothing."""


class StressSettings(PenaltySettings):
    """Keeps the distances between rows."""

    sammon: bool = False
    """Divide each pair's term by its input distance, which favours near pairs."""


class RelationsSettings(PenaltySettings):
    """Keeps the inner products of rows."""

    threshold: float | None = None
    """Inner products below it count as zero. When left out, all count."""


class LaplacianSettings(PenaltySettings):
    """Draws together the codes of a graph's neighbours."""

    graph: Literal["neighbours", "labels"] = "neighbours"


class NeighboursSettings(PenaltySettings):
    """The contrastive term of a hash."""

    temperature: PositiveFloat = 0.5
    walk: Annotated[int, Field(ge=1, le=256)] | None = None
    """Steps along the nearest-neighbour graph from a row to its partner."""


class NcaSettings(PenaltySettings):
    """Keeps each row's nearest neighbour nearest among the codes."""

    temperature: PositiveFloat = 0.5
    """In standard deviations of the similarity between two unrelated codes."""
    softness: Annotated[float, Field(ge=0, le=1)] = 0
    """Over 0, other near rows share the target. Their weight falls by a factor of e for each such
    share of the mean distance."""


class PluginSettings(PenaltySettings):
    """Takes any further settings, for a plugin's penalty that declares none."""

    model_config = ConfigDict(extra="allow")


class Slots(Schema):
    """The settings of all five slots together, and how the model is initialised."""

    body: SerializeAsAny[BodySettings]
    code: SerializeAsAny[CodeSettings]
    corruption: SerializeAsAny[CorruptionSettings]
    loss: SerializeAsAny[LossSettings]
    penalties: dict[str, SerializeAsAny[PenaltySettings]]
    pretraining: Pretraining | None = None

    @property
    def is_sparse(self) -> bool:
        """Whether each row is to use only a few of the code's units."""
        return "sparsity" in self.penalties or self.code.keep is not None

    @property
    def is_corrupted(self) -> bool:
        """Whether training adds noise to the input."""
        return self.corruption.kind != "none"

    @property
    def has_linear_code(self) -> bool:
        """Whether the code is plain and dense, with no activation."""
        return self.code.kind == "plain" and self.code.activation == "linear" and not self.is_sparse
