"""What `diabolo evaluate` found."""

from ..base import Schema
from .verdict import Comparison, KeptNeighbours, SquaredError


class Measured(Schema):
    """One measure of the model, beside its baselines."""

    measure: str
    basis: str
    """What it rests on, such as made-up anomalies."""
    rows: int
    """How many of the rows it used."""
    comparisons: tuple[Comparison, ...]
    """Empty if the model gave values that are not finite."""


class Alarms(Schema):
    """How `is_anomaly` fares against the labels."""

    normal: str
    """The label of the normal rows."""
    false_alarm_rate: float
    recall: float
    precision: float
    f1: float

    def __str__(self) -> str:
        return (
            f"{self.recall:.1%} of the anomalies and {self.false_alarm_rate:.1%} of the rows "
            f"labelled {self.normal!r} are flagged; precision {self.precision:.1%}, "
            f"F1 {self.f1:.3f}"
        )


class EvaluationResult(Schema):
    """A pushed model's figures on other data."""

    name: str
    version: int
    goal: str
    rows: int
    squared_error: SquaredError
    measures: tuple[Measured, ...]
    """The goal's own, and then one of the codes against the labels, if the first uses none."""
    alarms: Alarms | None = None
    neighbours: KeptNeighbours | None = None
