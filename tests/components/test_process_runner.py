import socket
import sys

import apache_beam as beam
import pytest

from diabolo.components.beam import process_runner
from diabolo.schemas.beam import (
    LOCAL_RUNNER,
    PROCESSES,
    beam_arguments,
    checked_options,
    local_processes,
)
from diabolo.schemas.errors import InputError


@pytest.mark.parametrize(
    ("given", "processes"),
    [
        ([], 1),
        (["--direct_num_workers=3"], 3),
        (["--direct_num_workers", "2", "--direct_running_mode=multi_processing"], 2),
        (["--direct_num_workers=2", "--direct_running_mode=multi_threading"], 1),
        (["--direct_num_workers=2", "--runner=FlinkRunner"], 1),
    ],
)
def test_the_options_choose_the_runner_and_come_last(given, processes):
    arguments = beam_arguments(given)
    assert local_processes(given) == processes
    assert arguments[0] == (PROCESSES[0] if processes > 1 else LOCAL_RUNNER)
    assert arguments[len(arguments) - len(given) :] == given


@pytest.mark.parametrize(
    "option", ["--direct_num_workers=two", "--direct_num_workers=-1", "--runner=DataflowRunner"]
)
def test_options_that_cannot_work_are_refused(option):
    with pytest.raises(InputError, match=r"--direct_num_workers|--sdk_container_image"):
        checked_options((option,))


@pytest.mark.skipif(sys.platform != "linux", reason="127.0.0.2 is loopback only on Linux")
def test_the_runner_listens_on_one_loopback_address(monkeypatch):
    work, answers = process_runner._work, {}

    def probe_and_work(address, *order):
        for host in ("127.0.0.1", "127.0.0.2"):
            with socket.socket() as probe:
                answers[host] = probe.connect_ex((host, int(address.split(":")[1]))) == 0
        work(address, *order)

    monkeypatch.setattr(process_runner, "_work", probe_and_work)
    with beam.Pipeline(argv=beam_arguments(PROCESSES)) as job:
        _ = job | beam.Create([1])
    assert answers == {"127.0.0.1": True, "127.0.0.2": False}
