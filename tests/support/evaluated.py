"""Small models that were trained and evaluated one component at a time, for the later ones."""

from functools import cache

import tensorflow_data_validation as tfdv
from tfx.v1.types.standard_artifacts import ExampleAnomalies

from diabolo.components.evaluator.component import Evaluator
from diabolo.schemas.model_options import ModelOptions
from support.components import run_component, run_data_steps, run_trainer
from support.runs import SENTINEL, mixed_table

DENOISING = {"goal": "denoise", "code_size": 3, "epochs": 2}


def run_evaluator(artifacts, folder, options, **given):
    """Gives the Evaluator's outputs for the artifacts of `run_data_steps` and `run_trainer`."""
    given |= {"trained": artifacts["model"], "options": ModelOptions(**options).model_dump_json()}
    return run_component(Evaluator, folder, **artifacts | given)


def load_statistics(artifact, split):
    return tfdv.load_stats_binary(f"{artifact.uri}/Split-{split}/FeatureStats.pb")


def validate(statistics, folder):
    """Does with TFDV what SchemaGen and ExampleValidator do, and gives the anomalies artifact."""
    schema = tfdv.infer_schema(load_statistics(statistics, "train"))
    found = tfdv.validate_statistics(load_statistics(statistics, "test"), schema)
    (folder / "anomalies/Split-test").mkdir(parents=True)
    (folder / "anomalies/Split-test/SchemaDiff.pb").write_bytes(found.SerializeToString())
    anomalies = ExampleAnomalies()
    anomalies.uri = str(folder / "anomalies")
    return anomalies


def evaluate_table(table, folder, options):
    """Every artifact up to the Evaluator's, for a table with the columns of `mixed_table`."""
    table.to_csv(folder / "table.csv", index=False)
    reading = {"label": "label", "id": "id", "missing": SENTINEL}
    artifacts = run_data_steps(folder / "table.csv", folder, **reading)
    artifacts["anomalies"] = validate(artifacts["statistics"], folder)
    artifacts |= run_trainer(artifacts, folder, **options)
    return artifacts | run_evaluator(artifacts, folder, options)


def denoiser(tmp_path_factory):
    """The artifacts of one denoising model, made once in a process. Do not change their files."""
    return _denoiser(tmp_path_factory.getbasetemp() / "denoiser")


@cache
def _denoiser(folder):
    folder.mkdir()
    return evaluate_table(mixed_table(400), folder, DENOISING)
