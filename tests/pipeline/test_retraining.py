"""A run under a served name keeps its promises to that version's clients."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from benchmarks.support import kinds
from diabolo import pipeline, serving
from diabolo.cli.main import app
from diabolo.schemas.errors import InputError
from support.runs import mixed_table

pytestmark = pytest.mark.slow


def surface(rows, seed, **changes):
    return kinds.surface(rows, np.random.default_rng(seed), **changes)


def moved(workspace, rows):
    """How far the rows' codes are from version 1's, as a share of their spread."""
    old, new = (serving.load(workspace, version=v).encode(rows) for v in (1, None))
    return np.sqrt(np.square(new - old).mean() / old.var(axis=0).mean())


def test_the_code_keeps_its_size_and_meaning_and_a_worse_model_is_refused(tmp_path):
    first, second = surface(2000, 0), surface(2000, 1, shift=0.4, kinds="abcde")
    served = pipeline.run(first, workspace=tmp_path, code_size=4, bits=24)

    result = pipeline.run(second, workspace=tmp_path)
    assert (result.version, result.model.code_size, result.model.bits) == (2, 4, 24)
    assert [rival.rival for rival in result.verdict.comparisons] == ["PCA", "version 1"]
    movement = result.verdict.movement
    assert movement.codes == pytest.approx(moved(tmp_path, second), abs=0.03)
    assert not movement.is_large
    both_know = first[first.c0 > -0.5]
    back = serving.load(tmp_path).decode(serving.load(tmp_path, version=1).encode(both_know))
    assert np.abs(back.c0.to_numpy() - both_know.c0.to_numpy()).mean() < 0.15

    again = pipeline.run(second, workspace=tmp_path)
    assert (again.version, again.pushed) == (2, False)
    worse = pipeline.run(first, workspace=tmp_path, epochs=1)
    assert worse.squared_error.model > 5 * served.squared_error.model
    assert worse.version is None
    assert "rollback --to 1" in worse.verdict.refusals[-1]


@pytest.mark.parametrize(
    "options", [{"goal": "hash"}, {"model": "sparse"}, {"goal": "generate"}], ids=str
)
def test_codes_and_hashes_of_any_kind_stay_usable(tmp_path, options):
    rows = surface(2500, 0)
    pipeline.run(rows[:2000], workspace=tmp_path, force=True, **options)
    result = pipeline.run(rows, workspace=tmp_path, force=True, seed=1, **options)
    assert not result.verdict.movement.is_large
    old, new = (serving.load(tmp_path, version=v).hash(rows) for v in (1, 2))
    assert np.unpackbits(old ^ new).sum() < np.unpackbits(old ^ old[::-1]).sum() / 4


def test_a_fresh_run_keeps_nothing_and_says_so_loudly(tmp_path):
    mixed_table().to_csv(tmp_path / "t.csv", index=False)
    command = ["run", str(tmp_path / "t.csv"), "-w", str(tmp_path / "w"), "--epochs", "5", "--json"]
    assert CliRunner().invoke(app, [*command, "--code-size=2", "--label=label"]).exit_code == 0
    done = CliRunner().invoke(app, [*command, "--fresh"])
    result = json.loads(done.stdout)
    assert (result["version"], result["verdict"]["movement"]["anew"]) == (2, "--fresh was given")
    assert result["model"]["code_size"] > 2
    assert "version 1 is no rival, as it has other features" in result["verdict"]["no_rival"]
    assert "Do not mix stored codes" in done.stderr
    with pytest.raises(InputError, match="adds 'extra'"):
        pipeline.run(mixed_table().assign(extra=1.5), workspace=tmp_path / "w", fresh=True)


def test_a_setting_that_changes_an_answer_makes_a_new_version(tmp_path):
    rows, fresh = surface(1500, 0), surface(4000, 1)
    given = {"workspace": tmp_path, "goal": "detect", "clean": True, "epochs": 10}
    first = pipeline.run(rows, **given)
    assert "made up" in first.verdict.basis
    result = pipeline.run(rows, false_alarm_rate=0.1, **given)
    assert (result.version, result.pushed) == (2, True)
    assert (result.verdict.movement.codes, result.verdict.movement.hashes) == (0, 0)
    typed = pipeline.run(rows, false_alarm_rate=0.1, model=",".join(result.model.presets), **given)
    assert (typed.version, typed.pushed) == (2, False)
    old, new = (serving.load(tmp_path, version=v).score(fresh).is_anomaly.mean() for v in (1, 2))
    assert old < 0.03 < 0.06 < new < 0.14


def test_an_input_that_is_left_out_is_still_accepted(tmp_path):
    rows = surface(800, 0).assign(site=["north", "south"] * 400)
    pipeline.run(rows, workspace=tmp_path, epochs=5)
    result = pipeline.run(rows, workspace=tmp_path, ignore="site", epochs=30)
    assert (result.version, result.ignored) == (2, ("site",))
    old, new = (serving.load(tmp_path, version=v) for v in (1, 2))
    assert new.manifest.dataset.tensors.keys() == old.manifest.dataset.tensors.keys()
    for changed in (rows.assign(site="west"), rows.drop(columns="site")):
        np.testing.assert_array_equal(new.encode(changed), new.encode(rows))
    assert b"north" not in (tmp_path / "serving/model/2/saved_model.pb").read_bytes()


def test_a_hash_of_neighbours_keeps_its_metric_and_its_bits(tmp_path):
    random = np.random.default_rng(0)
    directions = random.normal(size=(900, 6)) @ random.normal(size=(6, 24))
    vectors = np.float32(directions * random.uniform(0.1, 10, (900, 1)))
    pipeline.run(vectors[:600], goal="hash", bits=32, metric="cosine", workspace=tmp_path)

    result = pipeline.run(vectors[100:800], goal="hash", workspace=tmp_path, force=True)
    kept = result.verdict.neighbours
    assert (result.model.bits, result.model.metric, kept.metric) == (32, "cosine", "cosine")
    assert result.verdict.movement.hashes < 0.25
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    true = np.argsort(-unit[800:] @ unit[100:800].T)[:, :10]
    found = serving.Index.build(vectors[100:800], tmp_path).search(vectors[800:], rerank=True)
    recall = (found["match"].to_numpy().reshape(-1, 10, 1) == true[:, None]).any(axis=1).mean()
    assert recall == pytest.approx(kept.reranked, abs=0.06)
    assert recall > kept.by_hash + 0.1


def test_a_hash_of_topics_stays_one(tmp_path):
    options = {"goal": "hash", "workspace": tmp_path, "epochs": 1, "force": True}
    pipeline.run(surface(300, 0), match="topics", **options)
    assert pipeline.run(surface(300, 1), **options).model.presets == ("hashing",)
