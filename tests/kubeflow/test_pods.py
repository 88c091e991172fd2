import json
import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diabolo.kubeflow.escaping import escaped_json
from diabolo.kubeflow.placement import fit_to_cluster, unreachable_inputs, with_device
from diabolo.kubeflow.pods import PodAccess, Resources
from diabolo.kubeflow.run_parameters import config_from_parameters, run_parameters
from diabolo.schemas.config import load_config
from diabolo.schemas.errors import InputError


def config(**settings):
    return load_config(None, [], {"data": "/mnt/data/rows.csv", **settings})


@given(st.text('{}$()\\"a'))
def test_escaped_json_keeps_its_value_and_holds_no_template(text):
    escaped = escaped_json(json.dumps({"outer": {text: text}}))
    assert json.loads(escaped) == {"outer": {text: text}}
    assert not any(start in escaped for start in ("{{", "$(", "$$"))


def test_settings_come_through_the_run_parameters():
    columns = ["no", "007", "a,b", "{{workflow.name}}", "$$ 猫 😀"]
    sent = config(ignore=columns, header=False, learning_rate=1e-5, penalties={"contraction": 0.5})
    assert config_from_parameters(**run_parameters(sent)).recipe() == sent.recipe()
    plain = {"exclude": {"penalties"}}
    assert config_from_parameters(**run_parameters(sent)).model_dump(**plain) == sent.model_dump(
        **plain
    )


def test_settings_too_long_for_an_argument_are_refused():
    with pytest.raises(InputError, match="Shorten"):
        run_parameters(config(ignore=[f"column {number}" for number in range(5000)]))


@pytest.mark.parametrize(
    ("volumes", "secrets", "env", "message"),
    [
        (["data"], [], [], "NAME:/PATH"),
        (["data:relative"], [], [], "NAME:/PATH"),
        (["My_Claim:/a"], [], [], "cannot name"),
        (["a:/mnt", "b:/mnt/"], [], [], "two mounts"),
        (["a:/mnt"], ["a:/etc/a"], [], "two mounts"),
        (["a:/{{x}}"], [], [], "template"),
        ([], ["s3"], [], "NAME:KEY"),
        ([], ["s3:key.txt"], [], "VARIABLE=KEY"),
        ([], [], ["LEVEL"], "NAME=VALUE"),
        ([], [], ["A=$(B)"], "template"),
    ],
)
def test_bad_access_is_named(volumes, secrets, env, message):
    with pytest.raises(InputError, match=message):
        PodAccess.parse(volumes, secrets, env)


@pytest.mark.parametrize("asked", [{"cpu": 0}, {"memory": math.nan}, {"gpus": 1, "tpus": 1}])
def test_bad_resources_are_refused(asked):
    with pytest.raises(InputError):
        Resources(**asked)


def test_a_device_and_its_resource_bring_each_other():
    assert with_device(config(), Resources(tpus=4))[0].device == "tpu"
    assert with_device(config(device="gpu"), Resources())[1].gpus == 1
    with pytest.raises(InputError, match="device is cpu"):
        with_device(config(device="cpu"), Resources(gpus=1))


def test_versions_are_never_pushed_to_a_pods_own_disk():
    given = PodAccess.parse(["data:/mnt/data"], [], [])
    for settings, claims in [
        ({"workspace": "/mnt/data/w"}, {}),
        ({"workspace": "/mnt/database"}, {"diabolo-workspace": "/mnt/database"}),
        ({"push_to": "/models"}, {"diabolo-workspace": "/models"}),
        ({"push_to": "s3://bucket/models"}, {}),
    ]:
        assert dict(fit_to_cluster(config(**settings), given)[1].volumes) == {
            "data": "/mnt/data",
            **claims,
        }


def test_a_workspace_on_no_volume_is_left_to_the_image():
    fitted, _ = fit_to_cluster(
        config(push_to="s3://bucket/models", workspace="/home/me/w"), PodAccess()
    )
    assert fitted.workspace == Path("diabolo-workspace")


def test_inputs_out_of_a_pods_reach_are_named():
    fitted, access = fit_to_cluster(
        config(data="rows.csv", test="s3://bucket/test.csv"), PodAccess()
    )
    assert unreachable_inputs(fitted, access) == [str(Path("rows.csv").absolute())]
