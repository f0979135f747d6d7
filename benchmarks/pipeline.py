"""The CPU time of whole studies, against an earlier checkout of eoslab: see docs/performance.md.

python benchmarks/pipeline.py EARLIER_CHECKOUT tiny_runs dry_run default_study
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import yaml

_HERE = Path(__file__).resolve().parents[1]
_SWAP_SECONDS = 1


def _tiny(seeds: int) -> dict[str, object]:
    """Two runs a seed."""
    section = {"task": "copy", "task_options": {"size": 500}, "cutoffs": [0.8], "models": ["tiny_decoder"]}
    section |= {"conditions": ["eos", "no_eos"], "stops": ["eos", "oracle"], "test_size": 50}
    return {"experiments": ["copy"], "seeds": list(range(1, seeds + 1)), "datasets": {"copy": section}}


STUDIES = {  # settings, and Snakemake's arguments
    "tiny_runs": (_tiny(20), ["tables"]),
    "dry_run": (_tiny(500), ["--dry-run"]),
    "default_study": ({}, []),
}


def _environment(checkout: Path, folder: Path) -> dict[str, str]:
    return os.environ | {"PYTHONPATH": str(checkout / "src"), "XDG_CACHE_HOME": str(folder / "cache")}


def _start(checkout: Path, folder: Path, study: str) -> subprocess.Popen[bytes]:
    settings, arguments = STUDIES[study]
    (folder / "config.yaml").write_text(yaml.safe_dump(settings))
    command = [sys.executable, "-m", "snakemake", "--snakefile", checkout / "Snakefile", *arguments]
    environment = _environment(checkout, folder)
    with (folder / "log").open("w") as log:
        return subprocess.Popen(
            [*command, "--cores", "1"], cwd=folder, env=environment, stdout=log, stderr=log
        )


def _cpu_seconds(process: subprocess.Popen[bytes]) -> float:
    """Those of the process and of all that it has waited for."""
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{process.args} failed")
    return usage.ru_utime + usage.ru_stime


def _pin(process: subprocess.Popen[bytes], core: int) -> None:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(process.pid)
        for member in (parent, *parent.children(recursive=True)):
            member.cpu_affinity([core])


def side_by_side(earlier: Path, study: str) -> list[float]:
    """Each has a core. They swap every second, since the cores of a shared machine drift apart."""
    cores = sorted(os.sched_getaffinity(0))[:2]
    with TemporaryDirectory() as first, TemporaryDirectory() as second, ThreadPoolExecutor() as pool:
        for folder in (first, second):  # which gives each an empty cache of kernels, but no set-up to do
            install = [sys.executable, "-m", "eoslab.models.opennmt.install"]
            subprocess.run(install, env=_environment(_HERE, Path(folder)), check=True, capture_output=True)
        processes = [_start(earlier, Path(first), study), _start(_HERE, Path(second), study)]
        waits = [pool.submit(_cpu_seconds, process) for process in processes]
        while wait(waits, _SWAP_SECONDS).not_done:
            cores.reverse()
            for process, core in zip(processes, cores, strict=True):
                _pin(process, core)
        return [one.result() for one in waits]


if __name__ == "__main__":
    for name in sys.argv[2:]:
        before, now = side_by_side(Path(sys.argv[1]).resolve(), name)
        print(f"{name:14} {before:6.1f} s before, {now:6.1f} s now: {now / before:.0%}", flush=True)
