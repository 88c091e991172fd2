"""The settings that say which autoencoder to build and how to train it."""

from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveInt,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from .base import Flag, Names, Schema
from .dataset import Dataset
from .devices import Device, Precision
from .errors import InputError
from .goals import DEFAULT_GOAL, GOALS, checked_goal
from .results.encoders import PictureView
from .results.units import Metric, VectorRule
from .slots.combinations import check_conflicts
from .slots.recipe import Match, Recipe
from .slots.registry import CODES, PENALTIES, SLOTS
from .slots.settings import Pretraining
from .slots.unused_settings import SHARED_BY_MODELS, UnusedSetting, unused_settings
from .spans import settling_time

MAX_BITS = 1024

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]

Slot = Annotated[
    dict[str, Any], BeforeValidator(lambda given: {"kind": given} if type(given) is str else given)
]
"""Settings from `slots`. A bare word is the slot's `kind`."""


def _expand_penalty(given: Any) -> Any:
    """A penalty may be given as just its weight, or as true or false."""
    if given is None or isinstance(given, dict):
        return given or {}
    try:
        value = TypeAdapter(float | bool).validate_python(given)
    except ValidationError:
        raise InputError(
            f"A penalty takes a weight, true, false or settings, not {given!r}."
        ) from None
    return {} if value is True else False if value is False else {"weight": value}


PenaltyOption = Annotated[dict[str, Any] | Literal[False], BeforeValidator(_expand_penalty)]


