"""What `eoslab run` shows."""

import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import termios
from contextlib import suppress

import pytest
from rich.console import Console
from support import BIN, doubling_pairs, rows

from eoslab.core.progress import FORECAST
from eoslab.pipeline.live import State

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
    for text in ("hidden=32", "50 test pairs have a source that is in training", "results/smoke/report.html"):
        assert text in " ".join(summary.split())
    assert "(whole test)" in summary  # it has no long examples
    results = tmp_path / "results/smoke"
    assert [run["hidden"] for run in rows(results / "runs.csv")] == ["16", "32"]
    assert {row["x"] for row in rows(results / "figures/mine-sweep.csv")} == {"16", "32"}
    assert {(row["domain"], row["metric"]) for row in rows(results / "metrics.csv")} > {("test", "chrf")}
    lengths = [
        row for row in rows(results / "by_length.csv") if (row["stop"], row["model"][-2:]) == ("eos", "16")
    ]
    assert (sum(int(row["examples"]) for row in lengths), max(int(row["length"]) for row in lengths)) == (
        50,
        6,
    )
