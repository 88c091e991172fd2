"""Which rows the page shows side by side."""

from typing import NamedTuple

import numpy as np

from ..evaluator.report_samples import SHOWN, Denoised, Generated, Strangest
from ..features.layout import Layout
from .drawing import Drawn, draw
from .findings import Findings

QUERIES, NEIGHBOURS = 4, 5
REASONS = 3


class Group(NamedTuple):
    """Rows to compare with each other, each under its title."""

    caption: str
    rows: dict[str, Drawn]


def reconstructions(found: Findings) -> list[Group]:
    """Ordinary rows, with none chosen for looking good."""
    layout = found.layout
    count = SHOWN if len(layout.dataset.features) == 1 else SHOWN // 2
    x = found.rows.x[:count]
    pca = {"PCA": _rebuilt(found.by_pca(x), x, layout)} if found.shows_pca else {}
    return _grouped(
        found.labels[:count].tolist(),
        Original=draw(x, layout, found.rows.strings[:count]),
        Model=_rebuilt(found.rows.reconstruction[:count], x, layout),
        **pca,
    )


def anomalies(strangest: Strangest, layout: Layout) -> list[Group]:
    captions = []
    for label, p_value, errors in zip(
        strangest.labels, strangest.p_value, strangest.feature_error, strict=True
    ):
        reasons = [layout.error_names[i] for i in np.argsort(-errors)[:REASONS] if errors[i] > 0]
        because = f"because of {', '.join(reasons)}" * (len(errors) > 1)
        parts = label.decode(errors="ignore"), f"p = {p_value:.2g}", because
        captions.append(" · ".join(filter(None, parts)))
    return _grouped(
        captions,
        Original=draw(strangest.x, layout, strangest.strings),
        Expected=_rebuilt(strangest.reconstruction, strangest.x, layout),
    )


def denoised(cleaned: Denoised, found: Findings) -> list[Group]:
    count, layout = len(cleaned.noisy), found.layout
    x = found.rows.x[:count]
    return _grouped(
        found.labels[:count].tolist(),
        Original=draw(x, layout, found.rows.strings[:count]),
        Noisy=draw(cleaned.noisy, layout),
        Model=_rebuilt(cleaned.reconstruction, x, layout),
        PCA=_rebuilt(found.by_pca(cleaned.noisy), x, layout),
    )


def samples(generated: Generated, layout: Layout) -> list[Group]:
    return [Group("", {"": row}) for row in draw(generated.x, layout)]


def neighbours(found: Findings) -> list[Group]:
    """By Hamming distance, among the sampled test rows."""
    rows, groups = found.rows, []
    for query in range(min(QUERIES, len(rows.x))):
        bits = np.unpackbits(rows.hash ^ rows.hash[query], axis=1).sum(axis=1)
        others = np.delete(np.arange(len(bits)), query)
        chosen = [query, *others[np.argsort(bits[others], kind="stable")][:NEIGHBOURS]]
        titles = ["Query", *(f"{n}. {bits[row]} bits off" for n, row in enumerate(chosen[1:], 1))]
        titles = [
            f"{title} · {label}" if label else title
            for title, label in zip(titles, found.labels[chosen], strict=True)
        ]
        drawn = draw(rows.x[chosen], found.layout, rows.strings[chosen])
        groups.append(Group("", dict(zip(titles, drawn, strict=True))))
    return groups


def _rebuilt(reconstruction: np.ndarray, x: np.ndarray, layout: Layout) -> list[Drawn]:
    """A sequence ends where its original does. Other gaps show what would fill them."""
    shown = reconstruction.copy()
    for sequence in layout.dataset.of_kind("sequence"):
        span = layout.spans[sequence.tensor]
        shown[:, span][np.isnan(x[:, span])] = np.nan
    return draw(shown, layout)


def _grouped(captions: list[str], **versions: list[Drawn]) -> list[Group]:
    return [
        Group(caption, {title: rows[number] for title, rows in versions.items()})
        for number, caption in enumerate(captions)
    ]
