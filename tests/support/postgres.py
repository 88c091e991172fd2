"""A PostgreSQL server of a test's own, on loopback."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest

PASSWORD = "p@ss/w0rd:#1"


class Server(NamedTuple):
    port: int

    def url(self, password=PASSWORD):
        return f"postgresql://analyst:{password}@127.0.0.1:{self.port}/postgres"

    def execute(self, sql):
        command = ["psql", "-h", "127.0.0.1", "-p", str(self.port), "-U", "analyst", "postgres"]
        environment = os.environ | {"PGPASSWORD": PASSWORD}
        subprocess.run([*command, "-c", sql], env=environment, check=True, capture_output=True)


@contextmanager
def running():
    """Skips the test where PostgreSQL is not installed."""
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), shutil.which("initdb")][0]
    if found is None or shutil.which("psql") is None:
        pytest.skip("PostgreSQL is not installed")
    programs = Path(found).resolve().parent
    # PostgreSQL refuses to run as root.
    user = pwd.getpwnam("nobody").pw_uid if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        Path(folder, "password").write_text(PASSWORD)
        if user:
            os.chown(folder, user, -1)

        def run(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "analyst", "-A", "scram-sha-256", "--pwfile=password", "--no-sync")
        run("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k ''", "start")
        try:
            yield Server(port)
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
