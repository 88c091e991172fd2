"""The Evaluator alone, on a model that the Trainer wrote."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from diabolo.components.artifacts.blessing import read_verdict
from diabolo.components.artifacts.exported_model import serving_folder
from diabolo.components.artifacts.raw_examples import Contents
from diabolo.components.artifacts.report_samples import Gallery, SampledRows, read_part
from diabolo.components.evaluator.report_panels import PANELS
from diabolo.schemas.goals import GOALS
from diabolo.schemas.manifest import MANIFEST_FILE
from support.evaluated import DENOISING, denoiser, run_evaluator


@pytest.fixture
def artifacts(tmp_path_factory):
    return denoiser(tmp_path_factory)


def copy_as_version(artifacts, folder, **summary):
    """A copy of the model, with some fields of its manifest's summary changed."""
    shutil.copytree(serving_folder(artifacts["model"].uri), folder)
    manifest = json.loads((folder / MANIFEST_FILE).read_text())
    manifest["model"] |= summary
    (folder / MANIFEST_FILE).write_text(json.dumps(manifest))
    return str(folder)


def test_the_verdict_is_on_all_test_rows_and_is_marked_as_tfx_marks_it(artifacts):
    verdict = read_verdict(artifacts["blessing"].uri)
    rows = read_part(SampledRows, artifacts["report_samples"].uri, "rows")
    assert verdict.test_rows == len(rows.x) == Contents.of(artifacts["examples"].uri).rows["test"]
    error = np.nansum(np.square(rows.x - rows.reconstruction)) / len(rows.x)
    assert verdict.squared_error.model == pytest.approx(error, rel=1e-4)
    assert [comparison.rival for comparison in verdict.comparisons] == ["PCA"]
    assert Path(artifacts["blessing"].uri, "BLESSED").exists()
    assert artifacts["blessing"].get_int_custom_property("blessed") == 1


def test_a_model_is_level_with_itself_and_its_codes_have_not_moved(artifacts, tmp_path):
    served = copy_as_version(artifacts, tmp_path / "2")
    earlier = copy_as_version(artifacts, tmp_path / "1")
    outputs = run_evaluator(artifacts, tmp_path, DENOISING, served=served, earlier=earlier)
    verdict = read_verdict(outputs["blessing"].uri)
    assert [c.rival for c in verdict.comparisons] == ["PCA", "version 2", "version 1"]
    assert all(comparison.is_level for comparison in verdict.comparisons[1:])
    assert (verdict.movement.codes, verdict.movement.hashes) == pytest.approx((0, 0), abs=1e-5)


def test_a_version_with_another_code_size_is_not_compared(artifacts, tmp_path):
    served = copy_as_version(artifacts, tmp_path / "1", code_size=5)
    outputs = run_evaluator(artifacts, tmp_path, DENOISING, served=served)
    verdict = read_verdict(outputs["blessing"].uri)
    assert len(verdict.comparisons) == 1
    assert verdict.no_rival.endswith("its code has size 5, not 3")


def test_the_goals_panel_holds_the_noisy_rows(artifacts):
    panel = read_part(Gallery, artifacts["report_samples"].uri, "panel")
    assert panel.names[:, 0].tolist() == ["Original", "Noisy", "Model", "PCA"]
    assert np.nanmax(np.abs(panel.x[1] - panel.x[0])) > 0.1


def test_every_panel_that_a_goal_names_exists():
    assert {goal.panel for goal in GOALS.values()} - {None} == PANELS.keys()
