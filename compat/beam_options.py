"""Beam's pipeline options for the data steps. Beam's own parser takes seconds to import."""

import argparse
import os
from collections.abc import Sequence

from ..schemas.errors import InputError

LOCAL_RUNNER = "--runner=apache_beam.runners.portability.fn_api_runner.FnApiRunner"
"""The plain DirectRunner downloads a binary in newer versions of Beam."""

PROCESS_RUNNER = (
    f"--runner={__package__}.beam_runner.ProcessRunner",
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
    """The runner and the defaults, and then the user's options, which therefore win."""
    return [*(PROCESS_RUNNER if local_processes(given) > 1 else [LOCAL_RUNNER]), *DEFAULTS, *given]


def local_processes(given: Sequence[str]) -> int:
    """How many processes of this machine the options ask for. 0 workers means one for each core."""
    options = parse_beam_options(given)
    if options.runner or options.direct_running_mode not in ("", "multi_processing"):
        return 1
    return options.direct_num_workers or os.cpu_count() or 1


def parse_beam_options(given: Sequence[str]) -> argparse.Namespace:
    """Gives the options that choose the runner. Raises `InputError` if they cannot work."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--direct_num_workers", type=int, default=1)
    for option in ("--runner", "--direct_running_mode", "--sdk_container_image"):
        parser.add_argument(option, default="")
    try:
        options, _ = parser.parse_known_args(given)
    except argparse.ArgumentError as error:
        raise InputError(f"In `beam`, {error}. Correct it.") from None
    if "dataflow" in options.runner.lower() and not options.sdk_container_image:
        raise InputError(
            "Dataflow's workers need diabolo. Add --sdk_container_image=IMAGE to `beam`."
        )
    if options.direct_num_workers < 0:
        raise InputError("--direct_num_workers is negative. Give a count, or 0 for every core.")
    return options
