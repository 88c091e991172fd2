"""Runs one component at a time, in this process, with no orchestrator and no ML Metadata."""

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions

from diabolo import readers
from diabolo.compat.beam_options import beam_arguments
from diabolo.components.baseline import Baseline
from diabolo.components.example_gen import ExampleGen
from diabolo.components.statistics_gen import StatisticsGen
from diabolo.components.trainer.component import Trainer
from diabolo.components.transform import Transform
from diabolo.schemas.data_options import DataOptions
from diabolo.schemas.model_options import ModelOptions


def run_component(component, folder, **given):
    """Calls a function component, and gives its output artifacts by name. They lie in `folder`.

    `given` has its input artifacts and parameters. A parameter that is left out is "" or 0, and a
    name that the component does not take is dropped, so that earlier outputs can be passed whole.
    """
    spec = component.SPEC_CLASS
    arguments = {name: parameter.type() for name, parameter in spec.PARAMETERS.items()}
    arguments |= {name: given[name] for name in given.keys() & {*spec.INPUTS, *spec.PARAMETERS}}
    outputs = {name: channel.type() for name, channel in spec.OUTPUTS.items()}
    for name, artifact in outputs.items():
        path = folder / component.__name__ / name
        path.mkdir(parents=True)
        artifact.uri = str(path)
    if "beam_pipeline" in component.test_call.__annotations__:
        arguments["beam_pipeline"] = beam.Pipeline(options=PipelineOptions(beam_arguments([])))
    component.test_call(**arguments, **outputs)
    return outputs


def run_example_gen(data, folder, **options):
    """Gives {"examples": artifact} for the file `data`. `options` are those of `DataOptions`."""
    options = DataOptions(data=str(data), **options)
    digest = readers.digest(options)
    parameters = {"options": options.model_dump_json(), "digest": digest, "files_digest": digest}
    return run_component(ExampleGen, folder, **parameters)


def run_data_steps(data, folder, **options):
    """Gives the artifacts `examples`, `statistics`, `transformed`, `transform_graph` and `pca`."""
    artifacts = run_example_gen(data, folder, **options)
    artifacts |= run_component(StatisticsGen, folder, **artifacts)
    artifacts |= run_component(Transform, folder, **artifacts)
    return artifacts | run_component(Baseline, folder, **artifacts, components=256)


def run_trainer(artifacts, folder, **options):
    """Gives the artifacts `model` and `model_run`. `options` are those of `ModelOptions`."""
    options = ModelOptions(**options).model_dump_json()
    checkpoints = str(folder / "checkpoints")
    return run_component(Trainer, folder, **artifacts, options=options, checkpoints=checkpoints)
