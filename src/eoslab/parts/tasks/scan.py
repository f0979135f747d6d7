"""SCAN (Lake and Baroni, 2018), generated from its grammar.

`jump around left` is `I_TURN_LEFT I_JUMP` four times; `walk after run twice` is `I_RUN I_RUN I_WALK`.
"""

from itertools import product
from pathlib import Path

import numpy as np

import eoslab
from eoslab.files import write_text

LONGEST = 48
_VERBS = {"walk": ["I_WALK"], "run": ["I_RUN"], "jump": ["I_JUMP"], "look": ["I_LOOK"], "turn": []}


@eoslab.task("scan", title="SCAN", lengths=(1, LONGEST))
def pairs(rng: np.random.Generator | None = None) -> list[tuple[str, str]]:
    """All 20,910 commands with their actions, in the order of the sorted official file."""
    phrases = {verb: actions for verb, actions in _VERBS.items() if actions}
    for (verb, actions), side in product(_VERBS.items(), ("left", "right")):
        turn = [f"I_TURN_{side.upper()}"]
        phrases[f"{verb} {side}"] = turn + actions
        phrases[f"{verb} opposite {side}"] = turn * 2 + actions
        phrases[f"{verb} around {side}"] = (turn + actions) * 4
    clauses = {
        phrase + suffix: actions * times
        for phrase, actions in phrases.items()
        for suffix, times in (("", 1), (" twice", 2), (" thrice", 3))
    }
    everything = dict(clauses)
    for (first, first_actions), (second, second_actions) in product(clauses.items(), repeat=2):
        everything[f"{first} and {second}"] = first_actions + second_actions
        everything[f"{first} after {second}"] = second_actions + first_actions
    return sorted((command, " ".join(actions)) for command, actions in everything.items())


def write_tasks(output: Path) -> None:
    write_text(output, "".join(f"IN: {command} OUT: {actions}\n" for command, actions in pairs()))
