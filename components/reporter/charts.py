"""Plotly figures, as plain data. Plotly reads tags in text, so every name is escaped here."""

import html
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

Chart = dict[str, Any]

BLUE, GREY = "#2563eb", "#9aa3b2"
COLOURS = [BLUE, "#f08c1a", "#17a06b", "#dc3f4f", "#8b5cf6"]
COLOURS += ["#0aa5c2", "#e15fb2", "#8c6239", "#a3b018", "#1e293b"]
DIVERGING = [[0, "#dc3f4f"], [0.5, "#ffffff"], [1, BLUE]]
MAX_NAME_LENGTH = 24


def chart(traces: Iterable[Chart], x: Chart, y: Chart, **layout: Any) -> Chart:
    """A figure with these traces and axes."""
    return {"data": list(traces), "layout": {"xaxis": x, "yaxis": y, **layout}}


def axis(title: str, **settings: Any) -> Chart:
    """An axis of numbers."""
    return {"title": {"text": html.escape(title, quote=False), "standoff": 8}, **settings}


def named_axis(names: Sequence[str], **settings: Any) -> Chart:
    """An axis with names at 0, 1, 2 and so on, so that Plotly parses and merges none."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": list(map(text, names))}
    return {**ticks, "showgrid": False, **settings}


def text(name: str) -> str:
    """A user's name for something, shortened and escaped."""
    shortened = name if len(name) <= MAX_NAME_LENGTH else f"{name[: MAX_NAME_LENGTH - 1]}…"
    return html.escape(shortened, quote=False)


def line(name: str, x: Any, y: Any, colour: str, **style: Any) -> Chart:
    """The trace of a line, or of a marker if there is only one point."""
    mode = "lines" if len(x) > 1 else "markers"
    look = {"line": {"color": colour, **style}, "marker": {"color": colour, "size": 12}}
    return {"name": text(name), "x": x, "y": y, "mode": mode, **look}


def bars(names: Sequence[str], series: Mapping[str, Any], title: str) -> Chart:
    """Horizontal bars of one or two series, from the top down. The second is grey."""
    traces = [
        {"type": "bar", "orientation": "h", "name": name, "x": values, "marker": {"color": colour}}
        for (name, values), colour in zip(series.items(), (BLUE, GREY), strict=False)
    ]
    height = 110 + len(names) * (10 + 10 * len(series))
    return chart(traces, axis(title), named_axis(names, autorange="reversed"), height=height)


def heatmap(values: np.ndarray, x: Chart, y: Chart) -> Chart:
    """Shows [y, x] values in colours that diverge from zero."""
    look = {"colorscale": DIVERGING, "zmid": 0, "colorbar": {"thickness": 10, "outlinewidth": 0}}
    return chart([{"type": "heatmap", "z": values, **look}], x, y | {"autorange": "reversed"})


def rows_by_label(labels: np.ndarray, limit: int = len(COLOURS)) -> dict[str, np.ndarray]:
    """A mask of rows for each of the commonest labels, in sorted order, and one for the rest."""
    commonest = [label for label, _ in Counter(labels.tolist()).most_common(limit + 1) if label]
    found = {label: labels == label for label in sorted(commonest[:limit])}
    rest = ~np.isin(labels, list(found))
    return found | ({"(others)": rest} if found and rest.any() else {})


def code_map(
    code: np.ndarray, labels: np.ndarray, errors: np.ndarray | None = None, max_axes: int = 3
) -> Chart:
    """A scatter plot, coloured by label or else by error. A long code shows its two main axes."""
    points, titles = code, [f"code_{unit}" for unit in range(code.shape[1])]
    if code.shape[1] > max_axes:
        centred = code.astype(np.float64) - code.mean(axis=0)
        points = centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T
        points = np.pad(points, [(0, 0), (0, 2 - points.shape[1])])
        titles = ["first main axis of the codes", "second main axis"]
    elif code.shape[1] == 1:
        points, titles = np.column_stack([code, np.arange(len(code))]), [*titles, "row"]
    is_3d = points.shape[1] == 3

    def trace(rows: Any, name: str, **marker: Any) -> Chart:
        size = (6 if len(code) > 300 else 8) * (0.6 if is_3d else 1)
        return {
            "type": "scatter3d" if is_3d else "scatter",
            "mode": "markers",
            "name": text(name),
            "marker": {"size": size, "opacity": 0.8, **marker},
            **dict(zip("xyz", points[rows].T.astype(np.float32), strict=False)),
        }

    groups = zip(rows_by_label(labels).items(), [*COLOURS, GREY], strict=False)
    traces = [trace(rows, label, color=colour) for (label, rows), colour in groups]
    if not traces and errors is not None:
        bar = {"title": {"text": "error"}, "thickness": 10, "outlinewidth": 0}
        traces = [trace(slice(None), "rows", color=errors, colorscale="Viridis", colorbar=bar)]
    axes = [{"title": {"text": title}} for title in titles]
    scene = dict(zip(("xaxis", "yaxis", "zaxis"), axes, strict=False))
    traces = traces or [trace(slice(None), "rows", color=BLUE)]
    return chart(traces, axes[0], axes[1], scene=scene, height=420)
