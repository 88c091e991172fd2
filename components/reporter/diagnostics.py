"""The report's figures and charts on a model, from a sample of the test rows."""

from collections.abc import Iterator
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

CURVE_POINTS = 40
MAX_BARS = 12
MAX_LISTED_COLUMNS = 100
MAX_UNITS, MAX_ACTIVATION_ROWS = 64, 100
ACTIVE_VARIANCE = 0.01


@dataclass(frozen=True)
class Diagnostics:
    """The template calls its methods. A chart is None where there is nothing to show."""

    rows: SampledRows
    layout: Layout
    summary: ModelSummary
    pca: Pca

    @property
    def is_finite(self) -> bool:
        """If not, the gate has refused the model, and its outputs cannot be drawn."""
        return bool(np.isfinite(self.rows.code).all() and np.isfinite(self.errors).all())

    @property
    def shows_pca(self) -> bool:
        """False for ratings, which PCA would only copy. The gate then uses a truncated SVD."""
        return not any(feature.is_id for feature in self.layout.dataset.features)

    @cached_property
    def reconstructions(self) -> dict[str, np.ndarray]:
        """The sampled rows' reconstructions, by the model that made them."""
        pca = self.pca.first(self.summary.pca_components)
        by_pca = {"PCA": pca.decode(pca.encode(self.rows.x))} if self.shows_pca else {}
        return {"this model": self.rows.reconstruction, **by_pca}

    @cached_property
    def errors(self) -> np.ndarray:
        """The model's squared error on each row."""
        return squared_errors(self.rows.x, self.rows.reconstruction)

    @cached_property
    def pca_curve(self) -> tuple[np.ndarray, np.ndarray]:
        """Counts of components, and PCA's mean error with each."""
        x, largest = self.rows.x, len(self.pca.components)
        sizes = np.geomspace(1, largest, CURVE_POINTS).round().astype(int)
        sizes = np.union1d(sizes, [min(self.summary.pca_components, largest)])
        code, residual, observed = self.pca.encode(x), residuals(x, self.pca.mean), ~np.isnan(x)
        errors = []
        for start, end in zip([0, *sizes], sizes, strict=False):
            residual -= code[:, start:end] @ self.pca.components[start:end]
            residual *= observed
            errors.append(np.vdot(residual, residual) / len(x))
        return sizes, np.array(errors)

    @cached_property
    def matching_components(self) -> int | None:
        """How many components PCA needs to match the model. None if all are too few."""
        sizes, errors = self.pca_curve
        error = self.errors.mean() * (1 + 1e-4)
        if errors.min() > error:
            return None
        every = np.arange(1, sizes[-1] + 1)
        return int(every[np.argmax(np.interp(every, sizes, errors) <= error)])

    @property
    def active_units(self) -> float:
        """As the code counted them in training, or else the units that vary."""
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
        members = zip_longest(gallery.x, gallery.strings, gallery.pictures)
        drawn = [draw(x, self.layout, strings, pictures) for x, strings, pictures in members]
        groups = zip(gallery.captions, gallery.names.T, *drawn, strict=True)
        return [(caption, dict(zip(names, rows, strict=True))) for caption, names, *rows in groups]

    def columns(self) -> Iterator[tuple[str, str, str, float]]:
        """Each feature's name, kind and description, and the share of the rows that lack it."""
        layout, groups = self.layout, self.layout.error_groups
        for feature in layout.dataset.features[:MAX_LISTED_COLUMNS]:
            own = [layout.error_names.index(name) for name in feature.channels or (feature.name,)]
            cells = self.rows.x[:, np.isin(groups, own)]
            missing = float(np.isnan(cells).all(axis=1).mean()) if cells.size else 0
            detail = "accepted, and ignored" if feature.ignored else layout.describe(feature)
            yield feature.name, feature.display_kind, detail, missing

    def curve_chart(self) -> Chart:
        """PCA's error by its count of components, beside the model's."""
        sizes, errors = self.pca_curve
        size, error, matching = self.summary.code_size, self.errors.mean(), self.matching_components
        end = max(2 * size, 1.5 * (matching or sizes[-1]), 8)
        traces = [
            charts.line("PCA", sizes[sizes <= end], errors[sizes <= end], GREY, width=3),
            charts.line("this model", [size], [error], BLUE),
        ]
        if matching and matching != size:
            across = charts.line("", [size, matching], [error, error], BLUE, dash="dot")
            traces.append(across | {"showlegend": False, "hoverinfo": "skip"})
        y = axis("squared error per row", rangemode="tozero")
        return charts.chart(traces, axis("numbers in the code", rangemode="tozero"), y)

    def map_chart(self) -> Chart:
        """A scatter plot of the codes."""
        return charts.code_map(self.rows.code, self.rows.labels, self.errors)

    def activation_chart(self) -> Chart:
        """A heatmap of some rows' codes."""
        labels = self.rows.labels[:MAX_ACTIVATION_ROWS]
        order = np.argsort(labels, kind="stable")
        rows = axis("test rows" + ", by label" * any(labels), showticklabels=False)
        code = self.rows.code[order, :MAX_UNITS]
        return charts.heatmap(code.T, rows, axis("unit", dtick=max(code.shape[1] // 8, 1)))

    def feature_chart(self) -> Chart | None:
        """The features with the largest errors."""
        names, x = self.layout.error_names, self.rows.x
        if len(names) == 1:
            return None
        groups = self.layout.error_groups
        errors = {
            model: np.bincount(groups, np.square(residuals(x, rebuilt)).mean(axis=0), len(names))
            for model, rebuilt in self.reconstructions.items()
        }
        worst = np.argsort(-errors["this model"])[:MAX_BARS]
        series = {model: by_feature[worst] for model, by_feature in errors.items()}
        return charts.bars([names[i] for i in worst], series, "squared error per row")

    def label_chart(self) -> Chart | None:
        """The mean error for each of the commonest labels."""
        classes = charts.rows_by_label(self.rows.labels, MAX_BARS)
        by_row = {
            model: squared_errors(self.rows.x, x) for model, x in self.reconstructions.items()
        }
        series = {
            model: [errors[rows].mean() for rows in classes.values()]
            for model, errors in by_row.items()
        }
        return charts.bars(list(classes), series, "squared error per row") if classes else None
