"""Pins new cases, and renews those whose revision has been raised: `make pins`."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from pins.cases import CASES, measure

from eoslab.core import revisions

FILE = Path(__file__).with_name("results.json")


def pin_of(used, result):
    return {"revisions": revisions.raised(used), "result": result}


def same(result, pinned):
    if "losses" in pinned:
        return result == pinned | {"losses": pytest.approx(pinned["losses"], rel=2e-4, abs=1e-4)}
    return result == pinned


def renewed(name, pinned, today):
    """The pin to keep. A changed result needs a revision that is higher than its pin's."""
    if pinned is None:
        return today
    if any(number > pinned["revisions"].get(use, 1) for use, number in today["revisions"].items()):
        return today
    if not same(today["result"], pinned["result"]):
        sys.exit(f"{name} has changed. Mend that, or raise the revision of its part or stage.")
    return pinned


if __name__ == "__main__":
    pins = json.loads(FILE.read_text())
    with TemporaryDirectory() as root:
        pins = {name: renewed(name, pins.get(name), pin_of(*measure(name, root))) for name in CASES}
    FILE.write_text(json.dumps(pins, indent=1, sort_keys=True) + "\n")
