"""The pipeline's tasks as a Kubeflow `PipelineSpec`: TFX's components, between two of our own."""

import json
from typing import Any, get_type_hints

from tfx.v1.dsl.experimental import RuntimeParameter
from tfx.v1.orchestration.experimental import KubeflowV2DagRunner, KubeflowV2DagRunnerConfig

from ..pipeline.definition import NEVER_CACHED, build_pipeline
from ..pipeline.parameters import Parameters
from ..schemas.config import RunConfig
from .documents import Document
from .escaping import escaped_json
from .run_parameters import PREPARE, FixedSettings, run_parameters

PARAMETERS = get_type_hints(Parameters)
TYPES = {str: "STRING", int: "NUMBER_INTEGER"}
OUTCOME_INPUTS = {"blessing": "Evaluator", "pushed_model": "Pusher", "report": "Reporter"}


def pipeline_spec(config: RunConfig, fixed: FixedSettings, image: str) -> Document:
    """The `PipelineSpec` as a dict. Its run parameters default to `config`."""
    spec = _components(config, image)
    for name, task in spec["root"]["dag"]["tasks"].items():
        task["cachingOptions"] = {"enableCache": name not in NEVER_CACHED}
        _take_parameters_from_prepare(task)
    _add_prepare(spec, fixed, image)
    _add_outcome(spec, image)
    spec["root"]["inputDefinitions"] = {
        "parameters": {
            name: {"parameterType": "STRING", "defaultValue": value, "isOptional": True}
            for name, value in run_parameters(config).items()
        }
    }
    # Protobuf's maps have no order, and the same settings should give the same file.
    return json.loads(json.dumps(spec, sort_keys=True))


def _components(config: RunConfig, image: str) -> Document:
    placeholders: Any = {
        name: RuntimeParameter(name, ptype=kind) for name, kind in PARAMETERS.items()
    }
    settings = KubeflowV2DagRunnerConfig(
        default_image=image, default_commands=_command("component"), use_pipeline_spec_2_1=True
    )
    pipeline = build_pipeline(config, Parameters(**placeholders))
    return KubeflowV2DagRunner(settings).run(pipeline, write_out=False)["pipelineSpec"]


def _take_parameters_from_prepare(task: Document) -> None:
    """TFX's own way to take another task's output names a task that does not exist."""
    for source in task["inputs"].get("parameters", {}).values():
        if key := source.pop("componentInputParameter", None):
            source["taskOutputParameter"] = {"producerTask": PREPARE, "outputParameterKey": key}
            task["dependentTasks"] = sorted({PREPARE, *task.get("dependentTasks", ())})


def _add_prepare(spec: Document, fixed: FixedSettings, image: str) -> None:
    sources = {
        "data": {"componentInputParameter": "data"},
        "settings": {"componentInputParameter": "settings"},
        "fixed": {"runtimeValue": {"constant": escaped_json(fixed.model_dump_json())}},
        # A client may switch the cache on for every task. The run's id still keeps this one out.
        "run": {"runtimeValue": {"constant": "{{$.pipeline_job_uuid}}"}},
    }
    outputs = {name: {"parameterType": TYPES[kind]} for name, kind in PARAMETERS.items()}
    component = {
        "inputDefinitions": {"parameters": {key: {"parameterType": "STRING"} for key in sources}},
        "outputDefinitions": {"parameters": outputs},
    }
    _add_task(spec, PREPARE, image, component, {"inputs": {"parameters": sources}})


def _add_outcome(spec: Document, image: str) -> None:
    types, sources = {}, {}
    for key, producer in OUTCOME_INPUTS.items():
        output = spec["components"][producer]["outputDefinitions"]["artifacts"][key]
        types[key] = {"artifactType": dict(output["artifactType"])}
        sources[key] = {"taskOutputArtifact": {"producerTask": producer, "outputArtifactKey": key}}
    task = {"inputs": {"artifacts": sources}, "dependentTasks": sorted(OUTCOME_INPUTS.values())}
    _add_task(spec, "Outcome", image, {"inputDefinitions": {"artifacts": types}}, task)


def _add_task(spec: Document, name: str, image: str, component: Document, task: Document) -> None:
    label = f"{name}_executor"
    container = {"image": image, "command": _command(name.lower()), "args": ["{{$}}"]}
    spec["deploymentSpec"]["executors"][label] = {"container": container}
    spec["components"][name] = component | {"executorLabel": label}
    spec["root"]["dag"]["tasks"][name] = task | {
        "taskInfo": {"name": name},
        "componentRef": {"name": name},
        "cachingOptions": {"enableCache": False},
    }


def _command(task: str) -> list[str]:
    return ["python", "-m", f"{__package__}.tasks.{task}"]
