"""The report's charts of a monitor: each sensor and the score over time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..artifacts.report_samples import Timelines
from . import charts
from .charts import BLUE, COLOURS, GREY, Chart

ORANGE, RED = COLOURS[1], COLOURS[3]
ROW_PIXELS = 110


def timeline_charts(stored: Timelines) -> Iterator[tuple[str, Chart]]:
    """Yields each entity's name and chart."""
    for name in dict.fromkeys(stored.entity):
        yield name, _chart(stored, np.flatnonzero(stored.entity == name))


def _chart(stored: Timelines, rows: np.ndarray) -> Chart:
    """One row for each sensor, and a last for the score. All share the axis of time."""
    times: Any = stored.time[rows] * (1000 if stored.is_dated else 1)
    titles, traces = [*map(str, stored.sensors), "score"], []

    def add(row: int, name: str, x: Any, y: Any, colour: str, **style: Any) -> None:
        is_first = all(trace["name"] != name for trace in traces)
        place = {"yaxis": f"y{row + 1}", "legendgroup": name, "showlegend": is_first}
        traces.append(charts.line(name, x, y, colour, **{"width": 1.2, **style}) | place)

    for row in range(len(stored.sensors)):
        add(row, "expected", times, stored.expected[rows, row].astype(np.float32), ORANGE)
        add(row, "actual", times, stored.values[rows, row].astype(np.float32), BLUE)
    add(len(titles) - 1, "score", times, stored.score[rows], COLOURS[-1])
    add(len(titles) - 1, "threshold", times[[0, -1]], [stored.threshold] * 2, RED, dash="dash")

    event = np.cumsum(stored.starts_event[rows]) * stored.is_anomaly[rows]
    spans = [times[event == number][[0, -1]] for number in np.unique(event[event > 0])]
    shapes = [_band("event", span, RED, 0.25, not index) for index, span in enumerate(spans)]
    if len(tested := times[stored.is_tested[rows]]):
        shapes.append(_band("test rows", tested[[0, -1]], GREY, 0.12, True))
    axes = {
        f"yaxis{row + 1 if row else ''}": {
            "title": {"text": charts.text(title), "font": {"size": 11}},
            "domain": [1 - (row + 0.88) / len(titles), 1 - row / len(titles)],
            "automargin": True,
            "zeroline": False,
        }
        for row, title in enumerate(titles)
    }
    x = {"type": "date" if stored.is_dated else "linear", "anchor": f"y{len(titles)}"}
    layout = {"shapes": shapes, "height": 110 + ROW_PIXELS * len(titles), "showlegend": True}
    return charts.chart(traces, x, axes.pop("yaxis"), **axes, **layout)


def _band(name: str, span: Any, colour: str, opacity: float, has_legend: bool) -> Chart:
    ends = {"x0": float(span[0]), "x1": float(span[1]), "yref": "paper", "y0": 0, "y1": 1}
    look = {"fillcolor": colour, "opacity": opacity, "line": {"color": colour, "width": 2}}
    return {"type": "rect", "name": name, "showlegend": has_legend, "layer": "below"} | ends | look
