"""Backbones and visual inspection, from files to the answers of a real server."""

import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from diabolo import pipeline, serving
from diabolo.pipeline.history.runs import lineage
from diabolo.schemas.errors import InputError
from diabolo.storage.workspace import Workspace
from support.backbones import write_bert, write_dinov2
from support.forked import Forked
from support.parts import washers, write_pictures
from support.runs import write_mixed
from support.serving import Server

pytestmark = pytest.mark.slow


def operations(workspace):
    saved = SavedModel.FromString((workspace / "serving/model/1/saved_model.pb").read_bytes())
    return {op.name for op in saved.meta_graphs[0].meta_info_def.stripped_op_list.op}


def test_a_table_with_a_text_backbone_answers_raw_text(tmp_path):
    data, _ = write_mixed(tmp_path)
    workspace, backbone = tmp_path / "workspace", write_bert(tmp_path / "bert")
    options = {"goal": "hash", "label": "label", "epochs": 5, "workspace": workspace}
    assert pipeline.run(data, backbone=backbone, **options).blessed
    shutil.rmtree(backbone)
    assert str(backbone) in lineage(Workspace(workspace), "model").made_by.backbone
    assert not [name for name in operations(workspace) if "Text>" in name or "PyFunc" in name]

    rows = pd.read_csv(data).iloc[[0] * 4].assign(note=["red sky", "RED  Sky", "cat", ""])
    rows["photo"] = str(tmp_path / "0.png")
    with Server("-w", workspace) as server, serving.Client(server.address) as client:
        assert client.manifest.dataset.backbone.name == "bert"
        codes = client.encode(rows)
        assert np.array_equal(codes[0], codes[1])
        assert not np.array_equal(codes[0], codes[2])
        assert np.isfinite(codes).all()
        with pytest.raises(InputError, match="cannot turn that back"):
            client.reconstruct(rows)

        Image.new("RGB", (12, 12), "grey").save(tmp_path / "blank.png")
        [blank] = client.score(rows[:1].assign(photo=str(tmp_path / "blank.png"))).itertuples()
        assert (blank.is_anomaly, blank.reason_1) == (True, "photo")


def test_parts_are_inspected_through_a_backbone(tmp_path):
    """The tutorial runs the same without one."""
    good, workspace = write_pictures(tmp_path / "good", washers(120)), tmp_path / "workspace"
    new = [*washers(10, seed=1), *washers(10, seed=2, scratched=True), np.full((64, 64), 150, "u1")]
    new = write_pictures(tmp_path / "new", new)
    options = {"backbone": write_dinov2(tmp_path / "dino"), "resolution": 64}
    result = pipeline.run(
        good, goal="detect", clean=True, model="linear", epochs=1, workspace=workspace, **options
    )
    assert result.blessed
    assert result.verdict.comparisons[0].rival == "PCA's error on the patches"
    assert "The worst pictures" in result.report.read_text()

    with Server("-w", workspace) as server, serving.Client(server.address) as client:
        scores = client.score(new)
        assert client.maps(washers(2)).shape == (2, 4, 4)
        assert client.score(washers(10, seed=1))["score"].tolist() == pytest.approx(
            scores["score"][:10].tolist(), abs=1e-3
        )
        arguments = new, "-o", "s.csv", "--maps", "maps", "--server", server.address
        assert Forked("score", *arguments, cwd=tmp_path).wait().status == 0
    assert scores["is_anomaly"][:10].sum() <= 2
    assert scores["is_anomaly"][20]
    assert scores["score"][10:20].mean() > scores["score"][:10].mean()
    assert len(pd.read_csv(tmp_path / "s.csv")) == len(list(tmp_path.glob("maps/*.png"))) == 21
