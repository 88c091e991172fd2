from types import SimpleNamespace

import pytest

from support.search import save_text_hasher, save_vector_hasher
from support.serving import push


@pytest.fixture(scope="session")
def hashers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hashers")
    return SimpleNamespace(
        vectors=save_vector_hasher(folder / "vectors", folder),
        texts=save_text_hasher(folder / "texts", folder),
    )


@pytest.fixture
def hashing(hashers, tmp_path):
    """A workspace whose `model` hashes `vector_rows`, and whose `notes` hashes `text_rows`."""
    push(hashers.vectors, tmp_path / "hashing/serving/model", 1)
    push(hashers.texts, tmp_path / "hashing/serving/notes", 1)
    return tmp_path / "hashing"
