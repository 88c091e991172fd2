"""Charts of the training history and the encoder's filters."""

import numpy as np

from ..artifacts.training_notes import History
from ..features.base import Column
from ..features.layout import Layout
from . import charts
from .charts import COLOURS, Chart, axis

MAX_FEATURES = 24


def learning_chart(history: History) -> Chart:
    """Each weighted term of the objective, and the measure that chose the checkpoint."""
    epochs = [check["epoch"] for check in history]
    curves = {name: [check[name] for check in history] for name in history[0] if name != "epoch"}
    traces = [
        charts.line(name.replace("_", " "), epochs, values, COLOURS[number % len(COLOURS)])
        for number, (name, values) in enumerate(curves.items())
    ]
    positive = all(value > 0 for values in curves.values() for value in values)
    scale = {"type": "log", "minorloglabels": "complete"} if positive else {}
    return charts.chart(traces, axis("epoch"), axis("loss", **scale))


def filter_chart(filters: np.ndarray, layout: Layout) -> Chart:
    """A heatmap of [units, width] filters, over the inputs that the units respond to most."""
    strongest = np.sort(np.argsort(-np.abs(filters).max(axis=0))[:MAX_FEATURES])
    dates = {feature.name for feature in layout.dataset.features if feature.date}
    names = [_column_name(layout.columns[column], dates) for column in strongest]
    units = axis("unit", dtick=max(len(filters) // 8, 1))
    chart = charts.heatmap(filters[:, strongest].T, units, charts.named_axis(names))
    chart["layout"]["height"] = max(110 + 16 * len(names), 320)
    return chart


def _column_name(column: Column, dates: set[str]) -> str:
    feature, part = column
    if feature in dates and part:
        return f"{feature:.10}: cycle {part}"
    if isinstance(part, int):
        return f"{feature}[{part}]" if part else feature
    return f"{feature:.10}: {part or '(rare)'}"
