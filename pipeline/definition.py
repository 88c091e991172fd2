"""The one function that wires the components, for any runner."""

from typing import Any

from tfx.v1.dsl import Pipeline

from ..compat.beam_options import beam_arguments
from ..compat.tfx import ExampleValidator, SchemaGen
from ..components.baseline import Baseline
from ..components.evaluator.component import Evaluator
from ..components.example_gen import ExampleGen
from ..components.pusher import Pusher
from ..components.reporter.component import Reporter
from ..components.statistics_gen import StatisticsGen
from ..components.trainer.component import Trainer
from ..components.transform import Transform
from ..components.tuner import tuner
from ..schemas.config import RunConfig
from ..storage.workspace import Workspace
from .parameters import Parameters

PIPELINE_NAME = "diabolo"

NEVER_CACHED = ("Pusher",)
"""What is served may have changed since the same model was last pushed."""


def build_pipeline(config: RunConfig, given: Parameters, metadata_config: Any = None) -> Pipeline:
    """Builds the TFX pipeline.

    Args:
        config: The run's settings.
        given: The components' parameters: values for a local run, and placeholders for Kubeflow.
        metadata_config: The connection to ML Metadata, for a runner that does not bring its own.
    """
    # Reads the user's files into three splits of raw rows, and runs any backbone on them.
    example_gen = ExampleGen(
        options=given.data_options,
        digest=given.data_digest,
        files_digest=given.files_digest,
        workspace=given.workspace,
        served=given.read_as,
        encoders=given.encoders,
    )
    examples = example_gen.outputs["examples"]

    # Computes the statistics, from which the model's reference distribution for drift is taken.
    statistics_gen = StatisticsGen(examples=examples)
    statistics = statistics_gen.outputs["statistics"]

    # Infers a schema from the training rows, and checks the test rows against it.
    schema_gen = SchemaGen(statistics=statistics, exclude_splits=["test"])
    example_validator = ExampleValidator(
        statistics=statistics, schema=schema_gen.outputs["schema"], exclude_splits=["train"]
    )

    # Learns the preprocessing, and applies it to the training and validation rows.
    transform = Transform(examples=examples, vector_rule=given.vector_rule)
    transform.add_upstream_node(example_validator)

    # Fits PCA, which the model starts from and is compared with.
    baseline = Baseline(**transform.outputs, components=given.components)
    training_inputs = {**transform.outputs, **baseline.outputs}

    # Searches for hyperparameters if asked to, and then trains and exports the model.
    tuners = [tuner(**training_inputs, config=given.tuner_config)] if config.tune else []
    trainer = Trainer(
        **training_inputs,
        **(tuners[0].outputs if tuners else {}),
        statistics=statistics,
        examples=examples,
        options=given.model_options,
        checkpoints=given.checkpoints,
        code_digest=given.code_digest,
        predecessor=given.predecessor,
        predecessor_digest=given.predecessor_digest,
    )

    # Blesses the model if it is no worse than its baseline and the served version.
    evaluator = Evaluator(
        **training_inputs,
        examples=examples,
        statistics=statistics,
        trained=trainer.outputs["model"],
        options=given.model_options,
        code_digest=given.code_digest,
        served=given.served,
        served_digest=given.served_digest,
        anew=given.anew,
        earlier=given.earlier,
    )

    # Publishes a blessed model as the next version.
    pusher = Pusher(
        model=evaluator.outputs["model"],
        blessing=evaluator.outputs["blessing"],
        base=given.base,
        recipe=given.recipe,
        files_digest=given.files_digest,
        force=given.force,
        newest=given.newest,
    )

    # Writes the HTML report, whatever the verdict.
    reporter = Reporter(
        **evaluator.outputs,
        examples=examples,
        anomalies=example_validator.outputs["anomalies"],
        pca=baseline.outputs["pca"],
        model_run=trainer.outputs["model_run"],
        served=given.served,
        config=given.config,
    )
    reporter.add_upstream_node(pusher)

    data_steps = [example_gen, statistics_gen, schema_gen, example_validator, transform, baseline]
    return Pipeline(
        pipeline_name=PIPELINE_NAME,
        pipeline_root=str(Workspace(config.workspace).artifacts),
        components=[*data_steps, *tuners, trainer, evaluator, pusher, reporter],
        enable_cache=True,
        metadata_connection_config=metadata_config,
        beam_pipeline_args=[*beam_arguments(config.beam)],
    )
