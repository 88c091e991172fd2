"""Each preset builds, trains, saves, loads, exports, and answers the same in a TF1 Session.

Most of a case's time goes to tracing, so presets share cases. With ALL_PAIRS=1 every preset also
runs alone, and in every pair that has a meaning.
"""

import os
from typing import get_args

import pytest

from diabolo.schemas.model_options import ModelOptions
from diabolo.schemas.slots.presets import PRESETS
from diabolo.schemas.slots.recipe import Sampling
from diabolo.schemas.slots.registry import PENALTIES, SLOTS
from support.conformance import LARGE_GRAPHS, all_pairs, conform

CASES = [
    ("default",),
    ("basic", "sparse", "robust"),
    ("deep", "sparse-per-example", "salt-and-pepper"),
    ("linear", "contractive", "relational"),
    ("conv", "variational", "stacked"),
    ("lstm", "adversarial", "distance"),
    ("randnet", "masking", "laplacian"),
    ("rbm", "winner-take-all", "discriminative"),
    ("sparse-l1", "higher-order"),
    ("adversarial-mixture", "denoising"),
    ("adversarial-uniform",),
    ("binary",),
    ("hashing",),
    ("dual",),
    ("symmetric",),
    *((name,) for name in sorted(LARGE_GRAPHS)),
]
if os.environ.get("ALL_PAIRS"):
    CASES = list(dict.fromkeys([*CASES, *((name,) for name in PRESETS), *all_pairs()]))

WITHOUT_A_PRESET = {
    "body": {"kind": "projected"},
    "corruption": {"kind": "gaussian"},
    "loss": {"kind": "squared"},
    "penalties": {"weight_decay": {}},
}
ADDITIVE = {"model": "binary", "body": {"kind": "additive", "hidden": []}}
LIKELIHOODS = ["gaussian", "cross_entropy"]


@pytest.mark.parametrize(
    "presets",
    [pytest.param(case, marks=[pytest.mark.slow] * (case[0] in LARGE_GRAPHS)) for case in CASES],
    ids=",".join,
)
def test_presets_conform(presets, tmp_path):
    conform(presets, tmp_path)


def test_the_members_that_no_preset_names_conform(tmp_path):
    conform(("hashing",), tmp_path, **WITHOUT_A_PRESET)


def test_the_additive_body_conforms(tmp_path):
    conform(("binary",), tmp_path, body=ADDITIVE["body"])


@pytest.mark.parametrize("loss", LIKELIHOODS)
def test_a_likelihood_conforms(loss, tmp_path):
    conform(("variational",), tmp_path, loss={"kind": loss})


def test_no_preset_member_or_way_of_sampling_is_left_out():
    recipes = [ModelOptions(model=case).recipe() for case in CASES]
    recipes += [ModelOptions(loss=loss).recipe() for loss in LIKELIHOODS]
    recipes += [ModelOptions(**slots).recipe() for slots in (WITHOUT_A_PRESET, ADDITIVE)]
    assert {name for case in CASES for name in case} == set(PRESETS)
    assert {recipe.sampling for recipe in recipes} >= set(get_args(Sampling))
    assert {name for recipe in recipes for name in recipe.penalties} == set(PENALTIES.built_in)
    for slot, registry in SLOTS.items():
        assert {getattr(recipe, slot).kind for recipe in recipes} >= set(registry.built_in)
