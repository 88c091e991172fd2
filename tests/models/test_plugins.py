"""Each slot takes a member from a user's module, selected and set through the settings."""

from pathlib import Path

import keras
import numpy as np
import pytest
from pydantic import ValidationError

from diabolo.models import BODIES, PENALTIES, bodies, build_for
from diabolo.models.baselines.body import body_baseline
from diabolo.models.core.teacher import can_be_aligned
from diabolo.models.training.plan import Plan
from diabolo.models.training.validation import gate_measure
from diabolo.schemas.config import load_config
from diabolo.schemas.errors import InputError
from diabolo.schemas.model_options import ModelOptions
from diabolo.schemas.slots.registry import SLOTS
from support.models import array, curved, pca_error, run, scrambled, squared_error, step_of

X = curved(200, 8)
EXAMPLE = str(Path(__file__).parents[2] / "examples" / "plugin.py")


@pytest.fixture(autouse=True)
def without_earlier_plugins(monkeypatch):
    for registry in (*SLOTS.values(), PENALTIES):
        monkeypatch.setattr(registry, "plugins", {})


def settings(*assignments):
    """As they would come from `--set`, before the plugin has been loaded."""
    config = load_config(None, [f"plugins={EXAMPLE}", *assignments], {"data": "rows.csv"})
    return config.only(ModelOptions).model_dump()


def test_a_body_gets_its_own_settings_parsed():
    model = build_for(X, **settings("body=mlp", "body.size=5"))
    assert model.body.encoder.layers[0].units == 5


def test_a_code_shapes_what_encode_gives():
    model = scrambled(X, **settings("code=sphere", "code_size=3"))
    np.testing.assert_allclose(np.linalg.norm(array(model.encode(X)), axis=1), 1, rtol=1e-5)
    assert not can_be_aligned(model.recipe), "a retrain would move its codes off the sphere"


CODE_WITH_A_PRIOR = """
from diabolo import models


class Settings(models.CodeSettings):
    has_prior = True


@models.CODES.register("normal")
class Normal(models.Code):
    settings_class = Settings
"""


def test_a_code_serves_the_goal_generate_only_if_it_has_a_prior(tmp_path):
    (tmp_path / "normal.py").write_text(CODE_WITH_A_PRIOR)
    model = build_for(X, plugins=str(tmp_path / "normal.py"), code="normal", goal="generate")
    assert model.sample(np.arange(3)).shape == (3, 8)
    with pytest.raises(InputError, match="needs a model that can sample"):
        build_for(X, **settings("code=sphere", "goal=generate"))


def test_a_corruption_is_applied_in_training_and_has_a_measure():
    options = settings("corruption=uniform", "corruption.level=0.5", "goal=denoise")
    model = build_for(X, **options)
    noise = array(model.corruption.corrupt(X, step_of(model, X).noise)) - X
    assert 0.49 < np.abs(noise).max() <= 0.501
    assert np.abs(array(step_of(model, X).code) - array(model.encode(X))).mean() > 0.05
    assert gate_measure(ModelOptions(**options), model.recipe) == "gaussian_denoising"


def test_a_loss_is_the_first_term():
    model = scrambled(X, **settings("loss=huber"))
    size = np.abs(array(model.reconstruct(X)) - X)
    huber = np.where(size < 1, size**2, 2 * size - 1).sum(axis=1).mean()
    assert array(model.terms(model.batch_of(X)))[0] == pytest.approx(huber, rel=1e-5)


def test_a_penalty_is_a_weighted_term():
    model = scrambled(X, **settings("penalties.overlap=3"))
    overlap = np.square(np.corrcoef(array(model.encode(X)).T)).mean()
    assert array(model.terms(model.batch_of(X)))[1] == pytest.approx(3 * overlap, rel=1e-4)


def test_all_five_train_together_and_are_saved(tmp_path):
    slots = "body=mlp", "body.size=32", "code=sphere", "corruption=uniform", "loss=huber"
    options = settings(*slots, "penalties.overlap=true", "code_size=4", "epochs=100")
    model = run(X, **options).autoencoder
    assert squared_error(model, X) < pca_error(X, X, 3)
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    np.testing.assert_array_equal(array(loaded.encode(X)), array(model.encode(X)))


@pytest.mark.parametrize(
    ("assignment", "reason"),
    [
        ("body.size=wide", "body.size cannot be 'wide'"),
        ("body.sise=5", "no setting body.sise"),
        ("body.tied=true", "An mlp cannot tie"),
        ("body.members=4", "body.members does nothing"),
        ("loss=hubber", "no loss 'hubber'"),
    ],
)
def test_a_plugins_settings_are_checked_once_it_is_loaded(assignment, reason):
    options = settings("body=mlp", assignment)
    with pytest.raises(InputError, match=reason):
        build_for(X, **options)


@pytest.mark.parametrize("slot", SLOTS)
def test_an_unknown_member_is_refused_with_the_settings(slot):
    with pytest.raises(ValidationError, match=f"no {slot} 'mine'. Choose from"):
        ModelOptions(**{slot: "mine"})


NEW_BODY = """
import keras
import numpy as np

from diabolo import models


class LinearSettings(models.BodySettings):
    bias: bool = True
    needs_noise_to_detect = False


class Linear(models.Body):
    settings_class = LinearSettings
    baseline = models.BodyBaseline("zeros", lambda training, blocks, size: np.zeros_like)
    default_code_size = 3

    def setup(self):
        self.encoder = keras.layers.Dense(self.outputs, use_bias=self.settings.bias)
        self.decoder = keras.layers.Dense(self.width)
        self.decoder(self.encoder(keras.Input([self.width])))

    def encode(self, x, length):
        return self.encoder(x)

    def decode(self, code, length):
        return self.decoder(code)

    def training_defaults(self, rows):
        return models.TrainingDefaults(batch_size=16, learning_rate=0.1, steps=7)
"""


def test_a_built_in_body_is_one_new_file_and_one_registration(tmp_path, monkeypatch):
    (tmp_path / "linear.py").write_text(NEW_BODY)
    monkeypatch.setattr(bodies, "__path__", [*bodies.__path__, str(tmp_path)])
    monkeypatch.setattr(BODIES, "built_in", dict(BODIES.built_in))
    BODIES.add("linear", "bodies.linear:Linear")

    given = {"body": {"kind": "linear", "bias": "false"}, "goal": "detect"}
    options, model = ModelOptions(**given), run(X, **given).autoencoder
    assert (model.code.size, model.body.encoder.use_bias) == (3, False)
    assert not model.recipe.is_corrupted
    assert Plan.of(options, model, len(X)).steps == 7
    assert body_baseline(options).name == "zeros"
