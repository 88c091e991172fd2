"""The Reporter alone, and the reports of whole runs, in a real browser."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf

from diabolo.components.artifacts.exported_model import serving_folder
from diabolo.components.artifacts.predictors import SavedModelPredictor
from diabolo.components.artifacts.report_samples import Gallery, SampledRows, read_part
from diabolo.components.reporter.component import REPORT_FILE, Reporter
from diabolo.pipeline import RunResult
from diabolo.pipeline.history.metadata import steps_of
from diabolo.schemas.config import RunConfig, load_config
from diabolo.serving import load
from diabolo.storage.workspace import Workspace
from support.browser import chromium, opened
from support.components import run_component
from support.evaluated import denoiser, evaluate_table
from support.runs import mixed_table

HOSTILE = "<script>alert(1)</script><a href='http://localhost/'>&amp;"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def outputs(workspace, run):
    steps = steps_of(Workspace(workspace), run).values()
    return {name: Path(artifact.uri) for step in steps for name, artifact in step.outputs.items()}


@pytest.fixture
def inputs(tmp_path_factory, tmp_path):
    """The Reporter's input artifacts. The blessing and the samples are copies, free to change."""
    artifacts = dict(denoiser(tmp_path_factory))
    for name in ("blessing", "report_samples"):
        copy = shutil.copytree(artifacts[name].uri, tmp_path / name)
        artifacts[name] = SimpleNamespace(uri=str(copy))
    return artifacts


def run_reporter(inputs, folder, served="", data="table.csv"):
    config = RunConfig(data=data).model_dump_json()
    report = run_component(Reporter, folder, **inputs, config=config, served=str(served))["report"]
    return Path(report.uri, REPORT_FILE)


def rewrite_rows(inputs, change):
    path = Path(inputs["report_samples"].uri, "rows.npz")
    stored = dict(np.load(path))
    np.savez(path, **stored | change(stored))


def check(page, troubles, path):
    assert troubles == []
    assert path.stat().st_size < 5_000_000
    assert page.locator(".chart").count() == page.locator(".chart .plot-container").count() > 0
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_table_on_a_phone(browser, table_run):
    path, errors = Path(table_run.result["report"]), table_run.result["squared_error"]
    with opened(browser, path, width=380) as (page, troubles):
        check(page, troubles, path)
        gain = 1 - errors["model"] / errors["pca"]
        verdict = f"The model passed: by squared error, it is {gain:.1%} better than PCA."
        assert page.inner_text("h1") == verdict
        assert page.locator(".chart").count() == 7
        assert "Body Mass (g)" in page.inner_text("table.rows")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "drawn", "words"),
    [
        ("image", "#goal img", "Samples"),
        ("sequence", "#quality polyline", "Reconstructions"),
        ("mixed", "#goal td.words", "because of"),
    ],
)
def test_each_kind_of_data_is_drawn_as_suits_it(browser, kind_runs, kind, drawn, words):
    path = kind_runs[kind].result.report
    with opened(browser, path) as (page, troubles):
        check(page, troubles, path)
        assert page.locator(drawn).count() >= 16
        assert words in page.inner_text("main")


@pytest.mark.slow
def test_the_strangest_rows_are_those_that_score_highest(kind_runs):
    run = kind_runs["mixed"]
    uri = str(outputs(run.workspace, run.result.run)["report_samples"])
    model = SavedModelPredictor(run.workspace / "serving/model/1")
    sampled, panel = read_part(SampledRows, uri, "rows"), read_part(Gallery, uri, "panel")
    assert len(sampled.x) == run.result.rows["test"]
    highest = np.argsort(-model.predict(sampled.x)["score"])[: len(panel.captions)]
    np.testing.assert_allclose(panel.x[0], sampled.x[highest], atol=1e-6)
    scores = load(run.workspace).score(run.data)
    for caption in panel.captions:
        p_value = float(caption.split(" · ")[1].removeprefix("p = "))
        assert np.isclose(scores["p_value"], p_value, rtol=0.07).any()


