"""The base class of the goals."""

from collections.abc import Sequence
from typing import Any

from ..blocks import Block
from ..results.encoders import PictureView
from ..results.units import VectorRule
from ..slots.recipe import Recipe


class Goal:
    """All that depends on what a model is for. A subclass overrides only what differs.

    Settings are checked before Keras loads, so a goal holds no code that needs it. It gives the
    names under which `models` and the Reporter keep its measure, scorer and panel.
    """

    preset: str | None = None
    """The preset that is added to those which the user names, if `needs_preset` says so."""
    code_size: int | None = None
    """The default size of the code. With None, it is chosen from the data."""
    sizes_are_bits: bool = False
    """The goal is the hash, so a size that is compared counts its bits, whatever the code."""
    takes_any_noise: bool = False
    """The default model trains on noise, and is still the default when the user sets that noise."""

    conv_budget: float = 1
    """Multiplies the default training budget of a convolutional model."""
    max_steps: int = 30_000
    """The most steps that training takes by default."""
    cells_budget: float = 1
    """Multiplies that of the masked autoencoder, which only a wide table uses up."""
    augments_images: bool = False
    """A long run shifts its images at random. That blurs what a model takes for usual."""
    validates_by_likelihood: bool = False
    """A variational model's checkpoint is chosen by its bound, which is steadier than samples."""

    scores_thoroughly: bool = False
    """The anomaly score gets a denoiser and many small clusters, which take seconds to fit."""
    follows_time: bool = False
    """The rows are points of series, and the model gets a forecaster and a profile of each."""
    reports_neighbours: bool = False
    """The verdict says how many of each row's true neighbours a search finds."""
    panel: str | None = None
    """The key of the report's panel for this goal, in `components/evaluator/report_panels.py`."""
    command: tuple[str, ...] = ("encode", "DATA")
    """The command that the summary suggests next. `DATA` stands for the run's data."""
    writes_images: bool = False
    """Given images, that command's results are images too."""

    def preset_for(self, recipe: Recipe) -> str | None:
        """The goal's preset, where that depends on what the user has asked for."""
        return self.preset

    def needs_preset(self, recipe: Recipe) -> bool:
        """Whether `preset` is to be added to the slots that the user has filled."""
        return True

    def check(self, recipe: Recipe) -> None:
        """Raises an `InputError` if a model with these slots cannot serve the goal."""

    def check_rows(self, blocks: Sequence[Block]) -> None:
        """Raises an `InputError` if the goal means nothing for rows of this layout."""

    def models_cells(self, recipe: Recipe) -> bool:
        """Whether a table also gets a masked autoencoder, to predict each cell from the rest."""
        return False

    def effort(self, recipe: Recipe, blocks: Sequence[Block]) -> float:
        """Multiplies the default steps of the autoencoder's training."""
        return 1

    def code_defaults(self, recipe: Recipe, code_size: int) -> dict[str, Any]:
        """Settings of the code slot that hold unless the user gives others."""
        return {}

    def picture_view(self, recipe: Recipe, has_backbone: bool) -> PictureView:
        """What the model goes by where a row is one large picture, unless `--pictures` says."""
        return "whole"

    def vector_rule(self, recipe: Recipe) -> VectorRule:
        """Which numbers are scaled as one vector, unless `--metric` says. By default, none."""
        return ""

    def measure(self, recipe: Recipe) -> str | None:
        """The key in `models.measures.MEASURES` of the gate's measure, which names its baseline.

        With None, the model's slots choose it, and it is squared error against PCA by default.
        """
        return None
