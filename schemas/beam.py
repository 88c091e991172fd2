"""Beam's options for the data steps."""

import argparse
import os
from collections.abc import Sequence

from .errors import InputError

LOCAL_RUNNER = "--runner=apache_beam.runners.portability.fn_api_runner.FnApiRunner"
"""The plain DirectRunner downloads a binary in newer versions of Beam."""

PROCESSES = (
    "--runner=diabolo.components.beam.process_runner.ProcessRunner",
    "--direct_running_mode=multi_processing",
)

DEFAULTS = (
    # Without an image, each component first builds a source package of TFX.
    "--sdk_container_image=unused",
    # Inferring types from bytecode is a good part of the time that building a pipeline takes.
    "--no_pipeline_type_check",
    "--pickle_library=cloudpickle",
)


def beam_arguments(given: Sequence[str]) -> list[str]:
    """The user's come last, and so win."""
    return [*(PROCESSES if local_processes(given) > 1 else [LOCAL_RUNNER]), *DEFAULTS, *given]


def local_processes(given: Sequence[str]) -> int:
    """Among how many processes of this machine the options share the work. 0 workers means all."""
    known = _parsed(given)
    if known.runner or known.direct_running_mode not in (None, "multi_processing"):
        return 1
    return known.direct_num_workers or os.cpu_count() or 1


def checked_options(given: tuple[str, ...]) -> tuple[str, ...]:
    known = _parsed(given)
    if "dataflow" in (known.runner or "").lower() and not known.sdk_container_image:
        raise InputError(
            "Dataflow's workers need diabolo. Add --sdk_container_image=IMAGE to `beam`."
        )
    if known.direct_num_workers < 0:
        raise InputError("--direct_num_workers is negative. Give a count, or 0 for every core.")
    return given


def _parsed(given: Sequence[str]) -> argparse.Namespace:
    """Beam's own parser takes seconds to import."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--direct_num_workers", type=int, default=1)
    for option in ("--runner", "--direct_running_mode", "--sdk_container_image"):
        parser.add_argument(option)
    try:
        return parser.parse_known_args(given)[0]
    except argparse.ArgumentError as error:
        raise InputError(f"In `beam`, {error}. Correct it.") from None
