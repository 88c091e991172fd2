"""The report's figures and charts on a detector: its scores, its threshold and its reasons."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..artifacts.report_samples import ScoredRows
from . import charts
from .charts import BLUE, GREY, Chart, axis

RATES = (0.001, 0.005, 0.01, 0.02, 0.05, 0.1)
MAX_BARS = 12


@dataclass(frozen=True)
class Detection:
    """The template calls its methods. A chart is None where there is nothing to show."""

    rows: ScoredRows
    names: Sequence[str]
    """Of the features, as `rows.reason` numbers them."""

    @property
    def flagged(self) -> np.ndarray:
        """bool [rows]."""
        return self.rows.p_value < self.rows.false_alarm_rate

    def threshold(self, rate: float) -> float | None:
        """The score that has this p-value, if it lies among the rows' scores."""
        order = np.argsort(-self.rows.score)
        logs = np.log(self.rows.p_value[order].clip(1e-30))
        score = np.interp(np.log(rate), logs, self.rows.score[order], left=np.nan, right=np.nan)
        return None if np.isnan(score) else float(score)

    def rates(self) -> list[tuple[float, float | None, int]]:
        """Some false-alarm rates, each with its threshold and the count of rows that it flags."""
        rates = sorted({*RATES, float(self.rows.false_alarm_rate)})
        return [(r, self.threshold(r), np.count_nonzero(self.rows.p_value < r)) for r in rates]

    def score_chart(self) -> Chart:
        """A box plot of the scores for each label, with the threshold."""
        classes = charts.rows_by_label(self.rows.labels) or {"test rows": slice(None)}
        look = {"type": "box", "boxpoints": "outliers", "marker": {"color": BLUE, "size": 4}}
        traces = [
            look | {"x": self.rows.score[rows], "y0": place, "name": charts.text(label)}
            for place, (label, rows) in enumerate(classes.items())
        ]
        if at := self.threshold(self.rows.false_alarm_rate):
            ends = [-0.5, len(classes) - 0.5]
            traces.append(charts.line("threshold", [at, at], ends, GREY, dash="dash"))
        names = charts.named_axis(list(classes), autorange="reversed")
        height = 160 + 36 * len(classes)
        return charts.chart(traces, axis("anomaly score"), names, showlegend=False, height=height)

    def reason_chart(self) -> Chart | None:
        """The features that are most often the first reason of a flagged row."""
        if len(self.names) == 1 or not self.flagged.any():
            return None
        counts = np.bincount(self.rows.reason[self.flagged])
        most = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MAX_BARS)]
        names = [self.names[int(place)] for place in most]
        return charts.bars(names, {"rows": counts[most]}, "flagged rows")
