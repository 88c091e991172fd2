"""How good the results are with default settings, beside the peers."""

from ..support.harness import main

main(__package__)
