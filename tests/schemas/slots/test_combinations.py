import pytest
from pydantic import ValidationError

from diabolo.schemas.model_options import ModelOptions


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"model": "tree", "body": {"hidden": [8]}}, "no dense layers"),
        ({"model": "tree", "body": {"depth": 20}}, "from 1 to 12"),
        ({"model": "tree,stacked"}, "no layers to train"),
        ({"model": "conv", "body": "tree"}, "whole row"),
        ({"model": "conv", "body": "randnet"}, "whole row"),
        ({"body": "gated", "pretraining": "pca"}, "its own start"),
        ({"model": "gated,symmetric"}, "only a relation"),
        ({"model": "recursive,variational"}, "plain, linear code"),
        ({"body": {"unfolding": True}}, "unfolding preset"),
        ({"model": "dual,denoising"}, "only with robust"),
        ({"model": "symmetric", "loss": "hinge"}, "likelihood"),
        ({"body": "projected", "pretraining": "none"}, "must start from PCA"),
    ],
)
def test_a_body_refuses_what_it_would_have_to_ignore(options, reason):
    with pytest.raises(ValidationError, match=reason):
        ModelOptions(**options)


@pytest.mark.parametrize("preset", ["tree", "gated", "recursive", "dual", "pixelgan", "symmetric"])
@pytest.mark.parametrize("goal", ["hash", "detect", "visualize"])
def test_each_body_serves_the_goals_that_every_model_has_signatures_for(preset, goal):
    assert preset in ModelOptions(model=preset, goal=goal).recipe().presets
