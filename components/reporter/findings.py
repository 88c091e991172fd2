"""Figures and charts from the sampled test rows."""

from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

import numpy as np

from ...models.baselines import Pca
from ...models.measures.distances import filled
from ...models.measures.reconstruction import residuals, squared_errors
from ...schemas.results.model_summary import ModelSummary
from ..artifacts.report_samples import Gallery, SampledRows
from ..features.layout import Layout
from . import charts
from .charts import BLUE, GREY, Chart, axis
from .drawing import Drawn, draw

SIZES_ON_THE_CURVE = 40
MOST_BARS = 12
MOST_UNITS, MOST_ACTIVATION_ROWS = 64, 100
ACTIVE_VARIANCE = 0.01


@dataclass(frozen=True)
class Findings:
    rows: SampledRows
    layout: Layout
    summary: ModelSummary
    pca: Pca

    @property
    def finite(self) -> bool:
        """Otherwise the gate has refused the model, and its answers cannot be drawn."""
        return bool(np.isfinite(self.rows.code).all() and np.isfinite(self.errors).all())

    @property
    def shows_pca(self) -> bool:
        """PCA of a rating would only copy its value. The gate's figures are of a truncated SVD."""
        return not any(feature.is_id for feature in self.layout.dataset.features)

    @cached_property
    def rebuilt(self) -> dict[str, np.ndarray]:
        """The sampled rows' reconstructions, by who made them."""
        pca = self.pca.first(self.summary.pca_components)
        by_pca = {"PCA": pca.decode(pca.encode(self.rows.x))} if self.shows_pca else {}
        return {"this model": self.rows.reconstruction, **by_pca}

    @cached_property
    def errors(self) -> np.ndarray:
        return squared_errors(self.rows.x, self.rows.reconstruction)

    @cached_property
    def pca_curve(self) -> tuple[np.ndarray, np.ndarray]:
        """Counts of components, and PCA's mean error with each."""
        x, most = self.rows.x, len(self.pca.components)
        sizes = np.geomspace(1, most, SIZES_ON_THE_CURVE).round().astype(int)
        sizes = np.union1d(sizes, [min(self.summary.pca_components, most)])
        code, left, observed = self.pca.encode(x), residuals(x, self.pca.mean), ~np.isnan(x)
        errors = []
        for start, end in zip([0, *sizes], sizes, strict=False):
            left -= code[:, start:end] @ self.pca.components[start:end]
            left *= observed
            errors.append(np.vdot(left, left) / len(x))
        return sizes, np.array(errors)

    @cached_property
    def worth(self) -> int | None:
        """The components that PCA needs to match the model. None if it has too few."""
        sizes, errors = self.pca_curve
        error = self.errors.mean() * (1 + 1e-4)
        if errors.min() > error:
            return None
        every = np.arange(1, sizes[-1] + 1)
        return int(every[np.argmax(np.interp(every, sizes, errors) <= error)])

    @property
    def active_units(self) -> float:
        varying = int(np.sum(self.rows.code.var(axis=0) > ACTIVE_VARIANCE))
        return self.summary.findings.get("active_units", varying)

    @property
    def contraction_ratio(self) -> float | None:
        """The median, over random pairs of rows, of their codes' distance over their own."""
        x, code = filled(self.rows.x), self.rows.code
        apart, codes_apart = (np.linalg.norm(np.diff(a, axis=0), axis=1) for a in (x, code))
        distinct = apart > 0
        return float(np.median(codes_apart[distinct] / apart[distinct])) if distinct.any() else None

    def groups(self, gallery: Gallery) -> list[tuple[str, dict[str, Drawn]]]:
        """Draws a gallery. Gives each group's caption, and its rows by name."""
        members = zip_longest(gallery.x, gallery.strings)
        drawn = [draw(x, self.layout, strings) for x, strings in members]
        groups = zip(gallery.captions, gallery.names.T, *drawn, strict=True)
        return [(caption, dict(zip(names, rows, strict=True))) for caption, names, *rows in groups]

    def curve_chart(self) -> Chart:
        sizes, errors = self.pca_curve
        size, error = self.summary.code_size, self.errors.mean()
        end = max(2 * size, 1.5 * (self.worth or sizes[-1]), 8)
        traces = [
            charts.line("PCA", sizes[sizes <= end], errors[sizes <= end], GREY, width=3),
            charts.line("this model", [size], [error], BLUE),
        ]
        if self.worth and self.worth != size:
            across = charts.line("", [size, self.worth], [error, error], BLUE, dash="dot")
            traces.append(across | {"showlegend": False, "hoverinfo": "skip"})
        y = axis("squared error per row", rangemode="tozero")
        return charts.chart(traces, axis("numbers in the code", rangemode="tozero"), y)

    def map_chart(self) -> Chart:
        return charts.code_map(self.rows.code, self.rows.labels, self.errors)

    def activation_chart(self) -> Chart:
        labels = self.rows.labels[:MOST_ACTIVATION_ROWS]
        order = np.argsort(labels, kind="stable")
        rows = axis("test rows" + ", by label" * any(labels), showticklabels=False)
        code = self.rows.code[order, :MOST_UNITS]
        return charts.heatmap(code.T, rows, axis("unit", dtick=max(code.shape[1] // 8, 1)))

    def feature_chart(self) -> Chart | None:
        names, x = self.layout.error_names, self.rows.x
        if len(names) == 1:
            return None
        groups = self.layout.error_groups
        errors = {
            maker: np.bincount(groups, np.square(residuals(x, rebuilt)).mean(axis=0), len(names))
            for maker, rebuilt in self.rebuilt.items()
        }
        worst = np.argsort(-errors["this model"])[:MOST_BARS]
        series = {maker: by_feature[worst] for maker, by_feature in errors.items()}
        return charts.bars([names[i] for i in worst], series, "squared error per row")

    def label_chart(self) -> Chart | None:
        classes = charts.classes(self.rows.labels, MOST_BARS)
        by_row = {maker: squared_errors(self.rows.x, x) for maker, x in self.rebuilt.items()}
        series = {
            maker: [errors[rows].mean() for rows in classes.values()]
            for maker, errors in by_row.items()
        }
        return charts.bars(list(classes), series, "squared error per row") if classes else None

    def score_chart(self) -> Chart:
        classes = charts.classes(self.rows.labels) or {"test rows": slice(None)}
        look = {"type": "box", "boxpoints": "outliers", "marker": {"color": BLUE, "size": 4}}
        traces = [
            look | {"x": self.rows.score[rows], "y0": place, "name": charts.text(label)}
            for place, (label, rows) in enumerate(classes.items())
        ]
        names = charts.named_axis(list(classes), autorange="reversed")
        height = 110 + 36 * len(classes)
        return charts.chart(traces, axis("anomaly score"), names, showlegend=False, height=height)
