"""`diabolo kubeflow`, called in this process."""

import yaml
from typer.testing import CliRunner

from diabolo.cli.commands.kubeflow import app

IMAGE = "registry.example.com/diabolo:1.0"


def kubeflow(*arguments):
    """What the command printed. Its errors are raised."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def written(command, data, file, *options):
    """The documents that `compile` or `job` wrote."""
    kubeflow(command, data, "--image", IMAGE, "-o", file, *options)
    return list(yaml.safe_load_all(file.read_text()))


def by_kind(file):
    return {document["kind"]: document for document in yaml.safe_load_all(file.read_text())}
