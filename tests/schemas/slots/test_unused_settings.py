import pytest
from pydantic import ValidationError

from diabolo.schemas.model_options import ModelOptions

CASES = [
    ("body", "filters", [8], "deep", "conv"),
    ("body", "blocks", 1, "pixelgan", "conv,pixelgan"),
    ("body", "neck", 4, "tree", "default"),
    ("body", "units", 8, "basic", "gated"),
    ("body", "members", 8, "default", "randnet"),
    ("body", "density", 0.5, "conv", "randnet"),
    ("body", "tied", True, "tree", "recursive"),
    ("body", "activation", "relu", "dual", "default"),
    ("body", "activation", "relu", "linear", "basic"),
    ("code", "weight", 2, "sparse", "hashing"),
    ("code", "warm_up", 0.2, "adversarial", "symmetric"),
    ("code", "prior", "mixture", "default", "variational"),
    ("code", "prior", "uniform", "variational", "adversarial"),
    ("code", "components", 5, "adversarial", "adversarial-mixture"),
    ("corruption", "level", 0.3, "default", "masking"),
    ("loss", "width", 1, "default", "robust"),
    ("loss", "margin", 1, "robust", "discriminative"),
    ("loss", "gap", 0, "default", "discriminative"),
]


@pytest.mark.parametrize(("slot", "name", "value", "ignores", "reads"), CASES)
def test_a_setting_is_refused_unless_the_model_reads_it(slot, name, value, ignores, reads):
    with pytest.raises(ValidationError, match=rf"{slot}\.{name} does nothing.* It is for \w"):
        ModelOptions(model=ignores, **{slot: {name: value}})
    options = ModelOptions(model=reads, **{slot: {name: value}})
    assert ModelOptions.model_validate_json(options.model_dump_json()) == options


def test_a_depth_must_agree_with_the_layers_listed():
    assert ModelOptions(model="deep", body={"hidden": [4]}).recipe().body.hidden == (4,)
    assert ModelOptions(body={"hidden": [8, 4], "depth": 2}).recipe().body.hidden == (8, 4)
    with pytest.raises(ValidationError, match=r"body\.depth does nothing"):
        ModelOptions(body={"hidden": [4], "depth": 2})


def test_the_preset_that_a_goal_adds_reads_its_settings():
    assert ModelOptions(goal="detect", corruption={"level": 0.1}).recipe().corruption.level == 0.1


def test_a_plugins_body_may_read_any_setting():
    body = {"kind": "mine", "units": 3, "members": 4, "its_own": 5}
    assert ModelOptions(plugins="mine.py", body=body).recipe().body.units == 3
