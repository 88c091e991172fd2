"""All that relies on more of a library than its public interface.

Each workaround here is needed, or saves over 5 % of the case that it serves, and its docstring
says which. Its test in `tests/compat` fails if the library changes under it. Any folder may import
these modules. Only `beam_runner`, `keras` and `tfx` load a heavy library when they are imported.
"""

VERSION_BOUNDS = {
    "apache-beam": ">=2.63,<2.80",
    "keras": ">=3.12,<3.13",
    "tensorflow": ">=2.16,<2.22",
    "tensorflow-transform": ">=1.16,<1.22",
    "tfx": ">=1.16,<1.22",
}
"""The versions that the workarounds were written against. A test fails outside them."""
