"""Data, artifacts and versions in a real S3 server."""

import gzip
import itertools
import uuid
from contextlib import suppress

import numpy as np
import pytest
from PIL import Image

from diabolo import pipeline, readers
from diabolo.pipeline.history.rollback import rollback
from diabolo.readers import formats
from diabolo.schemas.errors import DiaboloError, InputError
from diabolo.serving.integrity import find_damage
from diabolo.serving.saved_model import SavedModel
from diabolo.storage.locations import copy_files, downloaded, filesystem_of, location
from diabolo.storage.publishing import GRAPH_FILE, publish, recover_versions
from diabolo.storage.versions import read_manifest
from diabolo.storage.workspace import Workspace
from support.runs import blobs, mixed_table
from support.stores import BUCKET, seaweed
from support.tables import assert_same_tensors, describe, options, tfrecord, training_rows

COLUMNS = ["Body Mass (g)", "length", "depth", "size"]
VERSION = {GRAPH_FILE: b"graph", "variables/data": b"weights", "assets.extra/notes": b"notes"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with seaweed(tmp_path_factory.mktemp("seaweed")):
        yield


@pytest.fixture
def folder(server):
    return location(f"s3://{BUCKET}/{uuid.uuid4().hex}")


def objects(folder):
    paths = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def write_folder(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def test_a_run_reads_works_pushes_and_is_gated_there(folder, tmp_path):
    table = mixed_table()[COLUMNS]
    (folder / "data/1.csv").write_text(table[:300].to_csv(index=False))
    (folder / "data/2.csv").write_text(table[300:].to_csv(index=False))
    base = folder / "models/model"
    where = {"push_to": str(base.parent), "pipeline_root": f"{folder}/root", "workspace": tmp_path}

    def run(**settings):
        return pipeline.run(f"{folder}/data/*.csv", code_size=2, epochs=60, **where, **settings)

    first = run()
    assert (first.blessed, first.version, sum(first.rows.values())) == (True, 1, 600)
    assert not (tmp_path / "serving").exists()
    assert [path.name for path in (tmp_path / "artifacts").iterdir()] == ["Reporter"]
    assert "<html" in first.report.read_text()
    assert find_damage(base / "1") is None
    with downloaded(base / "1") as version, SavedModel(version) as model:
        model.warm_up()

    worse = run(model="linear")
    assert (worse.blessed, worse.version) == (False, None)
    assert [rival.rival for rival in worse.verdict.comparisons if rival.lost] == ["version 1"]
    assert {"ExampleGen", "Transform", "Baseline"} <= set(worse.cached)
    assert [path.name for path in base.iterdir()] == ["1"]

    assert run(model="linear", force=True).version == 2
    assert rollback(Workspace(tmp_path, where["push_to"]), "model").version == 3
    digests = [read_manifest(version).digest for version in recover_versions(base).values()]
    assert digests[0] == digests[2] != digests[1]


def write_samples(folder):
    table = mixed_table(200)[COLUMNS].dropna()
    numbers = table[COLUMNS[:3]].to_numpy()
    table.to_csv(folder / "a #1 (50%).csv", index=False)
    (folder / "t.csv.gz").write_bytes(gzip.compress(table.to_csv(index=False).encode("utf-16")))
    table.to_parquet(folder / "t.parquet", index=False, row_group_size=50)
    table.to_json(folder / "t.jsonl", orient="records", lines=True)
    table.to_excel(folder / "t.xlsx", index=False)
    (folder / "t.tfrecord").write_bytes(tfrecord(table.to_dict("records")))
    np.save(folder / "t.npy", numbers)
    np.savez(folder / "t.npz", x=numbers)
    for number, pixels in enumerate(blobs(12, 8, 8)):
        (folder / f"pictures/{number % 2}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / f"pictures/{number % 2}/{number}.png")
    (folder / "pictures/.hidden.png").write_text("not a picture")
    (folder / "named.csv").write_text(
        "photo\n" + "".join(f"pictures/{number % 2}/{number}.png\n" for number in range(12))
    )
    return [*sorted(path.name for path in folder.iterdir()), "pictures/**/*.png"]


def test_every_format_reads_as_it_does_from_disk(folder, tmp_path, monkeypatch):
    names = write_samples(tmp_path)
    copy_files(tmp_path, folder)
    monkeypatch.setattr(formats, "SHARD_BYTES", 2000)
    for name in names:
        dataset = describe(f"{folder}/{name}")
        assert dataset == describe(tmp_path / name), name
        there, here = training_rows(f"{folder}/{name}"), training_rows(tmp_path / name)
        assert_same_tensors(there, here)
        np.testing.assert_array_equal(there.labels, here.labels)
    assert describe(folder / "named.csv").features[0].kind == "image"
    assert (
        len(readers.training_shards(options(folder / "t.jsonl"), describe(folder / "t.jsonl"))) > 2
    )


def test_the_digest_follows_an_objects_content(folder):
    digests = []
    for text in ("a,b\n1,2\n", "a,b\n1,3\n", "a,b\n1,2\n"):
        (folder / "t.csv").write_text(text)
        digests.append(readers.digest(options(folder / "t.csv")))
    assert digests[0] == digests[2] != digests[1]


def test_faults_name_the_address(folder, monkeypatch):
    with pytest.raises(InputError, match=f"{folder}/t.csv does not exist"):
        describe(folder / "t.csv")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "mistyped")
    type(filesystem_of(folder)).clear_instance_cache()
    try:
        for attempt in (describe, recover_versions):
            with pytest.raises(InputError, match=f"Cannot use {folder}.* credentials"):
                attempt(location(folder))
    finally:
        type(filesystem_of(folder)).clear_instance_cache()


def test_a_push_cut_off_at_any_write_is_nothing_or_gets_finished(folder, tmp_path, monkeypatch):
    """No later write gets through, which is all that the store sees of a SIGKILL."""
    source, store = write_folder(tmp_path, VERSION), filesystem_of(folder)
    request, outcomes = store._call_s3, []
    for moment in itertools.count():
        base, writes = folder / str(moment), itertools.count()

        async def fatal(method, *arguments, left=writes, moment=moment, **keywords):
            if method.startswith(("put_", "delete_")) and next(left) >= moment:
                raise ConnectionAbortedError
            return await request(method, *arguments, **keywords)

        with monkeypatch.context() as patch:
            patch.setattr(store, "_call_s3", fatal)
            try:
                publish(source, base, lambda staged: None)
                break
            except InputError:
                pass
        assert GRAPH_FILE not in objects(base / "1") or objects(base / "1") == VERSION
        outcomes.append(list(recover_versions(base)))
        assert objects(base) == {
            f"{n}/{name}": VERSION[name] for n in outcomes[-1] for name in VERSION
        }
    assert outcomes == [[], *[[1]] * (len(VERSION) + 1)]


@pytest.mark.parametrize("rival_finishes", [True, False])
def test_two_pushes_of_one_number_do_not_mix(folder, tmp_path, monkeypatch, rival_finishes):
    theirs = write_folder(tmp_path / "theirs", VERSION)
    ours = write_folder(tmp_path / "ours", dict.fromkeys([*VERSION, "more"], b"ours"))

    def rival_pushes(staged):
        with monkeypatch.context() as patch, suppress(InputError):
            if not rival_finishes:
                patch.setattr("diabolo.storage.publishing._unpack", lambda *_: 1 / 0)
            publish(theirs, folder, lambda staged: None)

    with pytest.raises(DiaboloError, match="Another run pushed"):
        publish(ours, folder, rival_pushes)
    assert objects(folder) == {f"1/{name}": content for name, content in VERSION.items()}
