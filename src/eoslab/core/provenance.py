"""What made a result: code, libraries and hardware. Never a path or a host name."""

import json
import platform
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from typing_extensions import TypedDict

from eoslab.core.version import VERSION

_LIBRARIES = {
    "torch": "torch",
    "numba": "numba",
    "numpy": "numpy",
    "onmt": "OpenNMT-py",
    "scipy": "scipy",
    "sacrebleu": "sacrebleu",
    "sacremoses": "sacremoses",
    "transformers": "transformers",
}


class Provenance(TypedDict):
    commit: str | None
    versions: dict[str, str]
    hardware: str


def commit() -> str | None:
    """The checkout's commit, or the one that pip installed from."""
    root = Path(__file__).resolve().parents[3]
    try:
        if (root / ".git").exists() and (root / "Snakefile").exists():
            git = ["git", "--no-optional-locks", "-C", str(root)]
            head = subprocess.run([*git, "rev-parse", "HEAD"], capture_output=True, text=True, check=True)
            edits = subprocess.run([*git, "status", "--porcelain", "src"], capture_output=True, check=True)
            return head.stdout[:12] + ("-edited" if edits.stdout else "")
        origin = json.loads(metadata.distribution("eoslab").read_text("direct_url.json") or "{}")
        return origin["vcs_info"]["commit_id"][:12]
    except (OSError, subprocess.CalledProcessError, metadata.PackageNotFoundError, KeyError):
        return None


def cpu() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().split("\n\n")[0].splitlines() if info.exists() else []
    facts = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
    if "model name" not in facts:
        return platform.processor() or platform.machine()
    return f"{facts['model name']} (family {facts.get('cpu family')}, model {facts.get('model')})"


def describe(device: str = "cpu") -> Provenance:
    """The environment of this process, with the libraries that it has loaded."""
    versions = {"eoslab": VERSION, "python": platform.python_version()}
    versions |= {name: metadata.version(name) for module, name in _LIBRARIES.items() if module in sys.modules}
    hardware = cpu() if device == "cpu" else sys.modules["torch"].cuda.get_device_name()
    return {"commit": commit(), "versions": versions, "hardware": hardware}
