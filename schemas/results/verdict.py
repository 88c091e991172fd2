"""The Evaluator's verdict on a model, and the Pusher's record of pushing it."""

from typing import Any

from pydantic import ConfigDict, computed_field, model_validator

from ..base import Schema
from .model_summary import ModelSummary

PUSH_FILE = "assets.extra/push.json"

MIN_RELIABLE_ROWS = 30
"""A verdict on fewer test rows is called weak."""
MIN_GAP = 0.0005
"""A smaller gap would be printed as 0.0 %."""
LARGE_MOVE = 0.25
"""Beyond this share of their spread, stored codes should not be mixed with new ones."""


class SquaredError(Schema):
    """The mean per test row, in transformed units. None where it is not finite."""

    model: float | None
    pca: float | None


class Comparison(Schema):
    """The model against one baseline. Lower losses are better."""

    model_config = ConfigDict(extra="ignore")  # Stored JSON also has the computed `figures`.

    rival: str
    """The baseline's name, such as `PCA` or `version 3`."""
    model_loss: float
    rival_loss: float
    higher_is_better: bool = False
    """The measure is a figure of merit such as ROC-AUC, and each loss is one minus it."""
    worse_by: float
    """As a share of the baseline's figure. Negative where the model is better."""
    surely_worse_by: float
    """The lower bound of `worse_by`, with 95 % confidence."""
    interval: tuple[float, float] | None = None
    """Where `worse_by` is expected on fresh rows, with 99 % confidence."""
    lost: bool

    @computed_field
    @property
    def figures(self) -> tuple[float, float]:
        """The model's and the baseline's figures, in the terms of the measure's title."""
        model, rival = self.model_loss, self.rival_loss
        return (1 - model, 1 - rival) if self.higher_is_better else (model, rival)

    @property
    def is_level(self) -> bool:
        """The gate does not call a model worse for a gap that is tiny or may be chance."""
        return not self.lost and self.worse_by > -MIN_GAP

    @property
    def margin(self) -> str:
        """Such as `12.5% better`."""
        if self.worse_by > 1:
            return f"{1 + self.worse_by:,.1f} times worse"
        return f"{_percentage(self.worse_by)} {'worse' if self.worse_by > 0 else 'better'}"

    @property
    def forecast(self) -> str:
        """The interval in words. Empty if there is none, or if it would add nothing."""
        low, high = self.interval or (0, 0)
        nearest, farthest = sorted((abs(low), abs(high)))
        if high - low < MIN_GAP or self.worse_by > 1:
            return ""
        if self.is_level:
            return f"the test rows cannot show a gap under {farthest:.1%}"
        if low < 0 < high:
            return "the gap may be chance"
        return f"expect {_percentage(nearest)} to {_percentage(farthest)} on fresh rows"

    def __str__(self) -> str:
        figures = "{:.4g} against {:.4g}".format(*self.figures)
        gap = "level" if self.is_level else self.margin
        return f"{figures} for {self.rival}: {gap}" + f" ({self.forecast})" * bool(self.forecast)


def _percentage(gap: float) -> str:
    """Never rounds up to 100 %, which would claim that a tiny error is none."""
    return "99.9%" if -1 <= gap < -0.999 or 0.999 < gap <= 1 else f"{abs(gap):.1%}"


class Movement(Schema):
    """How the test rows' codes and hashes differ from those that the served version gives."""

    version: int
    anew: str = ""
    """Why the model was not made to keep them, if it was not."""
    dropped: tuple[str, ...] = ()
    """The inputs that shaped the served version's codes, and no longer shape these."""
    codes: float | None = None
    """The distance that they moved, as a share of their spread. None if they do not compare."""
    hashes: float | None = None
    """The bits that changed, as a share of those in which two rows differ."""

    @property
    def is_large(self) -> bool:
        """Whether stored codes or hashes must be made again."""
        return bool(self._stale())

    def _stale(self) -> list[str]:
        moves = {"codes": self.codes, "hashes": self.hashes}
        return [name for name, move in moves.items() if move is None or move > LARGE_MOVE]

    def __str__(self) -> str:
        moves = {"codes": self.codes, "hashes": self.hashes}
        parts = [f"{name} do not compare" for name, move in moves.items() if move is None]
        parts += [f"{name} moved by {move:.0%}" for name, move in moves.items() if move is not None]
        sentence = f"{' and '.join(parts)} of their spread."
        if self.codes is None and self.hashes is None:
            sentence = "neither codes nor hashes compare."
        if self.anew:
            sentence += f" It started anew, as {self.anew}."
        elif self.dropped and self.is_large:
            sentence += f" The old codes also held the values of {', '.join(self.dropped)}."
        stale = " and ".join(self._stale())
        advice = f"Do not mix stored {stale} with new ones: make them again."
        advice = advice if stale else "Stored ones stay usable."
        return f"Against version {self.version}, {sentence} {advice}"


