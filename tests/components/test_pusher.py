"""The Pusher alone, on a model that the Evaluator blessed."""

import pytest
from tfx.v1.types.standard_artifacts import ModelBlessing

from diabolo.components.artifacts.blessing import read_verdict, write_blessing
from diabolo.components.pusher import Pusher
from diabolo.schemas.errors import DiaboloError
from diabolo.schemas.results.verdict import PUSH_FILE, Push
from diabolo.storage.publishing import newest_version
from support.components import run_component
from support.evaluated import denoiser


@pytest.fixture
def push(tmp_path_factory, tmp_path):
    """Runs the Pusher on the base folder `tmp_path`, and gives its artifact."""

    def run(**given):
        given = denoiser(tmp_path_factory) | {"base": str(tmp_path), "recipe": "r"} | given
        return run_component(Pusher, tmp_path_factory.mktemp("pusher"), **given)["pushed_model"]

    return run


def test_a_model_is_pushed_once(push, tmp_path):
    pushed = [push(), push(newest=1)]
    assert [one.get_int_custom_property("pushed") for one in pushed] == [1, 0]
    assert {one.get_string_custom_property("pushed_version") for one in pushed} == {"1"}
    assert newest_version(tmp_path) == 1


def test_a_refused_model_is_pushed_only_by_force_and_records_that(push, tmp_path_factory, tmp_path):
    verdict = read_verdict(denoiser(tmp_path_factory)["blessing"].uri)
    refusal = ModelBlessing()
    refusal.uri = str(tmp_path_factory.mktemp("refusal"))
    write_blessing(verdict.model_copy(update={"refusals": ("It lost.",)}), refusal)

    assert push(blessing=refusal).get_int_custom_property("pushed") == 0
    assert newest_version(tmp_path) == 0
    assert push(blessing=refusal, force=1).get_int_custom_property("forced") == 1
    assert Push.model_validate_json((tmp_path / "1" / PUSH_FILE).read_text()).forced


def test_a_version_that_appeared_during_the_run_stops_the_push(push, tmp_path):
    (tmp_path / "1").mkdir()
    with pytest.raises(DiaboloError, match="Another run pushed"):
        push(newest=0)
    assert newest_version(tmp_path) == 1
