"""The plugin interface: all that a member of a slot may use. `diabolo.models` exports each name.

A plugin subclasses `Body`, `Code`, `Corruption`, `Loss` or `Penalty`, and registers the class with
that slot's registry. The architectures in `contrib` use nothing else of the project.
"""

# ruff: noqa: F401, I001

# The registries, and the base classes of the slots' members and of their settings
from ..schemas.slots.registry import BODIES, CODES, CORRUPTIONS, LOSSES, PENALTIES
from ..schemas.slots.settings import BodySettings, CodeSettings, CorruptionSettings
from ..schemas.slots.settings import LossSettings, PenaltySettings, Slots
from .bodies.base import Body, TrainingDefaults
from .codes.base import Code
from .corruptions import Corruption
from .losses.base import Loss
from .penalties.base import Penalty

# What their methods are given, and may raise
from ..schemas.blocks import ID_UNIT, Block, spans
from ..schemas.errors import InputError
from ..schemas.slots.recipe import Recipe
from .backends import Tensor
from .core.noise import Noise
from .core.sequences import SequenceBlock
from .core.data_stats import DataStats
from .core.step import Batch, Graph, Step
from .rows import Rows

# Parts to build on
from .autoencoder import Autoencoder
from .bodies.dense import Dense
from .bodies.stack import Stack
from .codes.discriminator import discriminator_loss, frozen_logits, make_discriminator
from .codes.variational import Variational
from .core.replica import in_precision
from .core.tensors import BuiltLayer, squared_norm, straight_through

# For a body's own baseline, and for setting weights from the data
from .baselines import Pca, fit_pca
from .baselines.body import BodyBaseline, Reconstruct
from .core.clusters import cluster_means
from .measures.distances import filled
