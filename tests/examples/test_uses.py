"""Each example runs as it is written, and shows what it claims to."""

import gzip
import runpy
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support.runs import blobs

EXAMPLES = Path(__file__).parents[2] / "examples"
CLAIMS = {
    "anomaly_detection": lambda found: found["auc"] > 0.9,
    "classification": lambda found: found["accuracy"]["autoencoder"] > found["accuracy"]["PCA"],
    "compression": lambda found: found["decibels"]["autoencoder"] > found["decibels"]["PCA"] + 1,
    "denoising": lambda found: min(found["errors"], key=found["errors"].get) == "autoencoder",
    "document_search": lambda found: found["precision"] > 0.7,
    "visualisation": lambda found: found["trust"]["autoencoder"] > found["trust"]["PCA"] + 0.05,
}

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("uses/*.py")), ids=lambda path: path.stem)
def test_an_example(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert CLAIMS[path.stem](runpy.run_path(str(path)))


def test_the_case_study_draws_every_figure(tmp_path):
    pictures = gzip.compress(bytes(16) + blobs(60, 28, 28).tobytes())
    for split in ("train", "t10k"):
        (tmp_path / f"{split}-images-idx3-ubyte.gz").write_bytes(pictures)
    study = runpy.run_path(str(EXAMPLES / "case_study.py"))
    results = study["main"](tmp_path, tmp_path / "out", epochs=1)

    figures = sorted(path.stem for path in (tmp_path / "out").glob("figure-*"))
    assert figures == [f"figure-{number}" for number in (10, 11, 13, 14, 15, 16, 17)]
    assert np.array(Image.open(tmp_path / "out" / "figure-17.png")).std() > 50
    assert all(np.isfinite(result["error"]) for result in results.values())
