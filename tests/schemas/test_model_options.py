import pytest
from pydantic import ValidationError

from diabolo.schemas.model_options import ModelOptions
from diabolo.schemas.slots.presets import PRESETS
from diabolo.schemas.slots.recipe import Recipe


def test_presets_fill_different_slots_together():
    recipe = ModelOptions(model="sparse,denoising,contractive").recipe()
    assert list(recipe.penalties) == ["sparsity", "contraction"]
    assert (recipe.code.activation, recipe.corruption.kind) == ("sigmoid", "auto")


def test_settings_win_over_presets_and_leave_the_rest():
    recipe = ModelOptions(
        model="higher-order,laplacian",
        penalties={"contraction": {"radius": 2}, "stress": False, "weight_decay": 0.01},
        corruption="masking",
    ).recipe()
    assert recipe.penalties["contraction"].model_dump(include={"radius", "curvature"}) == {
        "radius": 2,
        "curvature": 10,
    }
    assert list(recipe.penalties) == ["contraction", "laplacian", "weight_decay"]
    assert recipe.penalties["weight_decay"].weight == 0.01
    assert recipe.corruption.kind == "masking"


def test_a_bare_weight_keeps_the_rest_of_a_presets_penalty():
    penalty = ModelOptions(model="sparse-l1", penalties={"sparsity": 2}).recipe().penalties
    assert (penalty["sparsity"].form, penalty["sparsity"].weight) == ("l1", 2)


@pytest.mark.parametrize("preset", PRESETS)
def test_options_and_recipes_survive_json(preset):
    options = ModelOptions(model=preset, body={"tied": preset not in ("tree", "dual")})
    recipe = ModelOptions.model_validate_json(options.model_dump_json()).recipe()
    assert Recipe.model_validate_json(recipe.model_dump_json()) == options.recipe()


@pytest.mark.parametrize(
    ("options", "presets"),
    [
        ({"goal": "hash", "model": "conv"}, ("conv", "binary")),
        ({"goal": "hash", "match": "topics", "model": "conv"}, ("conv", "hashing")),
        ({"goal": "hash", "penalties": {"neighbours": {"walk": 8}}}, ("hashing",)),
        ({"goal": "hash", "model": "variational"}, ("variational",)),
        ({"goal": "denoise", "model": "sparse"}, ("sparse", "denoising")),
        ({"goal": "denoise", "model": "masking"}, ("masking",)),
        ({"goal": "generate"}, ("variational",)),
        ({"goal": "generate", "model": "contractive"}, ("contractive",)),
        ({"goal": "detect", "model": "randnet"}, ("randnet",)),
    ],
)
def test_a_goal_adds_its_preset_where_the_named_ones_lack_it(options, presets):
    assert ModelOptions(**options).recipe().presets == presets


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"model": "sprase"}, "Did you mean sparse"),
        ({"model": "basic,deep"}, "one sets body.depth to 1, the other to 3"),
        ({"model": "variational,adversarial"}, "do not combine"),
        ({"model": "hashing,sparse"}, "balanced bits"),
        ({"model": "hashing,contractive"}, "no derivative"),
        ({"model": "variational,robust"}, "likelihood"),
        ({"model": "randnet,variational"}, "mean of its members"),
        ({"penalties": {"sparsity": {}}}, "resting value"),
        ({"penalties": {"sparsty": {}}}, "no penalty 'sparsty'"),
        ({"penalties": {"stress": {"samon": True}}}, "no setting penalties.stress.samon"),
        ({"penalties": {"stress": float("nan")}}, "penalties.stress.weight cannot be nan"),
        ({"body": "cnn"}, "no body 'cnn'"),
        ({"body": {"hidden": [8, 0]}}, "body.hidden.1 cannot be 0"),
        ({"body": {"hidden": [8, 4], "activation": "relu,tanh,relu"}}, "3 activations"),
        ({"body": {"future": 3}}, "lstm"),
        ({"corruption": {"kind": "masking", "level": 2}}, "share of the cells"),
        ({"loss": "cross_entropy", "pretraining": "pca"}, "not logits"),
        ({"pretraining": "rbm"}, "sigmoid"),
        ({"goal": "hash", "bits": 16, "code_size": 8}, "not both"),
        ({"goal": "denoise", "corruption": "none"}, "needs noise"),
        ({"goal": "generate", "code": "plain"}, "can sample"),
    ],
)
def test_what_has_no_meaning_is_refused_with_the_reason(options, reason):
    with pytest.raises(ValidationError, match=reason):
        ModelOptions(**options)


def test_settings_may_be_text_as_they_are_on_a_command_line():
    recipe = ModelOptions(
        model="distance",
        body={"hidden": "8,4", "tied": "true"},
        penalties={
            "weight_decay": "1e-2",
            "relations": "true",
            "stress": "false",
            "laplacian": "1",
        },
    ).recipe()
    assert (recipe.body.hidden, recipe.body.tied) == ((8, 4), True)
    weights = {name: penalty.weight for name, penalty in recipe.penalties.items()}
    assert weights == {"weight_decay": 0.01, "relations": None, "laplacian": 1}
