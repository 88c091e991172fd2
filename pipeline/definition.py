"""The one function that wires the components, for any runner."""

from typing import Any

from tfx.orchestration.pipeline import Pipeline

from ..components.baseline import Baseline
from ..components.data_checks import data_checks
from ..components.evaluator.component import Evaluator
from ..components.example_gen import ExampleGen
from ..components.pusher import Pusher
from ..components.reporter.component import Reporter
from ..components.trainer.component import Trainer
from ..components.transform import Transform
from ..components.tuner import tuner
from ..schemas.beam import beam_arguments
from ..schemas.config import RunConfig
from ..storage.workspace import Workspace
from .parameters import Parameters

PIPELINE_NAME = "diabolo"

NEVER_CACHED = ("Pusher",)
"""What is served may have changed since the same model was last pushed."""


def build_pipeline(config: RunConfig, given: Parameters, metadata_config: Any = None) -> Pipeline:
    """`given` holds values for a local run, and stand-ins for them when compiling for Kubeflow."""
    example_gen = ExampleGen(
        options=given.data_options,
        digest=given.data_digest,
        files_digest=given.files_digest,
        workspace=given.workspace,
        served=given.read_as,
    )
    examples = example_gen.outputs["examples"]
    statistics, schema, validator = data_checks(examples)
    transform = Transform(examples=examples)
    transformed = transform.outputs["transformed"]
    transform_graph = transform.outputs["transform_graph"]
    baseline = Baseline(
        transformed=transformed, transform_graph=transform_graph, components=given.components
    )
    pca = baseline.outputs["pca"]
    learnt_from = {"transformed": transformed, "transform_graph": transform_graph, "pca": pca}
    tuning = [tuner(**learnt_from, config=given.tuner_config)] if config.tune else []
    trainer = Trainer(
        **learnt_from,
        **(tuning[0].outputs if tuning else {}),
        options=given.model_options,
        checkpoints=given.checkpoints,
        code_digest=given.code_digest,
        predecessor=given.predecessor,
        predecessor_digest=given.predecessor_digest,
    )
    evaluator = Evaluator(
        **learnt_from,
        examples=examples,
        trained=trainer.outputs["model"],
        options=given.model_options,
        code_digest=given.code_digest,
        served=given.served,
        served_digest=given.served_digest,
        anew=given.anew,
        earlier=given.earlier,
    )
    pusher = Pusher(
        model=evaluator.outputs["model"],
        blessing=evaluator.outputs["blessing"],
        base=given.base,
        recipe=given.recipe,
        files_digest=given.files_digest,
        force=given.force,
        newest=given.newest,
    )
    reporter = Reporter(
        examples=examples,
        anomalies=validator.outputs["anomalies"],
        pca=pca,
        model=evaluator.outputs["model"],
        model_run=trainer.outputs["model_run"],
        blessing=evaluator.outputs["blessing"],
        exhibit=evaluator.outputs["exhibit"],
        served=given.served,
        config=given.config,
    )
    transform.add_upstream_node(validator)
    reporter.add_upstream_node(pusher)
    data_steps = [example_gen, statistics, schema, validator, transform, baseline]
    return Pipeline(
        PIPELINE_NAME,
        pipeline_root=str(Workspace(config.workspace).artifacts),
        metadata_connection_config=metadata_config,
        components=[*data_steps, *tuning, trainer, evaluator, pusher, reporter],
        enable_cache=True,
        beam_pipeline_args=[*beam_arguments(config.beam)],
    )
