"""From a trained autoencoder to a Model artifact: its heads, manifest and SavedModel."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...models import Autoencoder
from ...models.baselines import Pca
from ...models.baselines.distances import LinearDistance
from ...models.baselines.regression import Regression
from ...models.cells import MaskedAutoencoder
from ...models.core.teacher import Teacher
from ...models.heads import Heads, fit_heads
from ...models.rows import Rows
from ...schemas.manifest import Manifest
from ...schemas.model_options import ModelOptions
from ...schemas.results.model_summary import ModelSummary
from ...storage.locations import location, uploaded
from ...storage.versions import read_manifest
from ..artifacts import files
from ..artifacts.exported_model import KERAS_FILE, SERVING_FOLDER
from ..artifacts.pca import read_pca
from ..artifacts.predictors import ConvertingPredictor, SavedModelPredictor
from ..artifacts.raw_examples import ANOMALIES
from ..artifacts.statistics import read_reference
from ..artifacts.transform_graph import load_transform_fn, read_layout
from ..artifacts.transformed_examples import read_rows
from ..features.layout import Layout
from .export import export
from .inspection import Inspection
from .monitoring import FittedMonitor

MAX_ANOMALIES = 4096
ONLY_FOR_TRAINING = {
    *("optimizer", "learning_rate", "schedule", "batch_size", "epochs", "shift", "time_budget"),
    *("tune", "seed", "device", "precision", "model", "code_size", "bits"),
    *("backbone", "pictures", "resolution"),
}
"""Left out of the digest: these affect outputs only through the weights and the manifest."""


@dataclass(frozen=True)
class Sources:
    """What a model is made from. Each part is read when it is first needed."""

    statistics_uri: str
    transformed_uri: str
    graph_uri: str
    pca_uri: str
    predecessor_folder: str
    """The version whose codes the model is to keep, or ""."""
    code_digest: str

    @cached_property
    def layout(self) -> Layout:
        """The layout of the transformed rows."""
        return read_layout(self.graph_uri)

    @cached_property
    def training(self) -> Rows:
        """The transformed training split."""
        return read_rows(self.transformed_uri, "train", self.layout.width)

    @cached_property
    def validation(self) -> Rows:
        """The transformed validation split."""
        return read_rows(self.transformed_uri, "validation", self.layout.width)

    @cached_property
    def anomalies(self) -> np.ndarray | None:
        """Some of the rows whose label is not the normal one, if there are any."""
        if not files.shards(self.transformed_uri, ANOMALIES):
            return None
        return read_rows(self.transformed_uri, ANOMALIES, self.layout.width).sample(MAX_ANOMALIES).x

    @property
    def is_all_labelled(self) -> bool:
        """Whether every training row has a label, by the first chunk of them."""
        return bool((self.training.loaders[0]().labels >= 0).all())

    @cached_property
    def pca(self) -> Pca:
        """PCA of the training split."""
        return read_pca(self.pca_uri)

    @cached_property
    def predecessor(self) -> Teacher | None:
        """The version in `predecessor_folder`, working in this layout's units."""
        if not self.predecessor_folder:
            return None
        folder = location(self.predecessor_folder)
        predictor = ConvertingPredictor(SavedModelPredictor(folder), self.layout)
        return Teacher(predictor, read_manifest(folder).model)


def write_model(
    autoencoder: Autoencoder,
    summary: ModelSummary,
    options: ModelOptions,
    sources: Sources,
    uri: str,
    baseline: LinearDistance | None = None,
    masked: MaskedAutoencoder | None = None,
    monitor: FittedMonitor | None = None,
    inspection: Inspection | None = None,
) -> None:
    """Fits the heads and writes the Model artifact at `uri`. `baseline` goes to `fit_heads`."""
    layout, splits = sources.layout, (sources.training, sources.validation)
    cells = masked
    if masked is None and summary.measure == "imputation" and not layout.dataset.has_ids:
        cells = Regression(sources.pca)  # The gate's baseline, which a reconstruction loses to.
    if layout.dataset.reading.normal is not None and sources.is_all_labelled:
        options = options.model_copy(update={"clean": True})
    heads = fit_heads(
        autoencoder,
        summary,
        options,
        layout.blocks,
        layout.error_groups,
        *splits,
        sources.predecessor,
        baseline,
        cells,
        sources.anomalies,
    )
    manifest = Manifest(
        digest="",
        goal=options.goal,
        dataset=layout.dataset,
        model=summary,
        error_names=layout.error_names,
        usual=read_reference(sources.statistics_uri, layout.dataset, layout.units.vocabularies),
        monitoring=monitor and monitor.settings,
    )
    weights = [*heads.get_weights(), *(monitor.weights if monitor else ())]
    weights += inspection.inspector.get_weights() if inspection else []
    manifest = manifest.model_copy(
        update={"digest": _digest(heads, weights, manifest, options, sources)}
    )
    transform_fn = load_transform_fn(sources.graph_uri, layout)
    with uploaded(location(uri)) as folder:
        export(heads, transform_fn, layout, manifest, folder / SERVING_FOLDER, monitor, inspection)
        autoencoder.save(folder / KERAS_FILE)


def _digest(
    heads: Heads,
    weights: list[np.ndarray],
    manifest: Manifest,
    options: ModelOptions,
    sources: Sources,
) -> str:
    parts = [
        manifest.model_dump_json(exclude={"model": {"tuning", "training_digest"}}),
        sources.layout.units.model_dump_json(),
        heads.autoencoder.recipe.model_dump_json(exclude={"presets"}),
        options.model_dump_json(exclude=ONLY_FOR_TRAINING),
        sources.code_digest,
    ]
    digest = hashlib.sha256("\0".join(parts).encode())
    for array in weights:
        digest.update(array.tobytes())
    return digest.hexdigest()
