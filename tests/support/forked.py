"""The command in a process of its own, forked from one that has imported TFX just once."""

import logging
import multiprocessing
import os
import re
import signal
import sys
import tempfile
from pathlib import Path

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["diabolo.pipeline.local.runner", "diabolo.cli.main"])


class Forked:
    """Starts at once. With `stop=(pattern, signal)`, it gets the signal at the first file
    operation or line of its log that matches. The arguments may end with `<` and a file."""

    def __init__(self, *arguments, stop=None, cwd="."):
        self._folder = tempfile.TemporaryDirectory()
        given = list(map(str, arguments)), self._folder.name, stop, os.path.abspath(cwd)
        self.process = PROCESSES.Process(target=_command, args=given, daemon=True)
        self.process.start()

    def wait(self):
        self.process.join(300)
        self.process.kill()
        self.status = self.process.exitcode
        return self

    def send(self, number):
        os.kill(self.process.pid, number)

    @property
    def stdout(self):
        return self._said(1)

    @property
    def stderr(self):
        return self._said(2)

    def _said(self, descriptor):
        path = Path(self._folder.name, str(descriptor))
        return path.read_text() if path.exists() else ""


def _command(arguments, folder, stop, cwd):
    from diabolo.cli.main import main

    os.chdir(cwd)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for descriptor in (1, 2):
        os.dup2(os.open(f"{folder}/{descriptor}", os.O_WRONLY | os.O_CREAT), descriptor)
    if stop:
        _stop_at(*stop)
    if "<" in arguments:
        *arguments, _, path = arguments
        sys.stdin = Path(path).open()  # noqa: SIM115
    sys.argv = ["diabolo", *arguments]
    main()


def _stop_at(pattern, number):
    waiting, make_record = [number], logging.getLogRecordFactory()

    def see(event):
        if waiting and re.search(pattern, event):
            os.kill(os.getpid(), waiting.pop())

    def audit(event, arguments):
        if event == "open" or event.startswith(("os.mkdir", "os.rename", "shutil.")):
            see(" ".join(map(str, (event, *arguments[:2]))))

    def record(*arguments, **options):
        made = make_record(*arguments, **options)
        see(f"log {made.getMessage():.200}")
        return made

    sys.addaudithook(audit)
    logging.setLogRecordFactory(record)
