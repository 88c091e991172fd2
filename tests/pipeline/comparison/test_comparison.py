import json
import shlex
import shutil
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from diabolo.cli.main import app
from diabolo.cli.run_settings import with_settings
from diabolo.cli.settings_options import DATA, MODEL, PUSH, WORKSPACE
from diabolo.pipeline.comparison import compare
from diabolo.pipeline.comparison.candidates import (
    candidates,
    command,
    resized,
    shared_config,
    winner,
)
from diabolo.pipeline.history.metadata import all_runs
from diabolo.pipeline.history.runs import runs
from diabolo.schemas.config import RunConfig, load_config
from diabolo.schemas.errors import InputError
from diabolo.schemas.results.leaderboard import Entry
from diabolo.schemas.slots.unused_settings import SHARED_BY_MODELS
from diabolo.storage.workspace import Workspace
from support.browser import chromium, opened


def parsed(line):
    """The config that `diabolo run` makes of a command line."""
    found, probe = [], typer.Typer()

    @with_settings(WORKSPACE | PUSH | MODEL | DATA)
    def run(config):
        found.append(config)

    probe.command()(run)
    CliRunner().invoke(probe, shlex.split(line)[2:], catch_exceptions=False)
    return found[0]


def test_a_comparison_shares_a_runs_splits_and_artifacts_and_pushes_nothing(table_run, tmp_path):
    workspace = Workspace(shutil.copytree(table_run.workspace, tmp_path / "copy"))
    earlier = list(runs(workspace))
    arguments = ["compare", *table_run.arguments[1:], "-w", str(workspace.root), "--epochs", "40"]

    said = CliRunner().invoke(app, [*arguments, "--model", "none", "--classical", "pca,lda"]).stdout
    assert "LDA: fitted on the labels" in said
    assert "None of these is an autoencoder" in said

    done = CliRunner().invoke(app, [*arguments, "--model", "default,linear", "--json"])
    leaderboard = json.loads(done.stdout)
    entries = {entry["method"]: entry for entry in leaderboard["entries"]}
    assert len(entries) == 11
    pca = table_run.result["squared_error"]["pca"]
    assert entries["PCA"]["squared_error"] == pytest.approx(pca, rel=1e-3)
    assert entries["linear"]["squared_error"] == pytest.approx(pca, rel=0.1)
    assert leaderboard["winner"] == entries["default"]
    assert entries["Isomap"]["squared_error"] is None
    assert all(entry["trustworthiness"] > 0.5 for entry in entries.values())
    shipped = parsed(leaderboard["command"])
    assert (shipped.code_size, shipped.epochs, shipped.missing) == (3, 40, ("-200",))

    steps = next(all_runs(workspace))[1]
    assert len(steps) == 6
    assert all(step.cached for step in steps.values())
    assert list(runs(workspace)) == earlier
    assert [path.name for path in workspace.model_base("model").iterdir()] == ["1"]
    with chromium() as browser, opened(browser, Path(leaderboard["page"])) as (page, troubles):
        assert troubles == []
        assert page.locator(".maps .plot-container").count() == 11
        assert page.inner_text("pre") == leaderboard["command"]


@pytest.mark.parametrize(
    "settings",
    [
        {"label": "it's; rm", "missing": ["-1", "?"], "header": False, "clean": True},
        {"model": "sparse,denoising", "body": {"hidden": [8, 4]}, "learning_rate": 1e-5, "seed": 3},
        {"goal": "hash", "bits": 12, "name": "other", "workspace": "a b", "time_budget": 2.5},
    ],
)
def test_the_command_that_ships_gives_back_the_same_settings(settings):
    config = RunConfig(data="my data/*.csv", **settings)
    again = parsed(command(config))
    assert again.recipe() == config.recipe()
    assert again.model_dump(exclude={"body"}) == config.model_dump(exclude={"body"})


def test_the_winner_passes_the_gate_and_a_near_tie_goes_to_the_smaller_code():
    def entry(loss, size, shippable=True):
        figures = {"goal_loss": loss, "bytes_per_row": 4 * size, "shippable": shippable}
        return Entry(method="m", classical=False, code_size=size, **figures)

    assert winner([entry(0.1, 1, False), entry(1, 8), entry(1.005, 4), entry(2, 2)]).code_size == 4
    assert winner([entry(0.1, 1, False)]) is None


def test_the_default_candidates_suit_the_goal_and_differ_from_each_other():
    assert list(candidates(RunConfig(data="x", goal="denoise"), None)).count("denoising") == 0
    hashers = candidates(RunConfig(data="x", goal="hash"), None)
    assert {resized(config, 12).bits for config in hashers.values()} == {12}
    [combined] = candidates(RunConfig(data="x"), ["sparse+denoising"]).values()
    assert combined.model == ("sparse", "denoising")


def test_a_setting_goes_to_the_candidates_that_read_it_and_one_must():
    config = load_config(None, ["corruption.level=0.5"], {"data": "x"}, SHARED_BY_MODELS)
    found = candidates(config, ["default", "masking"])
    assert [candidate.corruption for candidate in found.values()] == [{}, {"level": "0.5"}]
    assert shared_config(config) == RunConfig(data="x")
    done = CliRunner().invoke(app, "compare x --model sparse --set corruption.level=0.5")
    assert "corruption.level does nothing" in str(done.exception) + done.output


@pytest.mark.parametrize(
    ("choices", "complaint"),
    [
        ({"models": ["sprase"]}, "sprase"),
        ({"methods": ["umap"]}, "no method 'umap'"),
        ({"code_sizes": [2, 0]}, "code_size"),
        ({"models": [], "methods": []}, "nothing to compare"),
    ],
)
def test_a_bad_choice_is_refused_before_any_work(tmp_path, choices, complaint):
    with pytest.raises(InputError, match=complaint):
        compare(RunConfig(data="absent.csv", workspace=tmp_path / "w"), **choices)
    assert not list(tmp_path.iterdir())
