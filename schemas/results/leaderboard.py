"""The result of `diabolo compare`."""

from pathlib import Path
from typing import Any

from ..base import Schema

FORMATS = {
    **dict.fromkeys(["squared_error", "goal_loss"], "#.4g"),
    **dict.fromkeys(["reranked", "trustworthiness", "accuracy", "clustering"], ".3f"),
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
    """The loss by the goal's measure. Lower is better."""
    reranked: float | None = None
    """The recall of true neighbours when the query's own numbers are compared with the codes."""
    bytes_per_row: int | None = None
    model_kilobytes: int | None = None
    """What a search needs besides the rows' codes."""
    seconds: float | None = None
    shippable: bool = False
    """It is an autoencoder, and did not lose to PCA by the gate's rule."""
    note: str = ""


class Leaderboard(Schema):
    """Every candidate's figures on the same test rows, and the one to ship."""

    data: str
    measure: str
    """The title of the goal's measure, which picks the winner."""
    higher_is_better: bool = False
    """It is a figure of merit, and each entry's `goal_loss` is one minus it."""
    test_rows: int
    entries: tuple[Entry, ...]
    """The best by that measure first."""
    winner: Entry | None
    command: str | None
    """The command that would ship the winner."""
    page: Path

    def figure(self, entry: Entry, field: str) -> Any:
        """An entry's figure in the terms of its column's title, or None."""
        value: Any = getattr(entry, field)
        is_shortfall = field == "goal_loss" and self.higher_is_better
        return 1 - value if is_shortfall and value is not None else value

    def formatted(self, entry: Entry, field: str) -> str:
        """That figure as a table shows it."""
        value = self.figure(entry, field)
        return "" if value is None else format(value, FORMATS.get(field, ","))

    @property
    def columns(self) -> dict[str, str]:
        """The titles of the figures that some entry has, by field."""
        titles = {
            "goal_loss": self.measure,
            "reranked": "re-ranked",
            "squared_error": "squared error",
            "trustworthiness": "trustworthiness",
            "accuracy": "accuracy",
            "clustering": "clustering",
            "bytes_per_row": "bytes",
            "model_kilobytes": "model kB",
            "seconds": "seconds",
        }
        if self.measure == titles["squared_error"]:
            del titles["goal_loss"]
        return {
            field: title
            for field, title in titles.items()
            if any(getattr(entry, field) is not None for entry in self.entries)
        }
