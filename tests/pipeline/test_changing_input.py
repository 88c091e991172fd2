"""Input that changes between the check and the end of ExampleGen never trains a model."""

import gzip
import os

import pytest

from diabolo import pipeline, readers
from diabolo.pipeline.callbacks import RunCallback
from diabolo.pipeline.local.run import run_config
from diabolo.schemas.config import RunConfig
from diabolo.schemas.errors import InputError
from support.runs import mixed_table


def rewritten(path):
    before = path.stat()
    path.write_text(path.read_text().replace("\n3", "\n4", 1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


CHANGES = {
    "rewritten": rewritten,
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-9]),
    "removed": lambda path: path.unlink(),
    "joined by another": lambda path: path.with_name("3.csv").write_bytes(path.read_bytes()),
}


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").mkdir()
    for number in (1, 2):
        table = mixed_table(100, seed=number)[["Body Mass (g)", "depth", "size"]]
        table.to_csv(tmp_path / "data" / f"{number}.csv", index=False)
    return tmp_path / "data"


@pytest.mark.parametrize("change", CHANGES)
def test_a_file_that_changes_while_another_is_read(data, tmp_path, monkeypatch, change):
    read, pending = readers.read_training_shard, [CHANGES[change]]

    def read_and_change(*arguments):
        yield from read(*arguments)
        while pending:
            pending.pop()(data / "2.csv")

    monkeypatch.setattr(readers, "read_training_shard", read_and_change)
    with pytest.raises(InputError, match=f"{data} changed while it was being read"):
        pipeline.run(data, workspace=tmp_path / "w")
    assert not (tmp_path / "w" / "artifacts" / "Transform").exists()


def test_a_file_that_vanishes_after_the_check(data, tmp_path):
    class Remover(RunCallback):
        def started(self, step):
            if step == "ExampleGen":
                (data / "1.csv").unlink()

    with pytest.raises(InputError, match=r"(?s)changed while.*1\.csv does not exist"):
        run_config(RunConfig(data=str(data / "1.csv"), workspace=tmp_path / "w"), Remover())


@pytest.mark.parametrize("lost", [1, 8, 500])
def test_a_truncated_gzip_is_refused_even_if_only_its_checksum_is_lost(data, tmp_path, lost):
    (data / "3.csv.gz").write_bytes(gzip.compress((data / "2.csv").read_bytes())[:-lost])
    with pytest.raises(InputError, match=r"Cannot read .*3\.csv\.gz"):
        pipeline.run(data, workspace=tmp_path / "w")
