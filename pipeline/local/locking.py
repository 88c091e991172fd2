"""Taking a workspace for writing."""

import contextlib
from collections.abc import Iterator

import filelock

from ...schemas.errors import InputError
from ...storage.workspace import FORMAT_VERSION, Workspace
from ..callbacks import Watcher, step


@contextlib.contextmanager
def locked(workspace: Workspace, watcher: Watcher) -> Iterator[None]:
    """One run at a time, so that each is gated against what the last one pushed."""
    lock = filelock.FileLock(workspace.lock)
    with contextlib.ExitStack() as held:
        with writing_to(workspace):
            workspace.root.mkdir(parents=True, exist_ok=True)
            try:
                held.enter_context(lock.acquire(blocking=False))
            except filelock.Timeout:
                with step("Waiting for another run", watcher):
                    held.enter_context(lock.acquire())
            if not workspace.format.exists():
                workspace.format.write_text(f"{FORMAT_VERSION}\n")
        yield


@contextlib.contextmanager
def writing_to(workspace: Workspace) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write to the workspace {workspace.root}: {error.strerror}. "
            "Choose another with -w."
        ) from None
