"""The `diabolo` command without a new process for each call."""

import json
import subprocess
import sys
from typing import NamedTuple

from typer.testing import CliRunner

from diabolo.cli.main import app
from diabolo.schemas.errors import DiaboloError

_EACH_LINE = """
import contextlib, io, json, sys
from diabolo.cli.main import main
for arguments in json.load(sys.stdin):
    sys.argv, stderr, status = ["diabolo", *arguments], io.StringIO(), 0
    with contextlib.redirect_stderr(stderr), contextlib.redirect_stdout(io.StringIO()):
        try:
            main()
        except SystemExit as stop:
            status = stop.code
    assert "tensorflow" not in sys.modules, f"{arguments} loaded TensorFlow"
    print(json.dumps([status, "", stderr.getvalue()]))
"""


class Done(NamedTuple):
    status: int
    stdout: str
    stderr: str


def invoke(*arguments):
    """Runs the command in this process. An error that would print a traceback is raised."""
    try:
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    except DiaboloError as error:
        return Done(error.exit_status, "", str(error))
    return Done(result.exit_code, result.stdout, result.stderr)


def invoke_without_tensorflow(lines, cwd):
    """Runs the command lines in one new process, and fails if any of them loads TensorFlow."""
    given = json.dumps([line.split() for line in lines])
    command = [sys.executable, "-c", _EACH_LINE]
    done = subprocess.run(command, input=given, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    results = [Done(*json.loads(result)) for result in done.stdout.splitlines()]
    return dict(zip(lines, results, strict=True))
