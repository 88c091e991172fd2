"""Checks every fenced block of every page, by its language.

- `sh` and `console`: each command is parsed, and run unless it needs a cluster, a store, a device,
  an installation or a real data set. What a `console` fence shows must be printed, figures aside.
- `python`: it is run. If it starts with `# From FILE`, it must be an excerpt of that file instead.
- `yaml`: it is loaded as a run's settings.
- `text`: it is an output, a formula or a diagram, and may hold no command.

Files that a page leaves to its reader get small stand-ins, and runs on those get fewer epochs and
trials. Every run must pass the gate.
"""

import re
import shlex
import shutil
import subprocess
from contextlib import contextmanager
from itertools import pairwise, takewhile

import pytest
import typer
from tensorflow_serving.apis import model_service_pb2, prediction_service_pb2

from diabolo.cli.main import app
from diabolo.schemas.config import load_config
from support import stand_ins
from support.fences import PAGES, ROOT, fences, parse_script_arguments, run_python
from support.forked import Forked
from support.serving import Server

NOT_LOCAL = re.compile(
    r"(?<!sqlite)://|--host|--server (?!localhost)|--device[ =][gt]pu|--runner| submit |aiplatform"
    r"|--backbone|--name things"
)
"""A command that matches needs another machine, a device or a download. It is only parsed."""

PLACEHOLDERS = {"DATA": "pictures/", "$IMAGE": "example/diabolo:1"}
OWN_DATA = ("README.md", "first-run.md", "cleaning.md", "live-alerts.md")
OWN_DATA += ("inspection.md", "photo-search.md")
"""These pages write their own data, and their runs are not shortened."""
FEW_EPOCHS = "--epochs=20"
ONE_WORKSPACE = (*OWN_DATA, "retraining.md")
"""On other pages the runs are alternatives, so each starts with an empty workspace."""

each_page = pytest.mark.parametrize(
    "page", [page for page in PAGES if fences(page)], ids=lambda page: str(page.relative_to(ROOT))
)


def check_diabolo(arguments):
    command = typer.main.get_command(app)
    while hasattr(command, "commands"):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    command.make_context("diabolo", list(takewhile("<".__ne__, arguments)))


def check_python(arguments):
    if arguments[0] == "-c":
        compile(arguments[1], "-c", "exec")
    elif arguments[:2] == ["-m", "pytest"]:
        assert (ROOT / arguments[-1]).exists()
    elif arguments[:2] in (["-m", "benchmarks.speed"], ["-m", "benchmarks.quality"]):
        check_benchmark_cases(arguments[1], arguments[3:])
    else:
        path = arguments[1].replace(".", "/") + ".py" if arguments[0] == "-m" else arguments[0]
        assert (ROOT / path).exists()


def check_benchmark_cases(package, cases):
    source = "".join(path.read_text() for path in ROOT.glob(package.replace(".", "/") + "/*.py"))
    assert [case for case in cases if f"\ndef {case}(" not in source] == []


def check_make(arguments):
    makefile = (ROOT / "Makefile").read_text()
    for argument in arguments:
        name, assigned, value = argument.partition("=")
        assert (f"$({name})" if assigned else f"\n{name}:") in makefile
        if name == "CASES":
            check_benchmark_cases("benchmarks.*", value.split())


def check_pip(arguments):
    """Our own extras and folders must exist."""
    for argument in arguments:
        if extra := re.fullmatch(r"\.\[(\w+)]", argument):
            assert f'"{extra[1]}": [' in (ROOT / "setup.py").read_text()
        elif folder := re.search(r"(?:^\./|#subdirectory=)(.+)", argument):
            assert (ROOT / folder[1] / "setup.py").exists()


def check_docker(arguments):
    assert arguments[0] == "push" or (ROOT / dict(pairwise(arguments))["-f"]).exists()


def check_grpcurl(arguments):
    assert arguments[-1] in [
        f"{service.full_name}/{method}"
        for module in (model_service_pb2, prediction_service_pb2)
        for service in module.DESCRIPTOR.services_by_name.values()
        for method in service.methods_by_name
    ]


CHECKS = {
    "diabolo": check_diabolo,
    "docker": check_docker,
    "grpcurl": check_grpcurl,
    "make": check_make,
    "pip": check_pip,
    "python": check_python,
}
NEED_A_SESSION = ("curl", "head", "kubectl", "tensorboard")
"""These use what earlier commands made, so only `Session` can check them."""
SHELL_SETUP = (".", "cd", "export", "ln", "mkdir")


def without_assignments(words):
    return without_assignments(words[1:]) if re.match(r"[A-Z_]+=", words[0]) else words


@each_page
def test_every_fence_parses(page, tmp_path):
    for fence in fences(page):
        assert fence.language in ("sh", "console", "python", "yaml", "text"), fence.text
        if fence.language == "text":
            assert not re.search(rf"(?m)^(\$|{'|'.join(CHECKS)}) ", fence.text), "label it `sh`"
        elif fence.excerpt_of:
            assert fence.text.partition("\n")[2] in fence.excerpt_of.read_text()
        elif fence.language == "python":
            compile(fence.text, page.name, "exec")
        elif fence.language == "yaml":
            (tmp_path / "run.yaml").write_text(fence.text)
            load_config(tmp_path / "run.yaml", [], {"data": "table.csv"})
        for command in fence.commands:
            program, *arguments = without_assignments(command.words)
            if program not in (*NEED_A_SESSION, *SHELL_SETUP):
                assert program in CHECKS, f"nothing checks `{shlex.join(command.words)}`"
                CHECKS[program](arguments)


