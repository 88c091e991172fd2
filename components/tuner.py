"""Tuner: TFX's own, with a search of ours. It runs only under `--tune`."""

import json
import logging
from posixpath import dirname
from typing import Any

from keras_tuner import HyperParameters
from tfx.components import Tuner
from tfx.components.trainer.fn_args_utils import FnArgs
from tfx.components.tuner.component import TunerFnResult

from ..models.tuning import Search, Task, changes
from ..schemas.dataset import TRAINING_SPLITS
from ..schemas.model_options import ModelOptions
from ..schemas.results.tuning import Trial, Tuning
from .artifacts import files
from .artifacts.pca import read_pca
from .artifacts.transform_graph import read_layout
from .artifacts.transformed_examples import read_rows
from .protos import trainer_pb2

log = logging.getLogger(__name__)


def tuner(transformed: Any, transform_graph: Any, pca: Any, config: Any) -> Any:
    """Its outputs have the names of the Trainer's inputs. `config` is JSON, with `options`."""
    training, validation = TRAINING_SPLITS
    stock = Tuner(
        examples=transformed,
        transform_graph=transform_graph,
        base_model=pca,
        tuner_fn=f"{__name__}.{tuner_fn.__name__}",
        train_args=trainer_pb2.TrainArgs(splits=[training]),
        eval_args=trainer_pb2.EvalArgs(splits=[validation]),
    )
    # The constructor takes only a dictionary, and on Kubeflow this is another task's output.
    stock.exec_properties["custom_config"] = config
    return stock


def tuner_fn(given: FnArgs) -> TunerFnResult:
    options = ModelOptions.model_validate_json(given.custom_config["options"])
    layout = read_layout(given.transform_graph_path)
    # TFX gives paths within the artifacts: URI/Split-train/* and URI/Format-Serving.
    transformed, pca = dirname(dirname(given.train_files[0])), dirname(given.base_model)
    training, validation = (read_rows(transformed, s, layout.width) for s in TRAINING_SPLITS)
    task = Task(options, layout.blocks, layout.error_groups, training, validation, read_pca(pca))
    return TunerFnResult(Search(task, options.tune or 1, log_progress), fit_kwargs={})


def log_progress(progress: Any) -> None:
    """The local runner passes these records on to its progress bar."""
    log.info("%s", progress, extra={"progress": progress})


def read_tuning(best_uri: str, results_uri: str) -> Tuning:
    best = json.loads(files.read_bytes(f"{best_uri}/best_hyperparameters.txt"))
    trials = [
        Trial(number=result.pop("trial_id"), validation=result.pop("score"), settings=result)
        for result in json.loads(files.read_bytes(f"{results_uri}/tuner_results.json"))
    ]
    return Tuning(chosen=changes(HyperParameters.from_config(best)), trials=tuple(trials))
