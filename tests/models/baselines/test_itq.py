import faiss
import numpy as np
import pytest

from diabolo.models.baselines import Hyperplanes, fit_itq


def test_bits_are_packed_as_faiss_packs_them():
    points = np.random.default_rng(0).normal(size=(20, 12)).astype(np.float32)
    planes = Hyperplanes(np.zeros(12), np.eye(12))
    expected = faiss.IndexLSH(12, 12, False, False).sa_encode(points)
    np.testing.assert_array_equal(planes.hash(points), expected)


def test_it_finds_the_corners_of_a_turned_cube():
    random = np.random.default_rng(0)
    corners = random.choice([-1, 1], size=(2000, 3))
    turn = np.linalg.qr(random.normal(size=(6, 6)))[0][:3]
    points = ((corners + random.normal(0, 0.2, corners.shape)) @ turn + 5).astype(np.float32)
    normals = fit_itq(points, 3).normals
    np.testing.assert_allclose(np.abs(turn @ normals).max(axis=0), 1, atol=0.01)


@pytest.mark.parametrize("bits", [1, 12, 65])
def test_exactly_the_bits_asked_for_carry_data(bits):
    points = np.random.default_rng(0).normal(2, 1, size=(400, 16)).astype(np.float32)
    shares = np.unpackbits(fit_itq(points, bits).hash(points), axis=1, bitorder="little").mean(0)
    np.testing.assert_allclose(shares[:bits], 0.5, atol=0.1)
    assert not shares[bits:].any()
