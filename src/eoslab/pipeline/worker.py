"""Runs one saved job: `python -m eoslab.pipeline.worker OUTPUT LOG`."""

import gc
import os
import sys
import traceback
from importlib import import_module
from pathlib import Path

from pydantic import validate_call

from eoslab.errors import EoslabError
from eoslab.files import write_text
from eoslab.pipeline.devices import claim, reuse_freed_memory
from eoslab.pipeline.job import Job
from eoslab.progress import Progress


def run(output: str) -> None:
    job, code = Job.load(output)
    if job.code() != code:
        raise EoslabError("eoslab's code has changed since this job was planned. Run Snakemake again.")
    if output.endswith("/run.json") and import_module("eoslab.train.record").reinstate(Path(output)):
        Progress().show("already trained; to train it again, delete its folder")
        return
    reuse_freed_memory()
    module, function = job.task.split(":")
    arguments = dict(job.arguments)
    with claim(arguments.get("device", "cpu")) as device:
        if "device" in arguments:
            arguments["device"] = device
        gc.disable()  # imports make millions of objects and no garbage
        task = getattr(import_module(module), function)
        for name in job.uses:
            import_module(name)
        gc.freeze()
        gc.enable()
        stamp = Path(job.stamp) if job.stamp else None
        for earlier in stamp.parent.glob(f"{stamp.name.rpartition('-')[0]}-*") if stamp else ():
            earlier.unlink()
        validate_call(task)(Path(output), **arguments)
        if stamp:
            write_text(stamp, "")


def main(output: str, log: str) -> int:
    Progress.label = output.removeprefix("results/").removeprefix("runs/").removesuffix("/run.json")
    Progress.terminal = terminal = os.fdopen(os.dup(2), "w")
    try:
        with Path(log).open("a") as file:
            os.dup2(file.fileno(), 1)
            os.dup2(file.fileno(), 2)
        run(output)
    except (EoslabError, OSError) as error:
        for stream in (terminal, sys.stderr):
            print(f"\nError in {Progress.label}:\n{error}\n", file=stream, flush=True)
        return 1
    except Exception as error:
        traceback.print_exc()
        print(f"\nUnexpected error in {Progress.label}: {error!r}. See {log}\n", file=terminal, flush=True)
        return 1
    return 0


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    sys.stdout.flush()
    os._exit(status)  # unloading torch takes longer than many jobs do
