"""Tuner: TFX's own, with a search of ours. It runs only under `--tune`."""

from posixpath import dirname
from typing import Any

from tfx.v1.components import FnArgs, Tuner, TunerFnResult
from tfx.v1.proto import EvalArgs, TrainArgs  # pyright: ignore[reportAttributeAccessIssue]

from ..models.tuning import BayesianTuner, TuningTask
from ..schemas.dataset import TRAINING_SPLITS
from ..schemas.model_options import ModelOptions
from .artifacts.pca import read_pca
from .artifacts.transform_graph import read_layout
from .artifacts.transformed_examples import read_rows
from .progress import log_progress


def tuner(transformed: Any, transform_graph: Any, pca: Any, config: Any) -> Any:
    """Gives the component, whose outputs the Trainer takes. `config` is JSON, with `options`."""
    training, validation = TRAINING_SPLITS
    stock = Tuner(
        examples=transformed,
        transform_graph=transform_graph,
        base_model=pca,
        tuner_fn=f"{__name__}.{tuner_fn.__name__}",
        train_args=TrainArgs(splits=[training]),
        eval_args=EvalArgs(splits=[validation]),
    )
    # The constructor takes only a dictionary, and on Kubeflow this is another task's output.
    stock.exec_properties["custom_config"] = config
    return stock


def tuner_fn(fn_args: FnArgs) -> TunerFnResult:
    """Gives TFX's Tuner the search to run."""
    options = ModelOptions.model_validate_json(fn_args.custom_config["options"])
    layout = read_layout(fn_args.transform_graph_path)
    # TFX gives paths within the artifacts: URI/Split-train/* and URI/Format-Serving.
    transformed, pca = dirname(dirname(fn_args.train_files[0])), dirname(fn_args.base_model)
    training, validation = (read_rows(transformed, s, layout.width) for s in TRAINING_SPLITS)
    task = TuningTask(
        options, layout.blocks, layout.error_groups, training, validation, read_pca(pca)
    )
    return TunerFnResult(BayesianTuner(task, options.tune or 1, log_progress), fit_kwargs={})
