"""The settings of an autoencoder's five slots. None means "chosen from the data"."""

from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

from ..base import Names, Schema, _listed

Share = Annotated[float, Field(gt=0, lt=1)]
Sizes = Annotated[
    tuple[Annotated[int, Field(ge=1, le=65_536)], ...],
    BeforeValidator(_listed),
    Field(max_length=32),
]

ACTIVATION_RANGES = {"sigmoid": (0, 1), "tanh": (-1, 1), "relu": (0, 1), "selu": (-1.7581, 1)}
"""From rest to fully on. Those without a top count as fully on at 1."""

BODY_KINDS = ("stack", "randnet", "projected", "tree", "gated", "recursive", "dual", "pixel")


class Settings(Schema):
    model_config = ConfigDict(allow_inf_nan=False)


class BodySettings(Settings):
    kind: str = "stack"
    """One of `BODY_KINDS`, or a body that a plugin registers."""
    image: Literal["dense", "conv"] | None = None
    """What reads and writes images."""
    sequence: Literal["dense", "lstm"] | None = None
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
    unfolding: bool = False
    """A recursive body learns to rebuild all pieces from the last code."""
    future: NonNegativeInt = 0
    """How many further steps of a sequence to predict."""
    members: Annotated[int, Field(ge=2, le=256)] = 8
    """The size of a `randnet` ensemble."""
    density: Share = 0.6
    """The share of connections that each of its members keeps."""

    @property
    def branches(self) -> dict[str, str]:
        """By the kind of block, what reads it in place of dense layers."""
        named = {"image": self.image, "sequence": self.sequence}
        return {kind: name for kind, name in named.items() if name and name != "dense"}


class CodeSettings(Settings):
    kind: Literal["plain", "binary", "variational", "adversarial", "symmetric"] = "plain"
    activation: str = "linear"
    """Of a plain code."""
    keep: Share | None = None
    """Winner-take-all: the share of a plain code's units that each row keeps."""
    refine: Annotated[int, Field(ge=0, le=1000)] = 0
    """Steps of descent on each row's own error that improve its code. Each costs a pass."""
    weight: NonNegativeFloat | None = None
    """Of the code's own term: the KL divergence, the adversaries, or the balance of bits."""
    warm_up: Annotated[float, Field(ge=0, le=0.5)] = 0.1
    """The share of training over which the KL term's weight rises from zero."""
    prior: Literal["gaussian", "mixture", "uniform"] = "gaussian"
    """Of an adversarial code. A variational one takes `gaussian` or `mixture`."""
    components: Annotated[int, Field(ge=2, le=1000)] = 10
    """Of a mixture prior."""
    by_label: bool = False
    """Each row's label chooses its component of the mixture."""

    @property
    def has_posterior(self) -> bool:
        """The encoder gives a Gaussian over codes, and the loss must be a likelihood."""
        return self.kind in ("variational", "symmetric")


class CorruptionSettings(Settings):
    kind: Literal["none", "auto", "gaussian", "masking", "salt_and_pepper"] = "none"
    """`auto` is masking for text, and Gaussian for all else."""
    level: PositiveFloat = 0.3
    """The Gaussian's standard deviation, or the share of cells that the others change."""


class LossSettings(Settings):
    kind: Literal["squared", "gaussian", "cross_entropy", "correntropy", "hinge"] | None = None
    project: bool = True
    """Move outputs to the nearest that can occur: pixels in 0 to 1, categories that sum to 1."""
    width: PositiveFloat | None = None
    """Of correntropy's kernel."""
    margin: PositiveFloat | None = None
    """The hinge's border between positive and negative rows, as a norm of the residual."""
    gap: Annotated[float, Field(ge=0, le=1)] = 0.5
    """How far from that border the hinge wants each side, as a share of the margin."""


class PenaltySettings(Settings):
    weight: NonNegativeFloat | None = None
    """When left out, it is set so that the penalty starts at a fixed share of PCA's error."""


class SparsitySettings(PenaltySettings):
    form: Literal["mean", "per_example", "l1"] = "mean"
    target: Share = 0.1
    """The mean activation to reach, from 0 (rest) to 1 (fully on)."""
    relative: bool = True
    """L1 measures each unit against its own spread, so that shrinking the code gains nothing."""


class ContractionSettings(PenaltySettings):
    directions: PositiveInt = 1
    """Random directions for each row. With as many as the code has numbers it is exact."""
    curvature: NonNegativeFloat = 0
    """The weight of the Jacobian's change between nearby inputs, beside the Jacobian itself."""
    radius: PositiveFloat = 0.1
    """How near those inputs are."""
    relative: bool = True
    """Measure each unit against its own spread, so that shrinking the code gains nothing."""


class StressSettings(PenaltySettings):
    sammon: bool = False
    """Divide each pair's term by its input distance, which favours near pairs."""


class RelationsSettings(PenaltySettings):
    threshold: float | None = None
    """Inner products below it count as zero. When left out, all count."""


class LaplacianSettings(PenaltySettings):
    graph: Literal["neighbours", "labels"] = "neighbours"


class NeighboursSettings(PenaltySettings):
    temperature: PositiveFloat = 0.5
    walk: Annotated[int, Field(ge=1, le=256)] | None = None
    """Steps along the nearest-neighbour graph from a row to its partner."""


class PluginSettings(PenaltySettings):
    """A plugin's penalty takes any further settings."""

    model_config = ConfigDict(extra="allow")


PENALTY_SETTINGS: dict[str, type[PenaltySettings]] = {
    "weight_decay": PenaltySettings,
    "sparsity": SparsitySettings,
    "contraction": ContractionSettings,
    "stress": StressSettings,
    "relations": RelationsSettings,
    "laplacian": LaplacianSettings,
    "neighbours": NeighboursSettings,
}


def penalty_settings(name: str, given: Any) -> PenaltySettings:
    return PENALTY_SETTINGS.get(name, PluginSettings).model_validate(given)
