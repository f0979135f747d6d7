"""What `eoslab run` shows."""

import fcntl
import json
import os
import pty
import re
import signal
import struct
import subprocess
import termios
import time
from contextlib import suppress

import psutil
import pytest
from rich.console import Console
from support import BIN, doubling_pairs, rows

from eoslab.core.progress import FORECAST
from eoslab.runner.live_view import State

RUN = "scan/lstm-22-eos-seed1-0123456789"
STUDY = """
scale: smoke
experiments: [mine]
datasets:
  mine:
    {path: train.tsv, valid: test.tsv, test: test.tsv, length_of: source, conditions: eos,
     stops: [eos, oracle], metrics: [chrf], models: [tiny_decoder], sweep: {hidden: [16, 32]},
     model_options: {tiny_decoder: {steps: 1500}}}
"""


def test_the_view_follows_the_lines_of_snakemake_and_its_jobs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    state, console = State(), Console(width=100, record=True)
    lines = [
        FORECAST + json.dumps([10, 1, {f"results/runs/{RUN}/run.json": 2400}]),
        "Select jobs to execute...",
        "3 of 10 steps (30%) done",
        f"{RUN}: epoch 2, step 1500 of 3000, loss 0.1234",
        "Error in rule decode:",
    ]
    assert [state.read(line, plain=False) for line in lines] == [None] * 4 + lines[4:]
    state.started -= 570  # half of the work took that long, and the forecast's weight adds a minute
    console.print(state)
    shown = console.export_text()
    assert "3 of 10 jobs done, 7 left, about 10 min to go" in shown
    assert re.search(r"scan/lstm-22-eos-seed1 .* step 1,500 of 3,000 +loss 0.1234", shown)
    assert state.read("4 of 10 steps (40%) done", plain=True).startswith("4 of 10 jobs done, 6 left")


@pytest.mark.study
def test_a_sweep_on_an_official_split_is_watched_in_a_terminal_and_ends_with_a_summary(tmp_path):
    (tmp_path / "config.yaml").write_text(STUDY)
    for name, pairs in {"train": doubling_pairs(), "test": doubling_pairs()[:50]}.items():
        (tmp_path / f"{name}.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in pairs))
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, 100, 0, 0))
    env, shown = os.environ | {"TERM": "xterm"}, b""
    process = subprocess.Popen(
        [BIN / "eoslab", "run"], cwd=tmp_path, env=env, stdout=subprocess.PIPE, stderr=theirs, text=True
    )
    os.close(theirs)
    with suppress(OSError):
        while chunk := os.read(ours, 4096):
            shown += chunk
    summary = process.communicate()[0]
    assert process.returncode == 0, shown[-3000:]
    assert re.search(rb"jobs done, \d+ left.*step [\d,]+ of 1,500", shown, re.DOTALL)
    assert b"\x1b[2K" in shown  # it redraws
    assert max(map(len, summary.splitlines())) <= 100
    for text in ("hidden=32", "100% seen", "results/smoke/report.html"):
        assert text in " ".join(summary.split())
    assert "whole test file" in summary  # it has no long examples
    results = tmp_path / "results/smoke"
    assert [run["hidden"] for run in rows(results / "runs.csv")] == ["16", "32"]
    assert {row["x"] for row in rows(results / "figures/mine-sweep.csv")} == {"16", "32"}
    assert {(row["domain"], row["metric"]) for row in rows(results / "metrics.csv")} > {("test", "chrf")}
    lengths = [
        row
        for row in rows(results / "by_length.csv")
        if (row["stop"], row["model"][-2:], row["metric"]) == ("eos", "16", "chrf")
    ]
    assert (sum(int(row["examples"]) for row in lengths), max(int(row["length"]) for row in lengths)) == (
        50,
        6,
    )


STUCK = """
import pathlib, signal, time
import eoslab
from eoslab.core.progress import warn

@eoslab.task("slow")
def slow(rng, stuck: bool):
    if stuck:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    pathlib.Path("started").touch()
    for _ in range(6000):
        time.sleep(0.1)
        if pathlib.Path("speak").exists():
            warn("Still here.")
"""


def heed_signals():
    for kind in (signal.SIGINT, signal.SIGHUP):  # which a background shell and nohup ignore
        signal.signal(kind, signal.SIG_DFL)


def start_slow_study(folder, stuck=False):
    (folder / "lab.py").write_text(STUCK)
    own = {"task": "slow", "cutoffs": 3, "task_options": {"stuck": stuck}}
    config = {"plugins": "lab.py", "experiments": "mine", "datasets": {"mine": own}}
    (folder / "config.yaml").write_text(json.dumps(config))
    process = subprocess.Popen(
        [BIN / "eoslab", "run"],
        cwd=folder,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=heed_signals,
    )
    while not (folder / "started").exists():
        assert process.poll() is None
        time.sleep(0.1)
    return process


@pytest.mark.study
@pytest.mark.parametrize("cause", ["closed pipe", "closed terminal", "terminated", "killed"])
def test_a_study_that_nobody_watches_stops_and_releases_its_lock(tmp_path, cause):
    process = start_slow_study(tmp_path)
    started = psutil.Process(process.pid).children(recursive=True)
    process.stderr.close()
    if cause == "closed pipe":
        (tmp_path / "speak").touch()
    elif cause == "closed terminal":
        os.killpg(process.pid, signal.SIGHUP)
    else:
        process.send_signal(signal.SIGTERM if cause == "terminated" else signal.SIGKILL)
    try:
        assert process.wait(60)
        assert not psutil.wait_procs(started, timeout=60)[1]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    assert not list(tmp_path.glob(".snakemake/locks/*"))


@pytest.mark.study
@pytest.mark.parametrize("stuck", [False, True])
def test_ctrl_c_ends_with_one_line_and_a_second_ends_a_stuck_job(tmp_path, stuck):
    process = start_slow_study(tmp_path, stuck)
    os.killpg(process.pid, signal.SIGINT)
    if stuck:
        time.sleep(2)
        assert process.poll() is None
        os.killpg(process.pid, signal.SIGINT)
    told = process.communicate(timeout=60)[1]
    assert (process.returncode, told.splitlines()[-1]) == (
        130,
        "Stopped. Run the same command again to resume.",
    )
    assert not re.search("Traceback|Error|Exception", told)
    assert not list(tmp_path.glob(".snakemake/locks/*"))
