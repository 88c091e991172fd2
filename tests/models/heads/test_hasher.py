import numpy as np
import pytest

from diabolo.models.baselines import fit_itq
from diabolo.models.heads.hasher import fit_hasher


@pytest.mark.parametrize("bits", [1, 12, 65])
def test_a_plain_code_is_hashed_by_itq(bits):
    codes = np.random.default_rng(0).normal(size=(100, 16)).astype(np.float32)
    hashes = np.asarray(fit_hasher(codes, bits, seed=3)(codes))
    np.testing.assert_array_equal(hashes, fit_itq(codes, bits, seed=3).hash(codes), strict=True)


@pytest.mark.parametrize("low", [0, -1])
def test_a_binary_code_keeps_its_own_bits(low):
    bits = np.random.default_rng(0).random((100, 12)) < 0.3
    codes = np.where(bits, 1, low).astype(np.float32)
    hashes = fit_hasher(codes, 12, seed=0)(codes)
    np.testing.assert_array_equal(hashes, np.packbits(bits, axis=1, bitorder="little"))
