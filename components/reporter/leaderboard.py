"""The page of `diabolo compare`."""

from collections.abc import Sequence

import numpy as np

from ...schemas.results.leaderboard import Entry, Leaderboard
from . import charts
from .charts import BLUE, GREY, Chart
from .page import render

MAX_MAPS, POINTS_PER_MAP = 18, 500
CHARTED = {
    "goal_loss": "The measure that picks the winner.",
    "reranked": "The recall when the query's own numbers are compared with the decoded codes.",
    "squared_error": "Per test row. Lower is better.",
    "trustworthiness": "1 if the neighbours of every code are the neighbours of its row.",
    "accuracy": "Of a vote among the five nearest training codes.",
    "clustering": "How well k-means on the codes finds the labels, as adjusted mutual information.",
}


def leaderboard_page(
    leaderboard: Leaderboard, codes: Sequence[np.ndarray | None], labels: np.ndarray
) -> bytes:
    """Renders the page. `codes` holds each entry's codes of the test rows that have `labels`."""
    drawn = [(e, c) for e, c in zip(leaderboard.entries, codes, strict=True) if c is not None]
    maps = [
        (_name(entry), _map(code[:POINTS_PER_MAP], labels[:POINTS_PER_MAP]))
        for entry, code in drawn[:MAX_MAPS]
    ]
    bars = [
        (title, _bars(leaderboard, field, title), CHARTED[field])
        for field, title in leaderboard.columns.items()
        if field in CHARTED
    ]
    legend = zip(
        charts.rows_by_label(labels[:POINTS_PER_MAP]), [*charts.COLOURS, GREY], strict=False
    )
    return render(
        "leaderboard.html",
        leaderboard=leaderboard,
        formatted=leaderboard.formatted,
        bars=bars,
        maps=maps,
        legend=legend,
    )


def _name(entry: Entry) -> str:
    return f"{entry.method}, {entry.code_size}"


def _bars(leaderboard: Leaderboard, field: str, title: str) -> Chart:
    entries = [entry for entry in leaderboard.entries if getattr(entry, field) is not None]
    values = [leaderboard.figure(entry, field) for entry in entries]
    chart = charts.bars(list(map(_name, entries)), {title: values}, title)
    chart["data"][0]["marker"]["color"] = [GREY if entry.classical else BLUE for entry in entries]
    return chart


def _map(code: np.ndarray, labels: np.ndarray) -> Chart:
    bare = {"visible": False}
    traces = charts.code_map(code, labels, max_axes=2)["data"]
    return charts.chart(traces, bare, bare, showlegend=False, height=240)
