"""Local jobs are forked from one server, and behave as if they had started by themselves."""

import os
import select
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
import yaml
from support import rows, snakemake

from eoslab.core.files import read_arrays
from eoslab.core.jobs import SERVER

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has the server")
PLUGIN = """
import os, time
from pathlib import Path

Path("worker").write_text(f"{os.getpid()} {os.environ['OWN']}")
time.sleep(float(os.environ["OWN"]))
"""


@pytest.fixture
def job(tmp_path):
    """Starts a job whose plug-in notes its process, and sleeps. Returns the client and the worker's id."""
    (folder := tmp_path / "s").mkdir()
    (tmp_path / "slow.py").write_text(PLUGIN)
    server = subprocess.Popen([sys.executable, "-m", "eoslab.runner.server", folder], stdin=subprocess.PIPE)
    while not (folder / "socket").exists():
        assert server.poll() is None
        time.sleep(0.05)

    def start(seconds):
        environment = os.environ | {SERVER: str(folder), "OMP_NUM_THREADS": "1", "OWN": str(seconds)}
        command = [sys.executable, "-m", "eoslab.job", "decode", "--plugins", "slow.py"]
        client = subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True)
        note = tmp_path / "worker"
        deadline = time.monotonic() + 60
        while not note.exists() or not note.read_text():
            assert time.monotonic() < deadline
            time.sleep(0.05)
        worker, own = note.read_text().split()
        assert own == str(seconds)
        assert psutil.Process(int(worker)).ppid() == server.pid
        return client, int(worker)

    yield start
    server.communicate(timeout=30)  # so no worker is left
    assert not folder.exists()


def test_a_workers_errors_and_status_are_its_clients(job):
    client, _ = job(0)
    assert "the following arguments are required: --output" in client.communicate()[1]
    assert client.returncode == 2


def test_a_worker_ends_with_its_client(job):
    client, worker = job(600)
    ended = os.pidfd_open(worker)
    client.kill()
    client.communicate(timeout=30)
    assert select.select([ended], [], [], 30)[0]
    os.close(ended)


def test_a_killed_worker_fails_its_job(job):
    client, worker = job(600)
    os.kill(worker, signal.SIGKILL)
    assert "was killed" in client.communicate(timeout=30)[1]
    assert client.returncode == 1


@pytest.mark.study
def test_a_study_is_the_same_without_the_server(tmp_path):
    own = {"task": "copy", "task_options": {"size": 300}, "cutoffs": [0.8], "conditions": ["eos"]}
    own |= {"models": ["tiny_decoder"], "model_options": {"tiny_decoder": {"steps": 600, "dropout": 0.1}}}
    config = {"experiments": ["copy"], "seeds": [1, 2], "datasets": {"copy": own | {"stops": ["eos"]}}}
    found = []
    for name, environment in {"served": {}, "alone": {SERVER: ""}}.items():
        (folder := tmp_path / name).mkdir()
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
        snakemake(folder, "--cores", "1", "tables", env=environment)
        weights = sorted(folder.glob("results/runs/copy/*/weights.safetensors"))
        assert len(weights) == 2
        found.append([*map(read_arrays, weights), rows(folder / "results/quick/metrics.csv")])
    np.testing.assert_equal(*found)
    benchmarks = (tmp_path / "served").glob("results/logs/runs/copy/*/run.benchmark.tsv")
    megabytes = [float(path.read_text().splitlines()[1].split()[2]) for path in benchmarks]
    assert max(megabytes) > 100  # which the client alone is far from


def test_the_server_has_one_thread_after_it_has_loaded_pyarrow():
    script = """
import os, pathlib, subprocess, sys, time, psutil
from eoslab.core.jobs import SERVER
from eoslab.runner.server import start_server

start_server()
(server,) = psutil.Process().children()
while not pathlib.Path(os.environ[SERVER], "socket").exists():
    time.sleep(0.05)
subprocess.run([sys.executable, "-m", "eoslab.job", "score_dyck"], capture_output=True)
print(server.num_threads(), any("libarrow" in library.path for library in server.memory_maps()))
"""
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, timeout=120)
    assert done.stdout.split() == [b"1", b"True"], done.stderr