class Session:
    """A reader who follows one page from its top, in an empty folder."""

    def __init__(self, page, folder, trained):
        self.page, self.folder, self.trained = page, folder, trained
        self.workspace = folder / "diabolo-workspace"
        self.table = stand_ins.table_for([])
        self.unwritten = set()
        """The outputs of the commands that were only parsed."""
        (folder / "examples").symlink_to(ROOT / "examples")

    def follow(self, fence):
        if fence.language == "python" and not fence.excerpt_of:
            self.run_code(fence.text)
        for command in fence.commands:
            words = [PLACEHOLDERS.get(word, word) for word in without_assignments(command.words)]
            if "TF_CONFIG" in fence.text or NOT_LOCAL.search(shlex.join(words)):
                self.unwritten.add(dict(pairwise(words)).get("-o"))
            elif words[0] in ("diabolo", "python", *NEED_A_SESSION):
                assert_shown(command.output, getattr(self, words[0])(words[1:]) or "")

    def run_code(self, code):
        assert not NOT_LOCAL.search(code), "a Python fence must run on one machine"
        if "diabolo-workspace" in code and "pipeline.run" not in code:
            self.ensure_a_model()
        with self.server_for(re.sub("#.*", "", code)) as redirect:
            run_python(redirect(code), self.folder, stand_ins.variables(self.table))

    def diabolo(self, arguments):
        name = arguments[0]
        if name in ("run", "compare", "inspect"):
            self.table = stand_ins.table_for(arguments)
            if name == "run" and self.page.name not in ONE_WORKSPACE:
                shutil.rmtree(self.workspace, ignore_errors=True)
        elif name != "kubeflow":
            self.ensure_a_model()
        stand_ins.write_inputs(arguments, self.table, self.folder)

        if name == "serve":
            with Server(*arguments[1:], "-w", self.workspace) as server:
                assert "AVAILABLE" in server.states("model").values()
            return None
        if "--tune" in arguments:
            arguments = [*arguments, "--tune=3", "--epochs=2"]
        elif name == "compare":
            arguments = [*arguments, "--epochs=2"]
        elif name == "run" and self.page.name not in OWN_DATA:
            arguments = [*arguments, FEW_EPOCHS]
        with self.server_for(shlex.join(arguments)) as redirect:
            return run_diabolo(list(map(redirect, arguments)), self.folder)

    def python(self, arguments):
        if arguments[0] == "-c":
            self.run_code(arguments[1])
        elif arguments[:2] != ["-m", "pytest"]:
            parse_script_arguments(arguments)

    def curl(self, arguments):
        assert "localhost:8501" in shlex.join(arguments), "only the test's own server may be asked"
        if not shutil.which("curl"):
            pytest.skip("curl is not installed")
        with self.server_for(shlex.join(arguments)) as redirect:
            command = ["curl", "--fail", "--noproxy", "*", *map(redirect, arguments)]
            return subprocess.check_output(command, cwd=self.folder, text=True)

    def head(self, arguments):
        return subprocess.check_output(["head", *arguments], cwd=self.folder, text=True)

    def kubectl(self, arguments):
        manifest = dict(pairwise(arguments))["-f"]
        assert manifest in self.unwritten or (self.folder / manifest).exists()

    def tensorboard(self, arguments):
        self.ensure_a_model()
        assert list((self.folder / dict(pairwise(arguments))["--logdir"]).rglob("*tfevents*"))

    def ensure_a_model(self):
        if not self.workspace.exists():
            shutil.copytree(self.trained(), self.workspace)

    @contextmanager
    def server_for(self, text):
        """Yields a function that puts the ports of a fresh server in place of the usual ones."""
        if "localhost:850" not in text:
            yield str
            return
        self.ensure_a_model()
        with Server("-w", self.workspace) as server:
            ports = {"0": server.address, "1": server.url.removeprefix("http://")}
            yield lambda text: re.sub(r"localhost:850(\d)", lambda port: ports[port[1]], text)


def run_diabolo(arguments, folder):
    done = Forked(*arguments, cwd=folder).wait()
    printed = done.stderr + done.stdout
    assert done.status == 0, f"diabolo {shlex.join(arguments)}\n{printed}"
    return printed


def assert_shown(lines, printed):
    """Figures vary with the machine, so any number matches any other. `...` matches anything."""

    def outline(text):
        return " ".join(re.sub(r"-?\d+([.,]\d+)*(e-?\d+)?", "0", text).split())

    for line in lines:
        pattern = ".*".join(re.escape(outline(part)) for part in line.split("..."))
        assert re.search(pattern, outline(printed)), f"{line!r} is not in:\n{printed}"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Gives a workspace for the pages that use a model without training one."""
    folder = tmp_path_factory.mktemp("trained")

    def workspace():
        if not (folder / "diabolo-workspace").exists():
            stand_ins.table_for([]).to_csv(folder / "earlier.csv", index=False)
            run_diabolo(["run", "earlier.csv", "--goal=generate", FEW_EPOCHS], folder)
        return folder / "diabolo-workspace"

    return workspace


@pytest.mark.slow
@each_page
def test_every_fence_runs(page, tmp_path, trained):
    session = Session(page, tmp_path, trained)
    for fence in fences(page):
        session.follow(fence)
