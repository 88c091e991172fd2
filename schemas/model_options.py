"""The settings that say which autoencoder to build and how to train it."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from .base import Names, Schema

Goal = Literal["encode", "hash", "detect", "denoise", "generate", "visualize"]


class ModelOptions(Schema):
    goal: Goal = "encode"
    """Sets the defaults and the gate's measure."""
    model: Names = ()
    """Presets. Without any, they are chosen from the data and the goal."""
    code_size: PositiveInt | None = None
    """Numbers in a code. Chosen from the data when left out."""
    bits: Annotated[int, Field(ge=1, le=256)] | None = None
    """Bits in a hash. Chosen from the data when left out."""
    clean: bool = False
    """The training data holds no anomalies."""
    false_alarm_rate: Annotated[float, Field(gt=0, lt=1)] = 0.01
    """The share of normal rows that `is_anomaly` flags."""
    epochs: PositiveInt | None = None
    """Passes over the training rows. Training stops by itself when left out."""
    time_budget: PositiveFloat | None = None
    """The most seconds to train for."""
    seed: NonNegativeInt = 0
    """Fixes the weights, the noise and the threshold. It never moves the split."""
