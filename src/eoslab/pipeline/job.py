"""One call into the package, with all that Snakemake needs to schedule it."""

from pathlib import Path
from typing import Any

from eoslab.files import read_json, write_json
from eoslab.pipeline.fingerprint import fingerprint
from eoslab.specs import Spec, digest

_SAVED = Path("results/.jobs")


class Cost(Spec):
    """A forecast for one CPU core."""

    seconds: float = 2
    memory_mb: int = 1000
    disk_mb: float = 0.1
    needs_gpu: bool = False


class Job(Spec):
    """`task(output, **arguments)`, where `task` is "module:function"."""

    task: str
    output: str
    arguments: dict[str, Any]
    uses: tuple[str, ...] = ()  # modules that the task imports by name
    data: tuple[str, ...] = ()  # inputs whose path says all about them, so that their age does not matter
    inputs: tuple[str, ...] = ()
    stamp: str | None = None  # stands for an output whose own path cannot hold a hash
    cost: Cost = Cost()

    def code(self) -> str:
        return code_of(self.task, *self.uses)

    def save(self) -> None:
        """Freeze the job, so that one waiting in a queue is untouched by later edits to the config."""
        saved, path = {"job": self.model_dump(mode="json"), "code": self.code()}, _file(self.output)
        if not path.exists() or read_json(path) != saved:
            write_json(path, saved)

    @classmethod
    def load(cls, output: str) -> tuple["Job", str]:
        """A saved job, and the fingerprint that its code had then."""
        saved = read_json(_file(output))
        return cls.model_validate(saved["job"]), saved["code"]


def code_of(task: str, *uses: str) -> str:
    return fingerprint(task.partition(":")[0], *uses)


def _file(output: str) -> Path:
    return _SAVED / f"{digest(output)}.json"
