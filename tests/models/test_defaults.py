import math
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from pydantic import ValidationError

from diabolo.models.autoencoder import Autoencoder
from diabolo.models.backends import Devices
from diabolo.models.baselines import fit_pca
from diabolo.models.defaults import recipe_and_code_size
from diabolo.models.rows import Rows
from diabolo.models.training.plan import Plan
from diabolo.models.training.summary import preset_names
from diabolo.schemas.blocks import Block
from diabolo.schemas.config import load_config
from diabolo.schemas.errors import InputError
from diabolo.schemas.goals import GOALS
from diabolo.schemas.model_options import ModelOptions
from diabolo.schemas.slots.presets import PRESETS
from support.models import DIGITS, MIXED

PICTURE = Block(name="picture", kind="image", shape=(13, 14, 1))
NUMBERS = Block(name="numbers", kind="numbers", shape=(5,))
SEQUENCE = Block(name="trace", kind="sequence", shape=(6, 2))


@cache
def data_of(width):
    rows = Rows.of(np.random.default_rng(0).random((40, width), np.float32))
    return rows.sample(40), rows.count, fit_pca(rows, 4)


def recipe_for(options, blocks=(PICTURE,)):
    return recipe_and_code_size(options, blocks, *data_of(sum(block.width for block in blocks)))[0]


@pytest.mark.parametrize(
    ("settings", "branches", "neck"),
    [
        ({}, {"image": "conv"}, 16),
        ({"model": "sparse,denoising"}, {"image": "conv"}, 16),
        ({"body": {"filters": [8, 64]}}, {"image": "conv"}, None),
        ({"model": "deep"}, {}, None),
        ({"model": "basic", "body": {"hidden": [9]}}, {}, None),
        ({"model": "linear"}, {}, None),
        ({"model": "conv,deep"}, {"image": "conv"}, 16),
        ({"body": {"hidden": [9]}}, {"image": "conv"}, 16),
        ({"body": {"depth": 2}}, {"image": "conv"}, 16),
        ({"body": {"image": "dense"}}, {}, None),
        ({"goal": "hash"}, {}, None),
    ],
    ids=str,
)
def test_images_get_convolutions_unless_another_body_is_asked_for(settings, branches, neck):
    body = recipe_for(ModelOptions(**settings)).body
    assert (body.branches, body.neck) == (branches, neck)


def test_the_long_training_example_has_convolutions_and_refines():
    path = Path(__file__).parents[2] / "examples" / "long_training.yaml"
    recipe = recipe_for(load_config(path, [], {"data": "pictures"}).only(ModelOptions))
    assert recipe.body.image == "conv"
    assert recipe.code.refine > 0


def recipe_on(blocks, **settings):
    return recipe_for(ModelOptions(**settings), blocks)


def test_sizing_the_dense_layers_keeps_the_lstm():
    body = recipe_on([SEQUENCE], body={"hidden": [9, 5]}).body
    assert (body.branches, body.hidden) == ({"sequence": "lstm"}, (9, 5))


@pytest.mark.parametrize(
    ("blocks", "settings", "idle"),
    [
        ([NUMBERS], {"body": {"filters": [8]}}, "body.filters"),
        ([PICTURE], {"body": {"units": 8}}, "body.units"),
        ([PICTURE], {"goal": "hash", "body": {"blocks": 2}}, "body.blocks"),
        ([NUMBERS], {"model": "variational", "code": {"components": 3}}, "code.components"),
    ],
)
def test_a_setting_for_a_part_that_the_data_did_not_choose_is_refused(blocks, settings, idle):
    with pytest.raises(InputError, match=f"{idle} does nothing"):
        recipe_on(blocks, **settings)


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize(
    "blocks", [[NUMBERS], [PICTURE], [SEQUENCE], [NUMBERS, PICTURE, SEQUENCE], DIGITS, MIXED]
)
def test_the_printed_name_gives_the_same_model(blocks, goal):
    for preset in ["", *PRESETS]:
        try:
            ModelOptions(goal=goal, model=preset)
        except ValidationError:
            continue
        recipe = recipe_on(blocks, goal=goal, model=preset)
        again = recipe_on(blocks, goal=goal, model=",".join(preset_names(recipe)))
        assert again.changed(presets=()) == recipe.changed(presets=()), preset
        assert preset_names(again) == preset_names(recipe)


@pytest.mark.parametrize(
    ("blocks", "settings", "names"),
    [
        ([NUMBERS], {}, ("default",)),
        ([NUMBERS], {"model": "default", "goal": "detect"}, ("denoising",)),
        ([PICTURE], {"model": "default"}, ("conv",)),
        ([PICTURE], {"goal": "hash"}, ("binary",)),
        ([SEQUENCE], {"model": "sparse"}, ("lstm", "sparse")),
    ],
)
def test_default_is_the_name_only_where_there_is_no_other(blocks, settings, names):
    assert preset_names(recipe_on(blocks, **settings)) == names


GPU = Devices("gpu")
LARGE = Block(name="large", kind="image", shape=(40, 40, 1))


def sizes_on(devices, blocks, rows=60_000, **settings):
    """The hidden layers, the filters, the batch and the epochs."""
    options = ModelOptions(code_size=2, **settings)
    sample, _, pca = data_of(sum(block.width for block in blocks))
    recipe, size = recipe_and_code_size(options, blocks, sample, rows, pca, devices)
    plan = Plan.of(options, Autoencoder.create(blocks, recipe, size, 0), rows, devices)
    epochs = round(plan.steps / math.ceil(rows / plan.batch_size))
    return recipe.body.hidden, recipe.body.filters, plan.batch_size, epochs


@pytest.mark.parametrize(
    ("blocks", "rows", "on_a_cpu", "on_a_gpu"),
    [
        ([PICTURE], 60_000, ((256,), None, 64, 11), ((512,), (96,), 256, 296)),
        ([NUMBERS], 1600, ((64, 64), None, 64, 100), ((128, 128), None, 64, 300)),
        ([NUMBERS], 10**6, ((256, 128), None, 256, 8), ((512, 256), None, 1024, 92)),
    ],
)
def test_a_gpu_gets_a_wider_model_and_more_work(blocks, rows, on_a_cpu, on_a_gpu):
    assert sizes_on(Devices(), blocks, rows) == on_a_cpu
    assert sizes_on(GPU, blocks, rows) == on_a_gpu


def test_a_gpu_does_not_scale_up_a_model_of_few_rows():
    assert sizes_on(GPU, [NUMBERS], 500) == sizes_on(Devices(), [NUMBERS], 500)


def test_a_gpu_changes_no_size_that_is_given():
    given = {"body": {"hidden": [9], "filters": [4]}, "epochs": 7}
    assert sizes_on(GPU, [PICTURE], **given) == ((9,), (4,), 64, 7)


def test_images_that_need_different_levels_keep_their_own_filters():
    assert sizes_on(GPU, [PICTURE, LARGE])[1] is None


@pytest.mark.parametrize("goal", ["detect", "generate", "impute"])
def test_a_gpu_scales_up_only_a_model_that_is_judged_by_its_error(goal):
    assert sizes_on(GPU, [NUMBERS], goal=goal) == sizes_on(Devices(), [NUMBERS], goal=goal)
