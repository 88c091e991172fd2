"""The Model artifact that Baseline writes: PCA of the training rows."""

from ...models.baselines import Pca
from . import files

PCA_FILE = "pca.npz"


def write_pca(pca: Pca, uri: str) -> None:
    """Writes the artifact at `uri`."""
    files.write_bytes(pca.to_bytes(), f"{uri}/{PCA_FILE}")


def read_pca(uri: str) -> Pca:
    """Reads the artifact at `uri`."""
    return Pca.from_bytes(files.read_bytes(f"{uri}/{PCA_FILE}"))
