"""What `diabolo compare` found."""

from pathlib import Path

from .base import Schema

FORMATS = {
    **dict.fromkeys(["squared_error", "goal_loss"], "#.4g"),
    **dict.fromkeys(["trustworthiness", "accuracy", "clustering"], ".3f"),
    "seconds": ".1f",
}


class Entry(Schema):
    """One method at one code size. A measure that does not apply to it is None."""

    method: str
    classical: bool
    code_size: int
    fitted_rows: int | None = None
    squared_error: float | None = None
    trustworthiness: float | None = None
    accuracy: float | None = None
    clustering: float | None = None
    goal_loss: float | None = None
    """By the goal's measure, on which lower is better."""
    bytes_per_row: int | None = None
    seconds: float | None = None
    shippable: bool = False
    """It is an autoencoder, and did not lose to PCA by the gate's rule."""
    note: str = ""

    def spelt(self, field: str) -> str:
        value = getattr(self, field)
        return "" if value is None else format(value, FORMATS.get(field, ","))


class Standings(Schema):
    data: str
    measure: str
    """The title of the goal's measure, which picks the winner."""
    test_rows: int
    entries: tuple[Entry, ...]
    """The best by that measure first."""
    winner: Entry | None
    command: str | None
    """The one that would ship the winner."""
    page: Path

    @property
    def columns(self) -> dict[str, str]:
        """The titles of the figures that some entry has, by field."""
        titles = {
            "goal_loss": self.measure,
            "squared_error": "squared error",
            "trustworthiness": "trustworthiness",
            "accuracy": "accuracy",
            "clustering": "clustering",
            "bytes_per_row": "bytes",
            "seconds": "seconds",
        }
        if self.measure == titles["squared_error"]:
            del titles["goal_loss"]
        return {
            field: title
            for field, title in titles.items()
            if any(getattr(entry, field) is not None for entry in self.entries)
        }
