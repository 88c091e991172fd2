"""The result of a run."""

import html
from pathlib import Path

from ..schemas.base import Schema
from ..schemas.dataset import Skipped, Split
from ..schemas.results.model_summary import ModelSummary
from ..schemas.results.verdict import SquaredError, Verdict


class RunResult(Schema):
    """What `run` gives, and `diabolo run --json` prints. A notebook displays it as the report."""

    run: str
    """The run's name in ML Metadata."""
    blessed: bool
    """Whether the gate passed the model."""
    version: int | None
    """The version that serves this model. None if it was refused and not forced."""
    pushed: bool
    """Whether this run added a version. It does not if the same model was being served already."""
    squared_error: SquaredError
    """The model's and PCA's, for each test row on average."""
    verdict: Verdict
    """The gate's comparisons, and its reasons for a refusal."""
    model: ModelSummary
    """The model's presets and sizes."""
    rows: dict[str, int]
    """The number of rows in each split."""
    split: Split
    """How the rows were split, if by time or with near copies kept together."""
    skipped: tuple[Skipped, ...]
    """The columns that were left out, each with the reason."""
    ignored: tuple[str, ...]
    """Inputs that are still accepted from the served version's clients, and never looked at."""
    report: Path
    """The HTML report."""
    log: Path
    """The file that holds what TensorFlow, TFX and Beam logged."""
    seconds: dict[str, float]
    """The time that each component took."""
    cached: tuple[str, ...]
    """The components whose earlier outputs were used again."""

    def _repr_html_(self) -> str:
        """A notebook shows the report, in a frame that keeps its styles and scripts apart."""
        page = html.escape(self.report.read_text(encoding="utf-8"))
        style = "width: 100%; height: 800px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'
