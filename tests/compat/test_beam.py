import operator
import socket
import sys

import apache_beam as beam
import pytest
from apache_beam.runners.portability.fn_api_runner import worker_handlers
from apache_beam.testing.util import assert_that, equal_to

from diabolo.compat import beam_runner
from diabolo.compat.beam_options import (
    LOCAL_RUNNER,
    PROCESS_RUNNER,
    beam_arguments,
    local_processes,
    parse_beam_options,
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
    assert arguments[0] == (PROCESS_RUNNER[0] if processes > 1 else LOCAL_RUNNER)
    assert arguments[len(arguments) - len(given) :] == given


@pytest.mark.parametrize(
    "option", ["--direct_num_workers=two", "--direct_num_workers=-1", "--runner=DataflowRunner"]
)
def test_options_that_cannot_work_are_refused(option):
    with pytest.raises(InputError, match=r"--direct_num_workers|--sdk_container_image"):
        parse_beam_options((option,))


@pytest.mark.skipif(sys.platform != "linux", reason="127.0.0.2 is loopback only on Linux")
def test_the_runner_listens_on_one_loopback_address(monkeypatch):
    work, answers = beam_runner._start_harness, {}

    def probe_and_work(address, *order):
        for host in ("127.0.0.1", "127.0.0.2"):
            with socket.socket() as probe:
                answers[host] = probe.connect_ex((host, int(address.split(":")[1]))) == 0
        work(address, *order)

    monkeypatch.setattr(worker_handlers, "GrpcServer", None)  # Beam's own must never start.
    monkeypatch.setattr(beam_runner, "_start_harness", probe_and_work)
    with beam.Pipeline(argv=beam_arguments(PROCESS_RUNNER)) as job:
        side = beam.pvalue.AsSingleton(job | "Side" >> beam.Create([10]))
        assert_that(job | beam.Create([1, 2]) | beam.Map(operator.add, side), equal_to([11, 12]))
    assert answers == {"127.0.0.1": True, "127.0.0.2": False}

    with beam.Pipeline(argv=beam_arguments([])) as job:  # Beam has its own handler back.
        assert_that(job | beam.Create([1]), equal_to([1]))
