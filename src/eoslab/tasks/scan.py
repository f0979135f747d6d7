"""SCAN (Lake and Baroni, 2018), generated from its grammar.

`jump around left` is `I_TURN_LEFT I_JUMP` four times; `walk after run twice` is `I_RUN I_RUN I_WALK`.
"""

import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from eoslab.core import registry
from eoslab.core.files import write_text
from eoslab.core.specs.numbers import Few, Size

LONGEST = 48
_CONJUNCTIONS = "and", "after"
_VERBS = {"walk": ["I_WALK"], "run": ["I_RUN"], "jump": ["I_JUMP"], "look": ["I_LOOK"], "turn": []}


def _clauses() -> dict[str, list[str]]:
    phrases = {verb: actions for verb, actions in _VERBS.items() if actions}
    for (verb, actions), side in product(_VERBS.items(), ("left", "right")):
        turn = [f"I_TURN_{side.upper()}"]
        phrases[f"{verb} {side}"] = turn + actions
        phrases[f"{verb} opposite {side}"] = turn * 2 + actions
        phrases[f"{verb} around {side}"] = (turn + actions) * 4
    return {
        phrase + suffix: actions * times
        for phrase, actions in phrases.items()
        for suffix, times in (("", 1), (" twice", 2), (" thrice", 3))
    }


CLAUSES = _clauses()


def clauses_of(command: str) -> list[list[str]]:
    """The actions of each clause, in the order in which they run. Conjunctions group to the right."""
    first, *rest = re.split(" (and|after) ", command, maxsplit=1)
    own = [CLAUSES[first]]
    others = clauses_of(rest[1]) if rest else []
    return others + own if "after" in rest else own + others


def _pair(command: str) -> tuple[str, str]:
    return command, " ".join(action for clause in clauses_of(command) for action in clause)


@registry.task("scan", title="SCAN", lengths=(1, LONGEST), distinct=True)
def pairs(rng: np.random.Generator | None = None) -> list[tuple[str, str]]:
    """All 20,910 commands with their actions, in the order of the sorted official file."""
    joined = map(" ".join, product(CLAUSES, _CONJUNCTIONS, CLAUSES))
    return [_pair(command) for command in sorted([*CLAUSES, *joined])]


@registry.task("scan_clauses", title="SCAN with more clauses", distinct=True)
def more_clauses(
    rng: np.random.Generator, size: Size = 40_000, clauses: Few = 4
) -> Iterator[tuple[str, str]]:
    """Random commands of SCAN's grammar with up to `clauses` clauses, less any repeats.

    `jump and walk after run` is `I_JUMP I_RUN I_WALK`.
    """
    names = list(CLAUSES)

    def command() -> str:
        chosen = [names[n] for n in rng.integers(len(names), size=rng.integers(clauses) + 1)]
        return chosen[0] + "".join(f" {_CONJUNCTIONS[rng.integers(2)]} {name}" for name in chosen[1:])

    return map(_pair, dict.fromkeys(command() for _ in range(size)))


def write_tasks(output: Path) -> None:
    write_text(output, "".join(f"IN: {command} OUT: {actions}\n" for command, actions in pairs()))
