"""`.keras` files of a release keep opening, and give the outputs that the release gave.

Between them, the archive's tiny models use every attribute and class name that holds weights.
"""

import tarfile
from pathlib import Path

import keras
import numpy as np

from diabolo.models import Autoencoder
from support.models import array

ARCHIVE = Path(__file__).parent / "stored" / "0.3.0.tar.xz"


def test_the_models_of_a_release_open_and_answer_the_same(tmp_path):
    with tarfile.open(ARCHIVE) as archive:
        for member in archive:
            (tmp_path / member.name).write_bytes(archive.extractfile(member).read())
    files = sorted(tmp_path.glob("*.keras"))
    assert len(files) == 17
    for file in files:
        model, stored = keras.saving.load_model(file), np.load(file.with_suffix(".npz"))
        assert isinstance(model, Autoencoder)
        for name, method in {"code": model.encode, "reconstruction": model.reconstruct}.items():
            got = array(method(stored["x"]))
            np.testing.assert_allclose(got, stored[name], atol=1e-4, err_msg=file.name)
