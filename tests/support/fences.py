"""The fenced blocks of the documentation, and processes in which to run their code."""

import argparse
import os
import re
import runpy
import shlex
import sys
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from markdown_it import MarkdownIt

from support.forked import PROCESSES

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]


@dataclass(frozen=True)
class Command:
    words: list[str]
    output: list[str]
    """The lines that a `console` fence shows after the command."""


@dataclass(frozen=True)
class Fence:
    language: str
    text: str

    @property
    def excerpt_of(self):
        """The file that a first line such as `# From examples/plugin.py` names."""
        named = re.match(r"# From (\S+\.py)\n", self.text)
        return named and ROOT / named[1]

    @property
    def commands(self):
        text = self.text.replace("\\\n", "")
        if self.language == "sh":
            return [Command(words, []) for words in _split(text)]
        if self.language != "console":
            return []
        before, *entries = re.split(r"(?m)^\$ ", text)
        assert not before, f"a console fence starts with a command, not with {before!r}"
        return [
            Command(words, output)
            for line, *output in map(str.splitlines, entries)
            for words in _split(line)
        ]


def fences(page):
    tokens = MarkdownIt().parse(page.read_text())
    return [Fence(token.info, token.content) for token in tokens if token.type == "fence"]


def _split(script):
    """The words of each command. A quoted word may span lines."""
    words, pending = [], ""
    for line in script.splitlines(keepends=True):
        pending += line
        try:
            words += [*shlex.split(pending, comments=True), "&&"]
        except ValueError:  # The quote closes on a later line.
            continue
        pending = ""
    assert not pending, f"a quote is never closed in {pending!r}"
    return [list(group) for is_and, group in groupby(words, "&&".__eq__) if not is_and]


def run_python(code, folder, names=None):
    """Runs code in a process of its own, in `folder`, with `names` already defined."""
    _run_forked(_execute, code, folder, names or {})


def parse_script_arguments(arguments):
    """Runs `python ARGUMENTS` only as far as the script's own argument parser."""
    _run_forked(_parse_and_exit, arguments)


def _run_forked(function, *arguments):
    process = PROCESSES.Process(target=function, args=arguments)
    process.start()
    process.join(600)
    process.kill()
    assert process.exitcode == 0, f"this failed, with its traceback above:\n{arguments[0]}"


def _execute(code, folder, names):
    os.chdir(folder)
    exec(code, names)


def _parse_and_exit(arguments):
    parse = argparse.ArgumentParser.parse_args

    def parse_and_exit(parser):
        parse(parser)
        sys.exit(0)

    argparse.ArgumentParser.parse_args = parse_and_exit
    os.chdir(ROOT)
    if arguments[0] == "-m":
        sys.argv = arguments[1:]
        runpy.run_module(arguments[1], run_name="__main__")
    else:
        sys.argv = arguments
        runpy.run_path(arguments[0], run_name="__main__")
