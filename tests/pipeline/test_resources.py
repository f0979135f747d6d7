import os
import re
from types import SimpleNamespace

import pytest
from support import BIN, snakemake

from eoslab.errors import EoslabError
from eoslab.pipeline import devices, worker
from eoslab.pipeline.job import Job
from eoslab.pipeline.rules import Rules

TINY = ["scale=smoke", "experiments=dyck"]


def most_at_once(log):
    running = most = 0
    for event in re.findall(r"^(localrule train_dyck|Finished .*train_dyck)", log, re.MULTILINE):
        running += 1 if event.startswith("local") else -1
        most = max(most, running)
    return most


def test_eight_cores_are_capped_at_the_machines(tmp_path):
    one_core = {"preexec_fn": lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])}
    if not hasattr(os, "sched_setaffinity"):
        pytest.skip("this needs Linux")
    done = snakemake(tmp_path, "--cores", "8", "--until", "train_dyck", "--config", *TINY, **one_core)
    assert most_at_once(done.stderr) == 1


def test_jobs_take_turns_on_one_card(tmp_path):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: a stand-in'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)

    env = {"PATH": f"{tmp_path}:{BIN}:{os.environ['PATH']}"}
    stock = "dyck={conditions: [eos, no_eos], model: {engine: torch, steps: 2}}"
    done = snakemake(tmp_path, "--cores", "8", "--until", "train_dyck", "--config", *TINY, stock, env=env)
    assert "gpu=1" in done.stderr
    assert most_at_once(done.stderr) == 1


@pytest.mark.parametrize(("device", "gpus"), [("auto", [0, 0, 1]), ("cuda", [1, 1, 1]), ("cpu", [0, 0, 0])])
def test_a_cluster_job_asks_for_a_gpu_where_it_needs_one(device, gpus):
    cluster = SimpleNamespace(
        is_main_process=True, dryrun=False, local_exec=False, global_resources={"gpu": 9}
    )
    rules = Rules(cluster, {"scale": "paper", "device": device})
    trained = {outputs.run.experiment: outputs.trained for outputs in rules.study.runs}
    assert [rules.making(path).resources["gpu"]({}) for path in trained.values()] == gpus


def test_cuda_without_a_gpu_is_an_error(monkeypatch):
    monkeypatch.setattr(devices, "gpus", tuple)
    with pytest.raises(EoslabError, match="finds no GPU"), devices.claim("cuda"):
        pass


def test_a_queued_job_refuses_to_run_other_code_than_it_was_planned_with(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Job(task="eoslab.data.scan:write_tasks", output="tasks.txt", arguments={}).save()
    monkeypatch.setattr(Job, "code", lambda self: "edited")
    with pytest.raises(EoslabError, match="code has changed"):
        worker.run("tasks.txt")