class ModelOptions(Schema):
    """The model's settings as the user gave them. Validation refuses any that conflict."""

    goal: Annotated[str, AfterValidator(checked_goal)] = DEFAULT_GOAL
    """Sets the defaults and the gate's measure."""
    model: Names = ()
    """Presets. Without any, they are chosen from the data and the goal."""
    code_size: PositiveInt | None = None
    """Numbers in a code. Chosen from the data when left out."""
    bits: Annotated[int, Field(ge=1, le=MAX_BITS)] | None = None
    """Bits in a hash. Chosen from the data when left out."""
    match: Match | None = None
    """What a hash keeps together: each row's nearest rows, by default, or whole clusters."""
    metric: Metric | None = None
    """Treat a row's numbers as one vector, under this metric. It is cosine for unit vectors."""
    backbone: Annotated[str | None, Flag("NAME")] = None
    """A pretrained encoder for images or text: a Hugging Face name, or a folder."""
    pictures: Annotated[PictureView | None, Flag("VIEW")] = None
    """Go by each picture as a whole, by its worst patches, or by a fingerprint that survives edits.
    Chosen from the goal when left out."""
    resolution: Annotated[int, Field(ge=32, le=512)] | None = None
    """Patches are scored with a picture scaled to the area of a square of this side. By default
    256."""
    clean: bool = False
    """The training data holds no anomalies."""
    false_alarm_rate: Annotated[float, Field(gt=0, lt=1)] = 0.01
    """The share of normal rows that `is_anomaly` flags."""
    false_events: Annotated[float, Field(ge=1e-4, le=1000)] | None = None
    """For a monitor, the events that 10,000 normal points may raise. By default 1."""
    settle: Annotated[str | None, Flag("SPAN")] = None
    """How long a new level lasts before a monitor takes it as normal: a span such as 6h, or a
    count of points. By default 60 points, and at least an hour."""

    body: Slot = Field(default={})
    """The networks of the encoder and decoder. Each slot's settings win over the presets'."""
    code: Slot = Field(default={})
    """What kind of numbers lie between them."""
    corruption: Slot = Field(default={})
    """The noise that training adds to the input."""
    loss: Slot = Field(default={})
    """What a reconstruction costs."""
    penalties: dict[str, PenaltyOption] = Field(default={})
    """Further terms by name: each one's settings, its weight, or false to switch it off."""
    plugins: Names = ()
    """Modules or .py files that register further members of any slot."""

    pretraining: Pretraining | None = None
    """Where training starts. It is PCA wherever the loss allows that."""
    optimizer: str = "adamw"
    """Any that Keras names, or `lbfgs` or `cg`."""
    learning_rate: Positive | None = None
    """The schedule's peak. Chosen from the optimizer and the model when left out."""
    schedule: Literal["decay", "constant"] = "decay"
    """`decay` rises to the learning rate and then falls to zero."""
    batch_size: PositiveInt | None = None
    """Rows in a step. Chosen from the data when left out."""
    epochs: PositiveInt | None = None
    """Passes over the training rows. Training stops by itself when left out."""
    shift: Annotated[int, Field(ge=0, le=1024)] | None = None
    """Training moves images at random by up to this many pixels. By default 1, in a long run."""
    time_budget: Positive | None = None
    """The most seconds to train for."""
    tune: Annotated[int, Field(ge=1, le=1000)] | None = None
    """Try this many configurations on the validation rows, and train the best."""
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    """Fixes the weights, the noise and the threshold. It never moves the split."""
    device: Device = "auto"
    """`auto` takes the TPUs or GPUs if there are any. One that is named and absent is an error."""
    precision: Precision = "auto"
    """`mixed` multiplies in bfloat16, as `auto` does on a device that is made for it."""

    def recipe(self) -> Recipe:
        """The slots, as far as they can be known without the data."""
        named, goal = self._recipe_of(self.model), GOALS[self.goal]
        if (preset := goal.preset_for(named)) and goal.needs_preset(named):
            return self._recipe_of((*self.model, preset))
        return named

    def vector_rule(self, dataset: Dataset) -> VectorRule:
        """Which of the data's numbers are scaled as one vector."""
        if self.metric and not any(f.is_vector or f.is_number for f in dataset.features):
            raise InputError("--metric is for vectors and numbers, and this data has none.")
        # A narrow table has one rule under every goal, so that the goals share its data steps.
        may_hold_vectors = any(f.is_vector or f.position is not None for f in dataset.features)
        return self.metric or (
            GOALS[self.goal].vector_rule(self.recipe()) if may_hold_vectors else ""
        )

    def unused_settings(self, recipe: Recipe, *, is_complete: bool) -> list[UnusedSetting]:
        """`is_complete` says that the data has filled in all that the settings left out."""
        given = {slot: getattr(self, slot) for slot in SLOTS}
        return list(unused_settings(given, recipe, is_complete=is_complete))

    def _recipe_of(self, presets: tuple[str, ...]) -> Recipe:
        slots = *SLOTS, "penalties", "pretraining", "match"
        given = {slot: value for slot in slots if (value := getattr(self, slot))}
        return Recipe.of(tuple(dict.fromkeys(presets)), given)

    @model_validator(mode="after")
    def _check_slots(self, info: ValidationInfo) -> "ModelOptions":
        recipe = self.recipe()
        if not self.plugins:
            _check_built_in(recipe)
        check_conflicts(recipe)
        if recipe.code.kind in CODES.built_in:  # Whether a plugin's can sample is not known yet.
            GOALS[self.goal].check(recipe)
        unused = self.unused_settings(recipe, is_complete=False)
        if unused and info.context != SHARED_BY_MODELS:
            raise InputError(str(unused[0]))
        if recipe.code.kind == "binary" and len({self.bits, self.code_size} - {None}) > 1:
            raise InputError("A binary code is its own hash. Give bits or code_size, not both.")
        if recipe.code.kind == "binary" and (self.code_size or 0) > MAX_BITS:
            raise InputError(f"A binary code has at most {MAX_BITS:,} bits. Lower code_size.")
        if self.match and recipe.code.kind != "binary" and not GOALS[self.goal].sizes_are_bits:
            raise InputError("--match says what a hash keeps together. Add --goal hash.")
        if (self.false_events or self.settle) and not GOALS[self.goal].follows_time:
            raise InputError("--false-events and --settle are a monitor's. Add --goal monitor.")
        settling_time(self.settle, step=1, is_in_seconds=True)
        return self


def _check_built_in(recipe: Recipe) -> None:
    for slot, registry in SLOTS.items():
        if (kind := getattr(recipe, slot).kind) is not None:
            registry.check_built_in(kind)
    for name in recipe.penalties:
        PENALTIES.check_built_in(name)
