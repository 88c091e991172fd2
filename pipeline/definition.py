"""The one function that wires the components, for any runner."""

from pathlib import Path
from typing import Any

from tfx.orchestration.pipeline import Pipeline

from ..components.baseline import LEAST_COMPONENTS, Baseline
from ..components.data_checks import data_checks
from ..components.evaluator.component import Evaluator
from ..components.example_gen import ExampleGen
from ..components.pusher import Pusher
from ..components.reporter.component import Reporter
from ..components.trainer.component import Trainer
from ..components.transform.component import Transform
from ..schemas.beam import LOCAL_RUNNER
from ..schemas.config import RunConfig
from ..schemas.data_options import DataOptions
from ..schemas.model_options import ModelOptions
from ..schemas.workspace import Workspace
from ..serving.versions import read_manifest
from .digests import Digests
from .served import version_to_beat

PIPELINE_NAME = "diabolo"

NEVER_CACHED = ("Pusher",)
"""What is served may have changed since the same model was last pushed."""

BEAM_DEFAULTS = (
    LOCAL_RUNNER,
    # Without an image, each component first builds a source package of TFX.
    "--sdk_container_image=unused",
    # Inferring types from bytecode is a good part of the time that building a pipeline takes.
    "--no_pipeline_type_check",
    "--pickle_library=cloudpickle",
)


def build_pipeline(config: RunConfig, digests: Digests, metadata_config: Any = None) -> Pipeline:
    workspace = Workspace(config.workspace)
    base = workspace.model_base(config.name)
    served: Path | None = version_to_beat(base, digests.recipe)
    model_options = config.only(ModelOptions).model_dump_json()

    example_gen = ExampleGen(
        options=config.only(DataOptions).model_dump_json(),
        digest=digests.data,
        workspace=str(workspace.root),
    )
    examples = example_gen.outputs["examples"]
    statistics, schema, validator = data_checks(examples)
    transform = Transform(examples=examples)
    transformed = transform.outputs["transformed"]
    transform_graph = transform.outputs["transform_graph"]
    baseline = Baseline(
        transformed=transformed,
        transform_graph=transform_graph,
        components=max(LEAST_COMPONENTS, config.code_size or 0),
    )
    trainer = Trainer(
        transformed=transformed,
        transform_graph=transform_graph,
        pca=baseline.outputs["pca"],
        options=model_options,
        checkpoints=str(workspace.checkpoints / digests.recipe),
        code_digest=digests.code,
    )
    evaluator = Evaluator(
        examples=examples,
        transformed=transformed,
        pca=baseline.outputs["pca"],
        model=trainer.outputs["model"],
        options=model_options,
        served=str(served or ""),
        served_digest=read_manifest(served).digest if served else "",
    )
    pusher = Pusher(
        model=trainer.outputs["model"],
        blessing=evaluator.outputs["blessing"],
        base=str(base),
        recipe=digests.recipe,
        force=int(config.force),
    )
    reporter = Reporter(
        examples=examples,
        anomalies=validator.outputs["anomalies"],
        pca=baseline.outputs["pca"],
        model=trainer.outputs["model"],
        model_run=trainer.outputs["model_run"],
        blessing=evaluator.outputs["blessing"],
        exhibit=evaluator.outputs["exhibit"],
        served=str(served or ""),
        config=config.model_dump_json(indent=2),
    )
    transform.add_upstream_node(validator)
    reporter.add_upstream_node(pusher)
    data_steps = [example_gen, statistics, schema, validator, transform, baseline]
    return Pipeline(
        PIPELINE_NAME,
        pipeline_root=str(workspace.artifacts),
        metadata_connection_config=metadata_config,
        components=[*data_steps, trainer, evaluator, pusher, reporter],
        enable_cache=True,
        beam_pipeline_args=[*BEAM_DEFAULTS, *config.beam],
    )
