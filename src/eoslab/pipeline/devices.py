"""The cores, memory and GPUs of this machine."""

import ctypes
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from eoslab.errors import EoslabError


def cores() -> int:
    """Those that this process may use, a container's quota included."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        count = min(count, max(1, round(int(quota) / int(period))))
    return count


def reuse_freed_memory() -> None:
    """Otherwise glibc returns each step's buffers to the kernel, and the next step faults them in again."""
    trim_threshold, mmap_threshold = -1, -3
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(mmap_threshold, 32 * 2**20)
        mallopt(trim_threshold, 256 * 2**20)


@cache
def gpus() -> tuple[str, ...]:
    """The cards, as CUDA_VISIBLE_DEVICES names them, found without importing torch."""
    if not shutil.which("nvidia-smi"):
        return ()
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True).stdout.splitlines()
    count = sum(line.startswith("GPU ") for line in listing)
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None:  # a SLURM job that was given no card must not help itself to one
        return () if "SLURM_JOB_ID" in os.environ else tuple(map(str, range(count)))
    return tuple(name for name in visible.split(",") if name not in ("", "-1"))[:count]


@contextmanager
def _free_card() -> Iterator[str]:
    """Snakemake counts the jobs that use cards; a lock gives each of them a different one."""
    from filelock import FileLock, Timeout

    for card in gpus() if len(gpus()) > 1 else ():
        lock = FileLock(Path("results/.jobs") / f"gpu-{card}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            continue
        try:
            yield card
        finally:
            lock.release()
        return
    yield gpus()[0]


@contextmanager
def claim(wanted: str) -> Iterator[str]:
    """The torch device for a job whose `device` setting is `wanted`."""
    if wanted != "cpu" and gpus():
        with _free_card() as card:
            os.environ["CUDA_VISIBLE_DEVICES"] = card
            import torch

            if torch.cuda.is_available():
                yield "cuda"
                return
    if wanted == "cuda":
        raise EoslabError(
            "device = 'cuda', but torch finds no GPU. Use auto or cpu, or a CUDA build of torch."
        )
    yield "cpu"
