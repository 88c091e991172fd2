"""A goal is one object: a new one needs no other change, and no other file tests its name."""

import ast
from pathlib import Path

import numpy as np
import pytest

from diabolo import models
from diabolo.models.baselines import fit_pca
from diabolo.models.rows import Rows
from diabolo.schemas.blocks import Block
from diabolo.schemas.goals import GOALS, Goal
from diabolo.schemas.model_options import ModelOptions

ROOT = Path(__file__).parents[2]
FOLDERS = "schemas storage readers models serving components pipeline kubeflow cli".split()  # noqa: SIM905


class Layout(Goal):
    """A map in three dimensions that keeps the distances between rows."""

    preset = "distance"
    code_size = 3

    def measure(self, recipe):
        return "lost_neighbours"


def test_a_new_goal_is_one_class_and_one_registration(monkeypatch):
    with pytest.raises(ValueError, match=r"no goal 'layout'\. Choose from encode, hash"):
        ModelOptions(goal="layout")
    monkeypatch.setitem(GOALS, "layout", Layout())

    x = np.random.default_rng(0).normal(size=(200, 8)).astype(np.float32)
    training, validation = Rows.of(x[:150]), Rows.of(x[150:])
    blocks = [Block(name="x", kind="numbers", shape=(8,))]
    options = ModelOptions(goal="layout", epochs=1)
    trained = models.train(options, blocks, training, validation, fit_pca(training, 8))

    assert "stress" in trained.autoencoder.penalties
    assert (trained.summary.code_size, trained.summary.measure) == (3, "lost_neighbours")


def is_goal(node):
    return getattr(node, "attr", getattr(node, "id", None)) == "goal"


def holds_a_name(node):
    return any(isinstance(part, ast.Constant) and part.value in GOALS for part in ast.walk(node))


def branches_on_a_name(node):
    """A comparison with a name, a match, or a look-up by goal in a table of another file's."""
    if isinstance(node, ast.Compare):
        sides = [node.left, *node.comparators]
        return any(map(is_goal, sides)) and holds_a_name(node)
    if isinstance(node, ast.Match):
        return is_goal(node.subject)
    if isinstance(node, ast.Subscript):
        return is_goal(node.slice) and ast.unparse(node.value) != "GOALS"
    if isinstance(node, ast.Call) and getattr(node.func, "attr", None) == "get":
        return any(map(is_goal, node.args[:1]))
    return False


def lines_that_branch(source):
    return [node.lineno for node in ast.walk(ast.parse(source)) if branches_on_a_name(node)]


def test_no_other_file_branches_on_a_goal():
    paths = [path for folder in FOLDERS for path in (ROOT / folder).rglob("*.py")]
    found = [
        f"{path.relative_to(ROOT)}:{line}"
        for path in paths
        if path.parent.name != "goals"
        for line in lines_that_branch(path.read_text())
    ]
    assert found == []


@pytest.mark.parametrize(
    "source",
    [
        "options.goal == 'detect'",
        "goal in ('hash', 'encode')",
        "SIZES[manifest.goal]",
        "SIZES.get(config.goal, 1)",
        "match goal:\n  case 'hash': pass",
    ],
)
def test_the_check_sees_a_branch(source):
    assert lines_that_branch(source) == [1]


@pytest.mark.parametrize(
    ("kind", "settings", "effort"),
    [
        ("numbers", {"goal": "detect"}, 0.25),
        ("numbers", {"goal": "detect", "model": "randnet"}, 1),
        ("text", {"goal": "detect"}, 1),
        ("numbers", {}, 1),
    ],
)
def test_only_an_autoencoder_that_a_score_hardly_uses_trains_less(kind, settings, effort):
    options, blocks = ModelOptions(**settings), [Block(name="x", kind=kind, shape=(4,))]
    assert GOALS[options.goal].effort(options.recipe(), blocks) == effort
