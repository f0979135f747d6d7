import numpy as np
import pytest

from eoslab.core import registry
from eoslab.tasks.pcfg import interpret
from eoslab.tasks.scan import clauses_of


def pairs(task, seed=0, **options):
    return list(registry.tasks[task].define(np.random.default_rng(seed), size=300, **options))


@pytest.mark.parametrize("task", ["copy", "reverse", "addition", "lookup", "pcfg", "scan_clauses"])
def test_a_task_follows_its_seed(task):
    assert pairs(task) == pairs(task) != pairs(task, 1)


def test_copy_and_reverse():
    assert all(source == target for source, target in pairs("copy"))
    reversed_pairs = pairs("reverse", shortest=3, longest=5)
    assert all(source.split() == target.split()[::-1] for source, target in reversed_pairs)
    assert {len(source.split()) for source, _ in reversed_pairs} == {3, 4, 5}


@pytest.mark.parametrize("backwards", [False, True])
def test_addition(backwards):
    for source, target in pairs("addition", shortest=20, longest=25, backwards=backwards):
        a, b, total = (
            int(text.replace(" ", "")[:: 1 - 2 * backwards]) for text in [*source.split("+"), target]
        )
        assert a + b == total
        assert 20 <= len(str(a)) == len(str(b)) <= 25


def test_each_table_of_lookup_is_one_permutation():
    seen = set()
    for source, target in pairs("lookup", tables=2):
        (start, *tables), values = source.split(), target.split()
        assert values[0] == start
        seen |= set(zip(tables, values[:-1], values[1:], strict=True))
    assert len(seen) == len({step[:2] for step in seen}) == len({step[::2] for step in seen}) == 16


@pytest.mark.parametrize(
    ("program", "result"),
    [
        ("append swap_first_last A1 B2 C3 , repeat D4", "C3 B2 A1 D4 D4"),
        ("echo shift reverse copy A B C", "B A C C"),
        ("prepend remove_first A , B C , remove_second D , E", "D B C"),
    ],
)
def test_pcfg(program, result):
    assert interpret(program) == result


def test_scans_conjunctions_group_to_the_right():
    assert clauses_of("jump and walk after run") == [["I_JUMP"], ["I_RUN"], ["I_WALK"]]
    assert {len(clauses_of(command)) for command, _ in pairs("scan_clauses")} == {1, 2, 3, 4}
