"""The report of real runs, in a real browser."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf

from diabolo.components.evaluator.report_samples import Denoised, Sampled, Strangest, read_exhibit
from diabolo.components.reporter.component import REPORT_FILE, Reporter
from diabolo.pipeline import RunResult
from diabolo.pipeline.history.metadata import steps_of
from diabolo.schemas.config import RunConfig, load_config
from diabolo.serving import load
from diabolo.storage.workspace import Workspace
from support.browser import chromium, opened

INPUTS = ("examples", "anomalies", "pca", "model", "model_run", "blessing", "exhibit")
HOSTILE = "<script>alert(1)</script><a href='http://localhost/'>&amp;"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def outputs(workspace, run):
    steps = steps_of(Workspace(workspace), run).values()
    return {name: Path(artifact.uri) for step in steps for name, artifact in step.outputs.items()}


@pytest.fixture
def inputs(table_run, tmp_path):
    """Copies of what the Reporter read, to be changed."""
    found = outputs(table_run.workspace, table_run.result["run"])
    return {name: shutil.copytree(found[name], tmp_path / name) for name in INPUTS}


def reported(inputs, served="", data="table.csv"):
    folder = inputs["model"].parent
    artifacts = {name: SimpleNamespace(uri=str(path)) for name, path in inputs.items()}
    config = RunConfig(data=data).model_dump_json()
    Reporter.test_call(
        **artifacts, report=SimpleNamespace(uri=str(folder)), config=config, served=str(served)
    )
    return folder / REPORT_FILE


def rewrite(path, **changes):
    np.savez(path, **dict(np.load(path)) | changes)


def assets(inputs):
    return inputs["model"] / "Format-Serving" / "assets.extra"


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


def test_the_strangest_rows_are_those_that_score_highest(kind_runs):
    run = kind_runs["mixed"]
    exhibit = str(outputs(run.workspace, run.result.run)["exhibit"])
    sampled, strangest = read_exhibit(exhibit, Sampled), read_exhibit(exhibit, Strangest)
    assert len(sampled.x) == run.result.rows["test"]
    highest = np.argsort(-sampled.score)[: len(strangest.x)]
    np.testing.assert_array_equal(strangest.strings, sampled.strings[highest])
    scores = load(run.workspace).score(run.data)
    for p_value in strangest.p_value:
        assert np.isclose(scores["p_value"], p_value, rtol=0.02).any()


def test_users_text_stays_text_and_the_other_goals_are_drawn(browser, inputs):
    for name in ("manifest.json", "units.json"):
        text = (assets(inputs) / name).read_text()
        text = text.replace('"name":"size"', '"name":"<script>"').replace("Dream", HOSTILE)
        (assets(inputs) / name).write_text(text.replace('"goal":"encode"', '"goal":"hash"'))
    sampled = read_exhibit(str(inputs["exhibit"]), Sampled)
    labels = np.where(sampled.labels == b"a", b"<b>bold</b>", HOSTILE.encode())
    rewrite(inputs["exhibit"] / "sampled.npz", labels=labels, code=sampled.code[:, :2])

    path = reported(inputs, served=assets(inputs).parent, data=HOSTILE)
    with opened(browser, path) as (page, troubles):
        check(page, troubles, path)
        assert page.locator("main script, main a").count() == 0
        assert HOSTILE in page.inner_text(".eyebrow")
        assert "<script>" in page.inner_text("#data")
        assert "bits off" in page.inner_text("#goal")
        in_charts = page.locator(".chart text").all_text_contents()
        assert {"<script>", "<b>bold</b>"} <= set(in_charts)


def test_noisy_rows_are_shown_beside_their_cleaned_versions(inputs):
    sampled = read_exhibit(str(inputs["exhibit"]), Sampled)
    cleaned = Denoised(sampled.x[:3] + 0.1, sampled.reconstruction[:3])
    np.savez(inputs["exhibit"] / "denoised.npz", **cleaned._asdict())
    assert reported(inputs).read_text().count("<th>Noisy</th>") == 3


def test_a_model_that_gives_nan_still_gets_a_page(browser, inputs):
    sampled = read_exhibit(str(inputs["exhibit"]), Sampled)
    broken = {name: getattr(sampled, name) * np.nan for name in ("code", "reconstruction")}
    rewrite(inputs["exhibit"] / "sampled.npz", **broken)
    verdict = json.loads((inputs["blessing"] / "verdict.json").read_text())
    verdict |= {"comparisons": [], "refusals": ["It gives values that are not finite."]}
    verdict["squared_error"]["model"] = None
    (inputs["blessing"] / "verdict.json").write_text(json.dumps(verdict))

    path = reported(inputs)
    with opened(browser, path) as (page, troubles):
        check(page, troubles, path)
        assert page.inner_text("h1") == "The model was refused."
        assert "not finite" in page.inner_text("header")


def test_one_test_row_and_a_code_of_one_number_are_enough(inputs):
    sampled = read_exhibit(str(inputs["exhibit"]), Sampled)
    one = {name: values[:1] for name, values in sampled._asdict().items()}
    rewrite(inputs["exhibit"] / "sampled.npz", **one | {"code": sampled.code[:1, :1]})
    assert "Map of the codes" in reported(inputs).read_text()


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
