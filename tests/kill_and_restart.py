"""Kills the pipeline at seeded random moments, restarts it each time, and compares it with an unbroken run.

.venv/bin/python tests/kill_and_restart.py --kills 20
"""

import argparse
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil


def settings(kills):
    """Runs long enough to outlast the kills, on both engines and on fresh examples."""
    fixed = {"schedule": "one_cycle", "steps": 250 * kills}
    return {
        "scale": "smoke",
        "experiments": ["dyck", "scan", "fresh"],
        "datasets": {
            "fresh": {
                "task": "reverse",
                "train_lengths": [1, 8],
                "conditions": ["eos"],
                "models": ["tiny_decoder"],
                "metric": "token_accuracy",
                "model_options": {"tiny_decoder": {"steps": 150 * kills}},
            }
        },
        "dyck": {"conditions": ["random_cutoff"], "train_size": 500 * kills},
        "scan": {
            "conditions": ["no_eos"],
            "stops": ["oracle"],
            "models": ["lstm", "stock"],
            "model_options": {
                "lstm": fixed,
                "stock": {"preset": "lstm", "engine": "torch", "steps": 40 * kills},
            },
        },
    }


def start(folder, *words):
    command = [
        sys.executable,
        "-c",
        "from eoslab.cli import main; main()",
        "run",
        "--cores",
        "2",
        "tables",
        *words,
    ]
    environment = os.environ | {"EOSLAB_CHECKPOINT_SECONDS": "0.3"}
    with (folder / "output.txt").open("a") as log:
        return subprocess.Popen(
            command, cwd=folder, env=environment, stdout=log, stderr=log, start_new_session=True
        )


def wait_for_work(process, folder):
    """Until a job writes something, so that a slow machine is not just killed while it starts."""
    began = time.time()
    while process.poll() is None:
        with suppress(FileNotFoundError):
            if any(path.stat().st_mtime > began for path in folder.glob("results/runs/*/*/**/*.*")):
                return
        time.sleep(0.05)


def kill(process, how):
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    with suppress(ProcessLookupError):
        os.killpg(process.pid, how)
    for member in psutil.wait_procs(family, timeout=3)[1]:  # as SLURM does after its grace period
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()


def compare(root, kills, seed=0):
    """Both runs' `metrics.csv`, how many kills landed, and how many times a run resumed from a checkpoint."""
    folders = root / "unbroken", root / "killed"
    for folder in folders:
        folder.mkdir()
        (folder / "config.yaml").write_text(json.dumps(settings(kills)))
    assert start(folders[0]).wait() == 0, (folders[0] / "output.txt").read_text()

    rng, landed = random.Random(seed), 0
    for _ in range(kills):
        process = start(folders[1], "--nolock")
        wait_for_work(process, folders[1])
        time.sleep(rng.uniform(0, 1.5))
        if process.poll() is None:
            kill(process, rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]))
            landed += 1
    assert start(folders[1], "--nolock").wait() == 0, (folders[1] / "output.txt").read_text()
    resumes = sum(
        len(json.loads(p.read_text())["resumed_at"]) for p in folders[1].glob("results/runs/*/*/run.json")
    )
    return *((folder / "results/smoke/metrics.csv").read_text() for folder in folders), landed, resumes


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        unbroken, killed, landed, resumes = compare(Path(scratch), options.kills, options.seed)
    print(
        f"{landed} kills, {resumes} resumes: the metrics are {'equal' if unbroken == killed else 'DIFFERENT'}"
    )
    sys.exit(unbroken != killed or landed < options.kills)
