from diabolo.kubeflow.tasks.mirror import mirror
from diabolo.storage.locations import location
from diabolo.storage.publishing import GRAPH_FILE, publish
from support.stores import BUCKET, seaweed


def test_the_mirror_follows_pushes_to_a_real_store(tmp_path):
    store, model, copy = (tmp_path / name for name in ("store", "model", "copy"))
    for folder in (store, model / "variables", copy):
        folder.mkdir(parents=True)
    (model / GRAPH_FILE).write_text("graph")
    with seaweed(store):
        base = location(f"s3://{BUCKET}/models/model")
        for number in "12":
            (model / "variables" / "weights").write_text(f"weights {number}")
            publish(model, base, lambda staged: None)
            mirror(base, copy)
            assert (copy / number / "variables" / "weights").read_text() == f"weights {number}"
        (base / "3" / "variables" / "weights").write_text("of a push that is under way")
        mirror(base, copy)
        assert [version.name for version in copy.iterdir()] == ["2"]
