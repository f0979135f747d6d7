"""Runs Snakemake for `eoslab run`, behind the live view."""

import os
import signal
import subprocess
import sys
from contextlib import nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryFile

import psutil
from rich.console import Console
from rich.live import Live

from eoslab.core.progress import WATCHED
from eoslab.pipeline.ending import ending
from eoslab.pipeline.live import State

_STOPPING = "Stopping: each run is saving a checkpoint. Press Ctrl-C again to end them at once."
_STOPPED = "Stopped. Run the same command again to resume."


class Interruption:
    """The handler of Ctrl-C. The terminal tells Snakemake and its jobs too, which then tidy up."""

    def __init__(self, snakemake: int, console: Console) -> None:
        self._snakemake = psutil.Process(snakemake)
        self._console = console
        self._jobs: list[psutil.Process] = []
        self.count = 0

    def __call__(self, *_: object) -> None:
        self.count += 1
        with suppress(psutil.NoSuchProcess):  # noted early, since a stuck job may outlive Snakemake
            self._jobs += self._snakemake.children(recursive=True)
        if self.count == 1:
            if self._console.is_terminal:
                self._console.out(_STOPPING)
            return
        # Snakemake is spared until a third time, so that it can release its lock.
        for process in self._jobs if self.count == 2 else [*self._jobs, self._snakemake]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def watch(command: list[str], folder: Path | None) -> int:
    """Run Snakemake, and return its exit status. With nothing to do, show the summary in `folder`."""
    console = Console(stderr=True, highlight=False)
    state = State()
    with TemporaryFile() as output:
        process = subprocess.Popen(
            command,
            env=os.environ | {WATCHED: "1"},
            stdout=output,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )
        signal.signal(signal.SIGINT, interruption := Interruption(process.pid, console))
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
        with Live(state, console=console, transient=True) if console.is_terminal else nullcontext():
            for line in process.stderr or ():
                if interruption.count:  # what follows is each job's complaint that it was stopped
                    continue
                if (shown := state.read(line.rstrip("\n"), plain=not console.is_terminal)) is not None:
                    console.out(shown)
        status = process.wait()
        output.seek(0)
        sys.stdout.buffer.write(output.read())
    if interruption.count and status:
        console.out(_STOPPED)
        return 128 + signal.SIGINT
    if folder and state.idle and not status:
        print(ending(folder, "summary.txt"))
    return status if status >= 0 else 128 - status
