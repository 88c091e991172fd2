"""Models that the real pipeline pushed, given data that is or is not like their training data."""

import json
import unicodedata
import warnings

import numpy as np
import pandas as pd
import pytest

from diabolo import pipeline
from diabolo.serving import Client, DriftWarning, load
from diabolo.serving.errors import ServingError
from diabolo.serving.local import LocalVersion
from support.commands import invoke
from support.runs import KINDS, mixed_table
from support.tables import png_claiming

FRESH = mixed_table(300, seed=1)
DRIFTED = FRESH.assign(**{"Body Mass (g)": FRESH["Body Mass (g)"] / 1000, "island": "Torgersen"})


def test_python_warns_here_and_through_a_server(table_run, table_server):
    with load(table_run.workspace) as local, Client(table_server.address) as client:
        for model in (local, client):
            with warnings.catch_warnings():
                warnings.simplefilter("error", DriftWarning)
                model.encode(FRESH)
            with pytest.warns(DriftWarning) as caught:
                assert len(model.score(DRIFTED)) == len(DRIFTED)
            assert set(caught.pop(DriftWarning).message.moved) == {"Body Mass (g)", "island"}


@pytest.mark.parametrize(
    "flags", [[], pytest.param(["--beam=--direct_num_workers=2"], marks=pytest.mark.slow)]
)
def test_the_command_names_the_columns(table_server, tmp_path, flags):
    for part in range(3):
        DRIFTED[part::3].to_csv(tmp_path / f"{part}.csv", index=False)
    arguments = [tmp_path, "-o", tmp_path / "s.npy", "--server", table_server.address, "--json"]
    done = invoke("score", *arguments, *flags)
    assert done.status == 0, done.stderr
    assert set(json.loads(done.stdout)["moved"]) == {"Body Mass (g)", "island"}
    assert "'Body Mass (g)': 100% of its cells are below 3" in done.stderr


@pytest.mark.slow
@pytest.mark.filterwarnings("error::diabolo.serving.DriftWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_the_training_data_has_not_drifted(kind_runs, kind):
    with load(kind_runs[kind].workspace) as model:
        assert model.manifest.usual.columns
        model.encode(kind_runs[kind].data)


@pytest.mark.slow
def test_a_model_refuses_to_decode_an_image_past_the_limit(kind_runs):
    version = LocalVersion(kind_runs["mixed"].workspace / "serving/model/1")
    row = next(iter(version.batches(kind_runs["mixed"].data))).take(np.arange(1)).tensors
    with pytest.raises(ServingError, match="pixels"):
        photo = np.array([png_claiming(22_000)], object)
        version.saved_model.predict("encode_bytes", row | {"photo": photo})


@pytest.mark.slow
def test_a_category_is_the_same_in_either_unicode_form(tmp_path):
    forms = [unicodedata.normalize(form, "Zürich") for form in ("NFC", "NFD")]
    table = pd.DataFrame({"city": [*forms, "Bern"] * 30, "amount": np.arange(90) ** 0.5})
    pipeline.run(table, workspace=tmp_path, epochs=1, force=True)
    with load(tmp_path) as model:
        assert model.manifest.usual.columns[-1].values == (forms[0], "Bern")
        codes = model.encode({"city": [*forms, "Basel"], "amount": [1, 1, 1]})
    np.testing.assert_allclose(codes[0], codes[1], atol=1e-6)
    assert not np.allclose(codes[0], codes[2], atol=1e-3)
