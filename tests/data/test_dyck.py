from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare
from support import dyck_run

from eoslab.core.files import read_arrays
from eoslab.core.specs.dyck import PAD
from eoslab.tasks.dyck import generate, sample
from eoslab.train.dyck import apply_condition


@given(st.integers(0, 999), st.integers(1, 4), st.integers(1, 8), st.integers(1, 60), st.integers(1, 30))
def test_strings_are_balanced_and_bounded(seed, types, depth, shortest, spread):
    strings = sample(np.random.default_rng(seed), 20, types, depth, (shortest, shortest + spread))
    assert len(strings) == 20
    for padded in strings:
        string, stack = padded[: padded.argmax()], []
        assert (padded[len(string) :] == PAD).all()
        assert shortest <= len(string) <= shortest + spread
        for symbol in string:
            if symbol < types:
                stack.append(symbol)
            else:
                assert stack.pop() == symbol - types
            assert len(stack) <= depth
        assert not stack


def exact_distribution(types, depth, shortest, longest, string=(), stack=(), chance=1.0):
    if not stack and len(string) >= shortest:
        chance /= 2
        yield string, chance
    if len(string) < longest:
        share = 0.5 if 0 < len(stack) < depth else 1.0
        for kind in range(types if len(stack) < depth else 0):
            after = (*string, kind), (*stack, kind), chance * share / types
            yield from exact_distribution(types, depth, shortest, longest, *after)
        if stack:
            after = (*string, stack[-1] + types), stack[:-1], chance * share
            yield from exact_distribution(types, depth, shortest, longest, *after)


@pytest.mark.parametrize("language", [(2, 2, 4, 8), (1, 3, 6, 12), (3, 1, 2, 6)])
def test_whole_strings_follow_the_stated_distribution(language):
    chances = dict(exact_distribution(*language))
    strings = sample(np.random.default_rng(0), 60_000, *language[:2], language[2:])
    seen = Counter(tuple(string[string != PAD].tolist()) for string in strings)
    assert seen.keys() <= chances.keys()
    expected = np.array(list(chances.values()))
    assert chisquare([seen[string] for string in chances], expected / expected.sum() * 60_000).pvalue > 0.001


def test_sets_are_separate_and_have_the_papers_lengths(tmp_path):
    generate(tmp_path / "strings", dyck_run(train_size=2000).data)
    parts, _ = read_arrays(tmp_path / "strings")
    assert parts["train"].argmax(axis=1).mean() == pytest.approx(98, abs=0.5)
    assert parts["ood"].argmax(axis=1).min() >= 950
    assert not {row.tobytes() for row in parts["train"]} & {row.tobytes() for row in parts["id"]}


def test_conditions_change_only_the_ending():
    strings = sample(np.random.default_rng(0), 500, 2, 4, (88, 116))
    lengths, rows = strings.argmax(axis=1), np.arange(500)
    assert (apply_condition(strings.copy(), dyck_run("no_eos")) == strings).all()
    with_eos = apply_condition(strings.copy(), dyck_run("eos"))
    assert (with_eos[rows, lengths] == 4).all()
    assert (with_eos != strings).sum() == 500
    cut = apply_condition(strings.copy(), dyck_run("random_cutoff"))
    kept = cut.argmax(axis=1)
    assert ((cut == strings) | (cut == PAD)).all()
    assert kept.min() == 87
    assert (kept - 87).mean() == pytest.approx((lengths - 87).mean() / 2, rel=0.1)
    assert (apply_condition(strings.copy(), dyck_run("random_cutoff"), testing=True) == strings).all()
