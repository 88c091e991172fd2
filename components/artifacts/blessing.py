"""The ModelBlessing artifact: TFX's marker file and property, and the verdict behind them."""

from typing import Any

from ...schemas.results.verdict import Verdict
from . import files


def write_verdict(verdict: Verdict, uri: str) -> None:
    """Writes the verdict alone, as a Beam worker can."""
    files.write_json(verdict, f"{uri}/verdict.json")


def read_verdict(uri: str) -> Verdict:
    """Reads the verdict of the artifact at `uri`."""
    return files.read_json(Verdict, f"{uri}/verdict.json")


def write_blessing(verdict: Verdict, blessing: Any) -> None:
    """Completes the artifact with what stock components and the history read."""
    write_verdict(verdict, blessing.uri)
    blessing.set_string_custom_property("verdict", verdict.model_dump_json())
    blessing.set_int_custom_property("blessed", int(verdict.blessed))
    files.write_bytes(b"", f"{blessing.uri}/{'BLESSED' if verdict.blessed else 'NOT_BLESSED'}")
