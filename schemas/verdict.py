"""What the gate found, and what the Pusher did about it."""

from .base import Schema

PUSH_FILE = "assets.extra/push.json"

WEAK_BELOW_ROWS = 30


class SquaredError(Schema):
    """Per test row, in transformed units. None where it is not finite."""

    model: float | None
    pca: float | None


class Comparison(Schema):
    """The model against one rival, by a measure on which lower is better."""

    rival: str
    model_loss: float
    rival_loss: float
    worse_by: float
    """As a share of the rival's loss. Negative where the model is better."""
    surely_worse_by: float
    """The lower bound of `worse_by`, with 95 % confidence."""
    lost: bool

    def __str__(self) -> str:
        margin = f"{abs(self.worse_by):.1%} {'worse' if self.worse_by > 0 else 'better'}"
        return f"{self.model_loss:.4g} against {self.rival_loss:.4g} for {self.rival}: {margin}"


class Verdict(Schema):
    measure: str
    """The title of the measure that decides."""
    test_rows: int
    squared_error: SquaredError
    comparisons: tuple[Comparison, ...]
    refusals: tuple[str, ...]
    """Each reason not to serve the model, with what to try."""

    @property
    def blessed(self) -> bool:
        return not self.refusals

    @property
    def weak(self) -> bool:
        return self.test_rows < WEAK_BELOW_ROWS


class Push(Schema):
    """Kept in each served version."""

    recipe: str
    """A digest of the data, settings and code that made it."""
    forced: bool
    """The gate refused it, and `--force` pushed it."""
