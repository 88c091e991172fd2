import json

import numpy as np
import pytest
from scipy.linalg import subspace_angles

from diabolo.models import train
from diabolo.models.baselines import fit_pca
from diabolo.models.likelihood import ImportanceSampler
from diabolo.models.rows import Chunk, Rows
from diabolo.models.training.early_stopping import clearly_lower
from diabolo.schemas.errors import DivergedError, InputError
from diabolo.schemas.model_options import ModelOptions
from support.models import array, curved, normal, numbers, pca_error, run, squared_error

X = curved(500)
SMALL = {"body": {"hidden": [16]}}


def weights(trained):
    return np.concatenate([weight.ravel() for weight in trained.autoencoder.get_weights()])


def test_defaults_beat_pca_clearly_on_four_curved_columns():
    reports = []
    model, summary, history = run(X, on_progress=reports.append)
    fresh = X[:100]
    assert (summary.code_size, summary.measure, summary.refusal) == (2, "squared_error", None)
    assert squared_error(model, fresh) < 0.1 * pca_error(X[100:], fresh, 2)
    best = min(check["validation"] for check in json.loads(json.dumps(history)))
    assert squared_error(model, fresh) == pytest.approx(best, rel=1e-3)
    assert [report.validation for report in reports] == [check["validation"] for check in history]
    assert reports[-1].fraction == 1


def test_the_start_is_kept_when_nothing_beats_it():
    x = normal(100, 30)
    model = run(x, code_size=3, epochs=150).autoencoder
    assert squared_error(model, x[:20]) == pytest.approx(pca_error(x[20:], x[:20], 3), rel=1e-4)


def test_a_small_gain_is_believed_on_many_rows_and_not_on_few():
    than = 75 + 10 * normal(4000)
    losses = 0.97 * than + 30 * np.resize([1, -1], 4000)
    assert clearly_lower(losses, than)
    assert not clearly_lower(losses[:44], than[:44])


@pytest.mark.parametrize("optimizer", ["sgd", "adagrad", "rmsprop", "adam", "lbfgs", "cg"])
def test_an_optimizer_beats_pca(optimizer):
    epochs = 6 if optimizer in ("lbfgs", "cg") else 80
    trained = run(X, optimizer=optimizer, epochs=epochs, **SMALL)
    assert squared_error(trained.autoencoder, X) < 0.7 * pca_error(X, X, 2)


def test_an_unknown_optimizer_is_refused():
    with pytest.raises(InputError, match="no optimizer 'adma'"):
        run(X, optimizer="adma")


def test_a_linear_model_finds_pcas_subspace_from_a_random_start():
    x = normal(500, 6) * np.float32([3, 2, 1, 0.5, 0.3, 0.2]) @ np.linalg.qr(normal(6, 6))[0]
    options = {"model": "linear", "pretraining": "none", "optimizer": "lbfgs", "epochs": 4}
    model = run(x, code_size=2, **options).autoencoder
    spanned = array(model.body.trunk[0].decoder_matrix()).T
    assert subspace_angles(spanned, fit_pca(Rows.of(x[100:]), 2).components.T).max() < 0.05


def test_a_seed_fixes_the_weights_and_the_noise():
    first, again, other = (run(X, model="denoising", epochs=2, seed=s, **SMALL) for s in (3, 3, 4))
    np.testing.assert_array_equal(weights(first), weights(again))
    assert not np.array_equal(weights(first), weights(other))


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path):
    def interrupt(progress):
        if progress.epoch == 3:
            raise KeyboardInterrupt

    options, reports = {"model": "denoising", "epochs": 6, **SMALL}, []
    with pytest.raises(KeyboardInterrupt):
        run(X, checkpoints=tmp_path, on_progress=interrupt, **options)
    resumed = run(X, checkpoints=tmp_path, on_progress=reports.append, **options)
    whole = run(X, **options)
    assert [report.epoch for report in reports] == [4, 5, 6]
    assert resumed.history == whole.history
    np.testing.assert_array_equal(weights(resumed), weights(whole))

    run(X + 1, checkpoints=tmp_path, on_progress=reports.append, **options)
    assert reports[3].epoch == 1


def test_a_time_budget_cuts_the_epochs_short():
    assert run(X, epochs=10**7, time_budget=0.01, **SMALL).summary.epochs == 1


def test_chunks_stream_and_all_are_learnt():
    x, loads = curved(900), []

    def loader(number, part):
        return lambda: loads.append(number) or Chunk(part, np.full(len(part), -1, np.int32))

    parts = np.split(x[100:], [300, 700])
    rows = Rows(800, [loader(number, part) for number, part in enumerate(parts)])
    pca, options = fit_pca(rows, 4), ModelOptions(epochs=30, **SMALL)
    loads.clear()
    model = train(options, numbers(4), rows, Rows.of(x[:100]), pca).autoencoder
    assert np.bincount(loads).min() > 15
    assert squared_error(model, x[:100]) < 0.5 * pca_error(x, x[:100], 2)


def wildly_scaled():
    return (normal(1000, 5) @ normal(5, 42) + normal(1000, 42, seed=1)) * np.geomspace(
        1e-3, 1e6, 42, dtype=np.float32
    )


def test_wild_scales_and_gaps_train_a_variational_model():
    x = wildly_scaled()
    x[np.random.default_rng(0).random(x.shape) < 0.05] = np.nan
    model, summary, _ = run(x, model="variational", epochs=3)
    x[0, 0] = np.inf
    assert np.isfinite(array(model.reconstruct(x))).all()
    assert np.isfinite(summary.findings["log_likelihood"])


@pytest.mark.parametrize("options", [{"model": "variational"}, {"optimizer": "sgd"}, {}], ids=str)
def test_a_run_that_diverges_stops_and_names_the_term(options):
    x = wildly_scaled()
    with pytest.raises(DivergedError, match=r"the (reconstruction|kl) term reached"):
        run(x / x.std(axis=0), learning_rate=10, epochs=5, **options)


def test_a_variational_code_keeps_clusters_apart_and_a_collapsed_one_is_refused():
    labels = np.arange(500) % 4
    x = normal(4, 12, seed=1)[labels] + 0.2 * normal(500, 12)
    model, summary, _ = run(x, model="variational", epochs=50)
    code = array(model.encode(x))
    centres = np.array([code[labels == label].mean(axis=0) for label in range(4)])
    assert (np.linalg.norm(code[:, None] - centres, axis=2).argmin(axis=1) == labels).all()
    assert summary.refusal is None
    assert summary.findings["active_units"] == summary.pca_components > 1

    collapsed = run(x, model="variational", code={"weight": 100}).summary
    assert "collapsed" in collapsed.refusal


def test_a_generating_model_is_checked_by_its_variational_bound():
    model, _, history = run(X, goal="generate", code={"prior": "gaussian"}, epochs=5, **SMALL)
    bound = ImportanceSampler(model).log_weights(X[:100], 50).mean()
    assert min(check["validation"] for check in history[1:]) == pytest.approx(-bound, abs=0.6)


@pytest.mark.parametrize(
    "x",
    [normal(3, 5), np.ones((20, 3), np.float32), np.insert(normal(20, 2), 1, np.nan, axis=1)],
    ids=["three rows", "constant", "an empty column"],
)
def test_next_to_no_data_trains(x):
    assert np.isfinite(array(run(x, epochs=2).autoencoder.reconstruct(x))).all()
