from itertools import product

import numpy as np
import pytest
import torch
from support import generator_of, learner_of, ragged, seq2seq_run

from eoslab import Prompts, Until
from eoslab.core.errors import EoslabError
from eoslab.core.vocabulary import BOS, EOS, PAD, UNK, pad
from eoslab.evaluate.decode.beam import search
from eoslab.evaluate.decode.greedy import greedy
from eoslab.evaluate.decode.stop_rules import corrected_eos

SIZES, WORDS = (12, 6), (UNK, 4, 5)
MODELS = {
    "lstm": {},
    "gru_attention": {"cell": "gru", "attention": True, "engine": "torch"},
    "opennmt_lstm": {"preset": "tiny_attention_lstm"},
    "transformer": {"preset": "tiny_transformer"},
    "alibi": {"preset": "tiny_transformer", "positions": "alibi"},
}


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    """Random weights, large enough for outputs to vary."""
    run, rng = seq2seq_run(**MODELS[request.param]), np.random.default_rng(1)
    weights = learner_of(run, SIZES, 7, "cpu").weights()
    weights = {name: array + rng.normal(0, 0.5, array.shape).astype("f") for name, array in weights.items()}
    return generator_of(run.model, SIZES, weights, "cpu")


@torch.no_grad()
def next_log_probabilities(model, source, output):
    model.start(pad([source]))
    return torch.cat([model.step(torch.tensor([token]))[0] for token in (BOS, *output)]).log_softmax(-1)


@pytest.mark.parametrize("allow_eos", [False, True])
def test_a_beam_of_one_is_greedy(model, allow_eos):
    sources = ragged(np.random.default_rng(0), 6, 6, 12)
    for source, found in zip(
        sources, search(model, sources, [6] * 6, until=Until(eos=allow_eos)), strict=True
    ):
        output = []
        while len(output) < 6:
            scores = next_log_probabilities(model, source, output)[-1]
            token = max((*WORDS, *[EOS] * allow_eos), key=scores.__getitem__)
            if token == EOS:
                break
            output.append(token)
        assert found == output


def test_one_greedy_pass_gives_what_a_search_gives_under_each_rule(model, monkeypatch):
    monkeypatch.setattr("eoslab.evaluate.decode.greedy.ROWS", 8)
    rng = np.random.default_rng(0)
    sources, (lengths, limits) = ragged(rng, 30, 6, 12), rng.integers(1, 9, (2, 30)).tolist()
    endings = [Until(eos=True, eos_bias=2.0)]
    endings += [
        Until(eos, state) for eos in (False, True) for state in (None, lambda states: states[:, 0] > 0)
    ]
    outputs, cuts = greedy(model, sources, lengths, endings, limits)
    expected = [search(model, sources, limits, until=one) for one in endings]
    for own, wanted in zip([lengths, *cuts], [search(model, sources, lengths), *expected], strict=True):
        assert [ids[:cut] for ids, cut in zip(outputs, own, strict=True)] == wanted
    assert greedy(model, sources, lengths)[0] == search(model, sources, lengths)


@pytest.mark.parametrize(("allow_eos", "penalty"), [(False, 0), (True, 0), (True, 1.5)])
def test_a_wide_beam_is_exhaustive(model, allow_eos, penalty):
    def score(source, output):
        return (
            next_log_probabilities(model, source, output)[range(len(output)), output].sum()
            / len(output) ** penalty
        )

    sources, limits = [[4, 9, 7], [11], [6, 5]], [3, 3, 2]
    found = search(model, sources, limits, until=Until(eos=allow_eos), beam=64, length_penalty=penalty)
    for source, limit, ours in zip(sources, limits, found, strict=True):
        outputs = [list(words) for words in product(WORDS, repeat=limit)]
        outputs += [[*words, EOS] for n in range(limit * allow_eos) for words in product(WORDS, repeat=n)]
        assert ours == [token for token in max(outputs, key=lambda o: score(source, o)) if token != EOS]


@pytest.mark.parametrize(("beam", "allow_eos"), [(1, False), (1, True), (3, False), (3, True)])
def test_outputs_do_not_depend_on_batch_size_or_order(model, beam, allow_eos):
    rng = np.random.default_rng(0)
    sources, limits = ragged(rng, 24, 8, 12), rng.integers(1, 12, 24).tolist()
    options = {"beam": beam, "until": Until(eos=allow_eos), "length_penalty": 1.0}
    together = search(model, sources, limits, **options)
    assert search(model, sources, limits, rows=1, **options) == together
    assert search(model, sources[::-1], limits[::-1], rows=15, **options)[::-1] == together


class Bigrams:
    """A is the likelier first word, but B A is the likeliest sentence."""

    A, B = 4, 5
    CHANCES = {BOS: (0.51, 0.49), A: (0.49, 0.51), B: (0.9, 0.1), PAD: (0.5, 0.5)}

    def start(self, sources):
        pass

    def select(self, rows):
        pass

    def step(self, tokens):
        return torch.tensor([[0, 0, 0, 0, *self.CHANCES[token]] for token in tokens.tolist()]).log(), tokens


def test_the_beam_finds_the_sentence_that_greedy_search_misses():
    assert search(Bigrams(), [[4]], [2]) == [[Bigrams.A, Bigrams.B]]
    assert search(Bigrams(), [[4]], [2], beam=2) == [[Bigrams.B, Bigrams.A]]


class WeightedEos(Bigrams):
    """The model that a weight on EOS would give, where the true chances of EOS, A and B are `CHANCES`."""

    CHANCES = {BOS: (0.35, 0.6, 0.05), Bigrams.A: (0.65, 0.3, 0.05)}

    def __init__(self, weight):
        self.weight = weight

    def step(self, tokens):
        chances = torch.zeros(len(tokens), 6)
        rows = [self.CHANCES.get(token, (1, 1, 1)) for token in tokens.tolist()]
        chances[:, [EOS, self.A, self.B]] = torch.tensor(rows, dtype=torch.float32)
        chances[:, EOS] *= self.weight
        return chances.log(), tokens


@pytest.mark.parametrize("beam", [1, 3])
@pytest.mark.parametrize("weight", [0.1, 10])
def test_correcting_eos_gives_the_outputs_of_an_unweighted_model(weight, beam):
    until = corrected_eos(Prompts([["a"]], 1, 1, eos_weight=weight))
    assert search(WeightedEos(1), [[4]], [2], until=Until(eos=True), beam=beam) == [[Bigrams.A]]
    assert search(WeightedEos(weight), [[4]], [2], until=until, beam=beam) == [[Bigrams.A]]
    assert search(WeightedEos(weight), [[4]], [2], until=Until(eos=True), beam=beam) != [[Bigrams.A]]


def test_a_weight_of_zero_cannot_be_corrected():
    with pytest.raises(EoslabError, match="cannot undo an eos_weight of 0"):
        corrected_eos(Prompts([["a"]], 1, 1, eos_weight=0))


def test_a_probe_ends_an_output_from_the_state():
    assert search(Bigrams(), [[4]], [9], until=Until(state=lambda states: states == Bigrams.B)) == [
        [Bigrams.A, Bigrams.B]
    ]
