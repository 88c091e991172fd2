"""What a run came to."""

import html
from pathlib import Path

from ..schemas.base import Schema
from ..schemas.dataset import Skipped, Split
from ..schemas.results.model_summary import ModelSummary
from ..schemas.results.verdict import SquaredError, Verdict


class RunResult(Schema):
    run: str
    """The run's name in ML Metadata."""
    blessed: bool
    version: int | None
    """The version that serves this model. None if it was refused and not forced."""
    pushed: bool
    """False too where the same model was being served already."""
    squared_error: SquaredError
    verdict: Verdict
    model: ModelSummary
    rows: dict[str, int]
    """By split."""
    split: Split
    """What the data showed of its rows, beyond what a hash keeps apart."""
    skipped: tuple[Skipped, ...]
    ignored: tuple[str, ...]
    """Inputs that are still accepted from the served version's clients, and never looked at."""
    report: Path
    log: Path
    seconds: dict[str, float]
    """By component."""
    cached: tuple[str, ...]
    """The components whose earlier outputs were used again."""

    def _repr_html_(self) -> str:
        """A notebook shows the report, in a frame that keeps its styles and scripts apart."""
        page = html.escape(self.report.read_text(encoding="utf-8"))
        style = "width: 100%; height: 800px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'
