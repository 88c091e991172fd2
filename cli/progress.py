"""A line for each step of a run, and a bar while it trains."""

from typing import Any

from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from ..pipeline.callbacks import RunCallback
from .console import messages


class RunProgress(RunCallback):
    """Shows a run's steps on standard error, while its `display` is entered."""

    def __init__(self) -> None:
        self.display = Progress(
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.fields[detail]}", markup=False),
            console=messages,
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
            redirect_stderr=False,
            disable=not messages.is_terminal,
        )
        self.tenths_shown = 0

    def started(self, step: str) -> None:
        self.tenths_shown = 0
        self.task = self.display.add_task(f"{step:<23}", total=None, detail="")

    def trained(self, progress: Any) -> None:
        detail = f"epoch {progress.epoch}, validation {progress.validation:.4g}"
        self.display.update(
            self.task, total=1, completed=min(progress.fraction, 0.99), detail=detail
        )
        # A file or a pipe cannot redraw a bar, so it gets a line for each tenth of a long run.
        tenths = int(progress.fraction * 10)
        is_long = (self.display.tasks[-1].elapsed or 0) > 10
        if not messages.is_terminal and is_long and tenths > self.tenths_shown:
            self.tenths_shown = tenths
            messages.print(f"    {progress.fraction:4.0%}  {detail}")

    def finished(self, step: str, seconds: float, cached: bool) -> None:
        self.display.remove_task(self.task)
        messages.print(f"  {step:<23} {'cached' if cached else f'{seconds:.1f} s':>8}")
