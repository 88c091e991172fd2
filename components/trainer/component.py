"""Trainer: fits the autoencoder and its heads, and exports the SavedModel."""

import hashlib
import json
import logging
import shutil
from pathlib import Path
from typing import Any

from tfx.types.standard_artifacts import Examples, Model, TransformGraph

from ...models import train
from ...models.heads import fit_heads
from ...schemas.manifest import Manifest
from ...schemas.model_options import ModelOptions
from .. import files
from ..baseline import read_pca
from ..dsl import Input, Output, Text, component
from ..transform.component import TRAINING_SPLITS, read_layout
from ..transform.layout import Layout
from ..transform.rows import row_function
from ..transformed_examples import read_rows
from .export import export

log = logging.getLogger(__name__)


@component
def Trainer(
    transformed: Input[Examples],
    transform_graph: Input[TransformGraph],
    pca: Input[Model],
    model: Output[Model],
    options: Text,
    checkpoints: Text,
    code_digest: Text,
) -> None:
    """An interrupted run resumes from the folder `checkpoints`."""
    settings = ModelOptions.model_validate_json(options)
    layout = read_layout(transform_graph.uri)
    training, validation = (read_rows(transformed.uri, s, layout.width) for s in TRAINING_SPLITS)
    trained = train(
        settings,
        layout.blocks,
        training,
        validation,
        read_pca(pca.uri),
        Path(checkpoints),
        lambda progress: log.info("%s", progress, extra={"progress": progress}),
    )
    heads = fit_heads(
        trained.autoencoder,
        trained.summary,
        settings,
        layout.blocks,
        layout.error_groups,
        training,
        validation,
    )
    manifest = Manifest(
        digest=_digest(heads, layout, trained.summary.model_dump_json() + code_digest),
        goal=settings.goal,
        dataset=layout.dataset,
        model=trained.summary,
        error_names=layout.error_names,
    )
    to_rows = row_function(transform_graph.uri, layout)
    export(trained.autoencoder, heads, to_rows, layout, manifest, serving_folder(model.uri))
    files.write_bytes(json.dumps(trained.history).encode(), f"{model.uri}/history.json")
    shutil.rmtree(checkpoints, ignore_errors=True)


def serving_folder(model_uri: str) -> Path:
    """Where TFX's own components look for a Model artifact's SavedModel."""
    return Path(model_uri) / "Format-Serving"


def _digest(heads: Any, layout: Layout, rest: str) -> str:
    described = layout.dataset.model_dump_json() + layout.units.model_dump_json() + rest
    digest = hashlib.sha256(described.encode())
    for weights in heads.get_weights():
        digest.update(weights.tobytes())
    return digest.hexdigest()