def test_users_text_stays_text_and_drift_is_listed(browser, tmp_path_factory, tmp_path):
    table = mixed_table(300, seed=1).rename(columns={"size": "<script>"})
    table = table.replace({"Dream": HOSTILE, "a": "<b>bold</b>", "b": HOSTILE})
    table["depth"] += 2
    inputs = evaluate_table(table, tmp_path, {"goal": "hash", "bits": 8, "epochs": 1})
    served = serving_folder(denoiser(tmp_path_factory)["model"].uri)

    path = run_reporter(inputs, tmp_path, served, data=HOSTILE)
    with opened(browser, path) as (page, troubles):
        check(page, troubles, path)
        assert page.locator("main script, main a").count() == 0
        assert HOSTILE in page.inner_text(".eyebrow")
        assert "<script>" in page.inner_text("#data")
        assert "bits off" in page.inner_text("#goal")
        in_charts = page.locator(".chart text").all_text_contents()
        assert {"<script>", "<b>bold</b>"} <= set(in_charts)

        listed = page.locator("#drift td:first-child").all_text_contents()
        drifted = page.locator("#drift .notable td:first-child").all_text_contents()
        assert drifted == listed[:2] == ["depth", "island"]
        assert set(listed[2:]) == {"Body Mass (g)", "length", "sensor"}
        assert f"new: {HOSTILE}" in page.inner_text("#drift")


def test_a_version_without_a_reference_distribution_is_said_to_have_none(inputs, tmp_path):
    served = shutil.copytree(serving_folder(inputs["model"].uri), tmp_path / "1")
    manifest = json.loads((served / "assets.extra/manifest.json").read_text())
    del manifest["usual"]
    (served / "assets.extra/manifest.json").write_text(json.dumps(manifest))
    assert "nothing to compare with" in run_reporter(inputs, tmp_path, served).read_text()


def test_a_model_that_gives_nan_still_gets_a_page(browser, inputs, tmp_path):
    rewrite_rows(inputs, lambda rows: {n: rows[n] * np.nan for n in ("code", "reconstruction")})
    stored = Path(inputs["blessing"].uri, "verdict.json")
    verdict = json.loads(stored.read_text())
    verdict |= {"comparisons": [], "refusals": ["It gives values that are not finite."]}
    verdict["squared_error"]["model"] = None
    stored.write_text(json.dumps(verdict))

    path = run_reporter(inputs, tmp_path)
    with opened(browser, path) as (page, troubles):
        check(page, troubles, path)
        assert page.inner_text("h1") == "The model was refused."
        assert "not finite" in page.inner_text("header")


def test_one_test_row_and_a_code_of_one_number_are_enough(inputs, tmp_path):
    rewrite_rows(inputs, lambda rows: {n: v[:1] for n, v in rows.items()})
    rewrite_rows(inputs, lambda rows: {"code": rows["code"][:, :1]})
    page = run_reporter(inputs, tmp_path).read_text()
    assert "Map of the codes" in page
    assert page.count("<th>Noisy</th>") == 8


def test_a_notebook_shows_the_report_and_its_settings_repeat_the_run(browser, table_run, tmp_path):
    notebook = tmp_path / "notebook.html"
    notebook.write_text(RunResult.model_validate(table_run.result)._repr_html_(), encoding="utf-8")
    with opened(browser, notebook) as (page, troubles):
        assert troubles == []
        (tmp_path / "run.yaml").write_text(page.frames[1].text_content("#settings pre"))
    config = load_config(tmp_path / "run.yaml", [], {})
    assert (config.data, config.bits, config.missing) == (str(table_run.data), 12, ("-200",))


def test_tensorboard_logs_hold_the_learning_curves(table_run):
    [log] = outputs(table_run.workspace, table_run.result["run"])["model_run"].glob("*tfevents*")
    events = list(tf.compat.v1.train.summary_iterator(str(log)))[1:]
    last = {value.tag: value.simple_value for value in events[-1].summary.value}
    assert [event.step for event in events] == list(range(1, len(events) + 1))
    assert {"reconstruction", "validation"} < last.keys()
    assert np.ceil(last["epoch"]) == table_run.result["model"]["epochs"]
