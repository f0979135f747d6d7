"""Progress lines and warnings: a job's own output goes to its log, and these reach the terminal as well."""

import os
import sys
import time
from typing import TextIO

WATCHED = "EOSLAB_WATCHED"  # set while `eoslab run` reads what Snakemake and its jobs print
FORECAST = "Forecast: "  # begins the line that tells it what is to be done


class Progress:
    terminal: TextIO | None = None  # both are set when a job starts
    label = ""

    def __init__(self) -> None:
        self._shown_at = time.monotonic()
        self._every = 1 if WATCHED in os.environ else 30

    def due(self) -> bool:
        return time.monotonic() - self._shown_at >= self._every

    def show(self, message: str) -> None:
        self._shown_at = time.monotonic()
        print(f"{self.label}: {message}", file=self.terminal or sys.stderr, flush=True)


def warn(*messages: str) -> None:
    where = f" ({Progress.label})" if Progress.label else ""
    for message in messages:
        for stream in filter(None, (sys.stderr, Progress.terminal)):
            print(f"Warning{where}: {message}", file=stream, flush=True)
