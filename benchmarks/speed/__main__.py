"""Time and peak memory, beside the peers."""

from ..support.harness import main

main(__package__)
