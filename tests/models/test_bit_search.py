"""The binary autoencoder: its search against brute force, and what training gains over ITQ."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diabolo.models import build_for
from diabolo.models.baselines import fit_itq
from diabolo.models.bit_search import Search, best_signs
from diabolo.models.heads.search_space import SearchSpace
from diabolo.models.measures.recall import SearchTask
from support.models import MIXED, array, digits, mixed_rows, normal, run, squared_error

BITS = 8
CORNERS = np.array(list(product((-1, 1), repeat=BITS)), np.float32)


def searched(x, raw, vectors, offset, *, is_spherical=0, pull=0, steps=32):
    gram = vectors @ vectors.T
    lengths = gram.diagonal()
    curvature = np.linalg.eigvalsh(gram / np.sqrt(np.outer(lengths, lengths)))[-1]
    rest = map(np.float32, (curvature, is_spherical, pull, steps))
    return array(
        best_signs(x, raw, Search(vectors, offset, gram - np.diag(lengths), lengths, *rest))
    )


def unit(x):
    return x / np.linalg.norm(x, axis=-1, keepdims=True)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000))
def test_the_search_comes_near_the_best_of_all_codes(seed):
    vectors, offset, x = normal(BITS, 12, seed=seed), normal(12), 3 * normal(200, 12, seed=seed + 1)
    raw = (x - offset) @ vectors.T / 10

    def error(signs):
        return np.square(signs @ vectors + offset - x).sum(axis=1).mean()

    least = np.square((CORNERS @ vectors + offset)[:, None] - x).sum(axis=2).min(axis=0).mean()
    assert error(searched(x, raw, vectors, offset)) - least < (error(np.sign(raw)) - least) / 10


def test_on_a_sphere_it_seeks_the_least_angle():
    vectors, offset, x = normal(BITS, 6) / 4, normal(6, seed=1) / 4, unit(normal(500, 6, seed=2))
    raw = x @ vectors.T

    def cosine(**options):
        return (unit(searched(x, raw, vectors, offset, **options) @ vectors + offset) * x).sum(1)

    best = (unit(CORNERS @ vectors + offset) @ x.T).max(axis=0)
    assert cosine().mean() < cosine(is_spherical=1).mean() <= best.mean()


@pytest.mark.parametrize("options", [{"steps": 0}, {"pull": 1e6}])
def test_without_steps_or_under_a_great_pull_the_bits_are_the_encoders(options):
    raw = normal(50, BITS, seed=3)
    signs = searched(normal(50, 5), raw, normal(BITS, 5, seed=1), normal(5), **options)
    np.testing.assert_array_equal(signs, np.sign(raw))


def test_the_first_decoder_is_the_ridge_regression_of_rows_on_bits():
    from sklearn.linear_model import Ridge

    x = digits()[0][:500]
    model = build_for(x, goal="hash", bits=16)
    codes = array(model.encode(x))
    ridge = Ridge(16**2 / len(x)).fit(2 * codes - 1, x)
    np.testing.assert_allclose(array(model.decode(codes)), ridge.predict(2 * codes - 1), atol=1e-4)


def test_more_bits_rebuild_fresh_rows_better_even_from_few_rows():
    x, fresh = normal(300, 8), normal(100, 8, seed=1)

    def error(bits):
        model = build_for(x, goal="hash", bits=bits)
        model.start_searching(x, pull=0.2)
        model.fit_decoder(x, array(model.encode(x)))
        return squared_error(model, fresh)

    assert error(512) < error(64) / 2


@pytest.fixture(scope="module")
def trained():
    return run(digits()[0][:1500], goal="hash", bits=32)


def test_it_finds_more_neighbours_than_itq_and_more_still_by_its_decoder(trained):
    model, x = trained.autoencoder, digits()[0]
    search, space = SearchTask.of(x[1500:], x[:1500]), SearchSpace(trained.autoencoder, x)
    codes = model.encode(search.rows)
    by_bits = search.recalls(array(codes)).mean()
    reranked = search.recalls(array(space.query(search.rows, codes)), array(space.decoded(codes)))
    itq = search.hash_recalls(fit_itq(x[:1500], 32).hash(search.rows)).mean()
    assert by_bits > itq
    assert reranked.mean() > itq + 0.1
    assert trained.summary.measure == "recall"
    assert not trained.summary.is_baseline


def test_a_rows_bits_do_not_depend_on_its_batch(trained):
    x = digits()[0][1500:1520]
    alone = np.concatenate([array(trained.autoencoder.encode(row[None])) for row in x])
    np.testing.assert_array_equal(array(trained.autoencoder.encode(x)), alone)


def test_points_in_the_decoders_subspace_are_as_far_apart_as_the_rows(trained):
    model, x = trained.autoencoder, digits()[0][:30]
    space, codes = SearchSpace(model, x), model.encode(x)
    points, decoded = array(space.query(x, codes)), array(space.decoded(codes))
    assert points.shape == decoded.shape == (30, 34)
    np.testing.assert_allclose(
        np.linalg.norm(points[:, None] - decoded, axis=2),
        np.linalg.norm(x[:, None] - array(model.decode(codes)), axis=2),
        atol=1e-3,
    )


def test_rows_of_one_length_get_unit_points_and_an_empty_row_gets_none():
    x = 3 * unit(normal(100, 6) + 1)
    model = build_for(x, code_size=2)
    space, rows = SearchSpace(model, x), np.float32([x[0], np.full(6, np.nan)])
    codes = model.encode(rows)
    points = array(space.query(rows, codes))
    np.testing.assert_allclose(points[0], x[0] / 3, atol=1e-6)
    assert np.isnan(points[1:]).all()
    np.testing.assert_allclose(np.linalg.norm(array(space.decoded(codes)), axis=1), 1, atol=1e-5)


def test_a_text_with_no_known_word_gets_no_point_unless_another_cell_is_given():
    x = mixed_rows()[0]
    model, rows = build_for(x, None, MIXED, goal="hash"), np.full((3, x.shape[1]), np.nan, "f4")
    rows[:, -5:], rows[1, -1], rows[2, 0] = 0, 1, 0
    points = array(SearchSpace(model, x).query(rows, model.encode(rows)))
    assert np.isnan(points).any(axis=1).tolist() == [True, False, False]


@pytest.mark.parametrize(("width", "bits"), [(4, 32), (40, 128), (400, 256)])
def test_the_default_bits_grow_with_the_data_unless_it_is_to_match_topics(width, bits):
    x = normal(500, width)
    assert build_for(x, goal="hash").code.size == bits
    assert build_for(x, goal="hash", match="topics").code.size == 32