class KeptNeighbours(Schema):
    """The share of a test row's ten true neighbours that are among the first ten of a search."""

    metric: str
    rows: int
    """How many test and training rows were searched."""
    by_hash: float
    reranked: float
    """When the query's own numbers are compared with the decoded codes."""
    by_code: float | None = None
    """By the distance between real-valued codes."""
    by_pca: float | None = None
    """The same for PCA's codes."""

    def __str__(self) -> str:
        by_code = ""
        if self.by_code is not None:
            by_code = f"{self.by_code:.0%} by the codes (PCA's: {self.by_pca:.0%}), "
        return (
            f"of a row's 10 nearest among {self.rows:,} by {self.metric}, a search finds "
            f"{by_code}{self.by_hash:.0%} by the hashes, and {self.reranked:.0%} with --rerank"
        )


class Verdict(Schema):
    """Whether a model may be pushed, with the figures that decided it."""

    measure: str
    """The title of the measure that decides."""
    basis: str = ""
    """What that measure rests on, such as made-up anomalies."""
    test_rows: int
    squared_error: SquaredError
    comparisons: tuple[Comparison, ...]
    """With the baseline, and then with each pushed version that is comparable."""
    no_rival: str = ""
    """Why the model was not compared with the served version, if there is one."""
    movement: Movement | None = None
    neighbours: KeptNeighbours | None = None
    replaced: Comparison | None = None
    """How the trained model did, if its baseline has taken its place."""
    refusals: tuple[str, ...]
    """Each reason not to serve the model, with what to try."""

    @property
    def blessed(self) -> bool:
        """Whether the model passed."""
        return not self.refusals

    @property
    def weak(self) -> bool:
        """Whether there were too few test rows to rely on."""
        return self.test_rows < MIN_RELIABLE_ROWS

    def baseline_note(self, model: ModelSummary) -> str:
        """A sentence for a model that is no more than its baseline, and else nothing."""
        if lost := self.replaced:
            figures = "{:.4g} against {:.4g}".format(*lost.figures)
            return (
                f"The model is just {lost.rival}: the trained network did not beat that on the "
                f"test rows ({figures}), and was dropped."
            )
        if not (model.is_baseline and self.comparisons):
            return ""
        if model.measure == "detection":
            return "The network is just PCA, as training did not improve on it."
        against = self.comparisons[0]
        note = f"The model is just {against.rival}, as training did not improve on it."
        is_clipped = self.measure.startswith("squared error") and not against.is_level
        return note + " It gains only by keeping its outputs in their range." * is_clipped

    def lines(self) -> list[tuple[str, str]]:
        """The verdict's lines in a summary, each with its title."""
        gate = [f"{self.measure}: {comparison}" for comparison in self.comparisons]
        gate += filter(None, [self.basis, self.no_rival])
        lines = [("Gate", line) for line in gate]
        lines += [("Search", str(self.neighbours))] * bool(self.neighbours)
        return lines + [("Codes", str(self.movement))] * bool(self.movement)

    @model_validator(mode="before")
    @classmethod
    def _from_losses(cls, fields: Any) -> Any:
        """Workspaces of 0.2.1 and before name a figure of merit as `1 - ROC-AUC`."""
        if type(fields) is not dict or not fields["measure"].startswith("1 - "):
            return fields
        comparisons = [given | {"higher_is_better": True} for given in fields["comparisons"]]
        return fields | {"measure": fields["measure"][4:], "comparisons": comparisons}


class Push(Schema):
    """How a version came to be pushed. It is stored with the version."""

    recipe: str
    """A digest of the data, settings and code that made it."""
    files: str = ""
    """A digest of the data alone."""
    forced: bool
    """The gate refused it, and `--force` pushed it."""
