"""The smoke study on a real, private SLURM cluster that listens on loopback only."""

import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
import pytest
from support import BIN, ROOT, execute, require, rows

CONF = """
ClusterName=private
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={home}/munge.sock
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MinJobAge=3600
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=3 RealMemory=64000 Gres=gpu:1
PartitionName=other Nodes=ALL Default=YES
PartitionName=study Nodes=ALL
"""


def wait_for(condition, seconds):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return found


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        return first.getsockname()[1], second.getsockname()[1]


@pytest.fixture
def cluster():
    """The environment in which SLURM's commands reach the private cluster."""
    tools = {name: shutil.which(name) for name in ("munged", "slurmctld", "slurmd", "srun")}
    require(all(tools.values()) and os.geteuid() == 0, "SLURM's daemons, and root to start them")
    with tempfile.TemporaryDirectory(prefix="slurm") as name:  # short, for the socket's sake
        home = Path(name)
        for folder in ("state", "spool", "bin"):
            (home / folder).mkdir()
        host = socket.gethostname().split(".")[0]
        (home / "slurm.conf").write_text(CONF.format(host=host, home=home, ports=free_ports()))
        (home / "gres.conf").write_text("Name=gpu File=/dev/null\n")
        (home / "munge.key").write_bytes(os.urandom(128))
        (home / "munge.key").chmod(0o600)
        # The jobstep plugin strips SLURM_CONF.
        (home / "bin/srun").write_text(f'#!/bin/sh\nSLURM_CONF={home}/slurm.conf exec {tools["srun"]} "$@"\n')
        (home / "bin/srun").chmod(0o755)
        env = {"SLURM_CONF": f"{home}/slurm.conf", "PATH": f"{home}/bin:{BIN}:{os.environ['PATH']}"}
        files = [f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "seed", "log")]
        commands = [
            ["munged", "--foreground", "--force", f"--socket={home}/munge.sock", *files],
            ["slurmctld", "-D"],
            ["slurmd", "-D"],
        ]
        daemons = []
        try:
            for command in commands:
                daemons.append(psutil.Popen(command, env=os.environ | env))
                wait_for((home / "munge.sock").exists, 20)
            wait_for(lambda: "idle" in execute(home, "sinfo", env=env, check=False).stdout, 60)
            listening = {
                c.laddr.ip for daemon in daemons for c in daemon.net_connections() if c.status == "LISTEN"
            }
            assert listening == {"127.0.0.1"}
            yield env
        finally:
            execute(home, "scancel", "--user=root", env=env, check=False)
            for daemon in reversed(daemons):
                daemon.terminate()
            for survivor in psutil.wait_procs(daemons, timeout=20)[1]:
                survivor.kill()


def submitted(folder, env):
    lines = execute(folder, "scontrol", "--oneliner", "show", "jobs", env=env).stdout.splitlines()
    return [dict(re.findall(r"(\S+?)=(\S*)", line)) for line in lines]


def catches_sigterm(process):
    mask = re.search(r"SigCgt:\s*(\w+)", Path(f"/proc/{process.pid}/status").read_text())[1]
    return int(mask, 16) >> 14 & 1


def training_worker(folder):
    """A worker of this study that is inside its training loop, frozen so that it cannot finish first."""
    for process in psutil.process_iter(["cmdline", "cwd"]):
        words = process.info["cmdline"] or []
        if (
            process.info["cwd"] == str(folder)
            and "eoslab.pipeline.worker" in words
            and "scan/lstm" in words[-2]
        ):
            try:
                if words[-2].endswith("run.json") and catches_sigterm(process):
                    process.suspend()
                    return process
            except (OSError, psutil.NoSuchProcess):
                continue


def test_the_smoke_study_survives_a_cancelled_job_and_equals_a_local_run(cluster, smoke, tmp_path):
    profile = shutil.copytree(ROOT / "workflow/profiles/slurm", tmp_path / "profile") / "config.yaml"
    settings = re.sub(r"# (default-resources|  slurm_partition)", r"\1", profile.read_text())
    profile.write_text(settings.replace("my_partition", "study"))
    (tmp_path / "config.yaml").write_text("scale: smoke\n")
    command = ["snakemake", "-s", ROOT / "Snakefile", "tables", "--profile", profile.parent]
    command += ["--slurm-init-seconds-before-status-checks=2", "--seconds-between-status-checks=2"]
    with (tmp_path / "output.txt").open("w") as log:
        study = subprocess.Popen(command, cwd=tmp_path, env=os.environ | cluster, stdout=log, stderr=log)
    try:
        worker = wait_for(lambda: study.poll() is not None or training_worker(tmp_path), 600)
        assert study.poll() is None, (tmp_path / "output.txt").read_text()[-5000:]
        output, cancelled = worker.cmdline()[-2], worker.environ()["SLURM_JOB_ID"]
        execute(tmp_path, "scancel", cancelled, env=cluster)  # SLURM sends SIGCONT, then SIGTERM
        (tmp_path / "config.yaml").write_text("scale: smoke\nseeds: [7]\n")  # queued jobs must not notice
        assert study.wait(1200) == 0, (tmp_path / "output.txt").read_text()[-5000:]
    finally:
        study.kill()

    assert json.loads((tmp_path / output).read_text())["resumed_at"]
    assert rows(tmp_path / "results/smoke/metrics.csv") == rows(smoke / "results/smoke/metrics.csv")
    jobs = submitted(tmp_path, cluster)
    first, retry = (
        job
        for job in jobs
        if "train_seq2seq" in job["Comment"]
        and Path(output).parent.name in job["Comment"]
        and "scan" in job["Comment"]
    )
    assert (first["JobId"], first["JobState"], retry["JobState"]) == (cancelled, "CANCELLED", "COMPLETED")
    assert (first["TimeLimit"], retry["TimeLimit"]) == ("00:11:00", "00:22:00")
    assert 1500 <= int(first["MinMemoryNode"][:-1]) < int(retry["MinMemoryNode"][:-1])
    assert {(job["Partition"], job["NumCPUs"], job.get("TresPerJob")) for job in jobs} == {
        ("study", "1", None)
    }
    assert not any("collect" in job["Comment"] for job in jobs)
    assert sum("evaluate" in job["Comment"] for job in jobs) == 8
