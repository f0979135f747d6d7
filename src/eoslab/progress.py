"""Progress lines: a job's own output goes to its log, and these reach the terminal as well."""

import sys
import time
from typing import TextIO

_EVERY_SECONDS = 30


class Progress:
    terminal: TextIO | None = None  # both are set by the job's worker
    label = ""

    def __init__(self) -> None:
        self._shown_at = time.monotonic()

    def due(self) -> bool:
        return time.monotonic() - self._shown_at >= _EVERY_SECONDS

    def show(self, message: str) -> None:
        self._shown_at = time.monotonic()
        print(f"{self.label}: {message}", file=self.terminal or sys.stderr, flush=True)
