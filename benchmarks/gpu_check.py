"""Checks every kind of model on a real card, and times the paper's: `make gpu-check`."""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import torch

from eoslab import EoslabError
from eoslab.config.expansion import expand
from eoslab.config.load import load
from eoslab.config.model_options import seq2seq_model
from eoslab.core import devices
from eoslab.core.specs.data import Corpus, Split
from eoslab.core.specs.runs import Seq2SeqRun
from eoslab.core.vocabulary import PAD, Vocabularies, Vocabulary
from eoslab.engines.choice import engine_for
from eoslab.engines.cohort_learner import CohortLearner
from eoslab.engines.learner import Learner, Pairs
from eoslab.evaluate.decode.beam import search
from eoslab.evaluate.decode.states import trace
from eoslab.models.build import generator_for, learner_for
from eoslab.models.dyck import network as dyck_torch
from eoslab.tasks import dyck
from eoslab.train.dyck import apply_condition, initial_weights

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from decoder_variants import VARIANTS

SMALL = {
    "rnn": {"preset": "tiny_lstm", "engine": "torch", "teacher_forcing": 1},
    "rnn with attention": {
        "preset": "tiny_lstm",
        "engine": "torch",
        "teacher_forcing": 1,
        "cell": "gru",
        "attention": True,
    },
    "opennmt_rnn": {"preset": "tiny_attention_lstm"},
    **{
        f"transformer, {p}": {"preset": "tiny_transformer", "positions": p}
        for p in ("sinusoidal", "relative", "rotary", "alibi")
    },
    **{f"decoder_only, {name}": {"preset": "tiny_decoder"} | options for name, options in VARIANTS.items()},
    "relative_transformer": {"preset": "relative_universal", "hidden": 32, "feed_forward": 32},
}
# Each of the paper's models, with about its vocabulary, and the examples and length of a batch.
PAPERS = {
    "scan_lstm": (20, 16, 12),
    "scan_transformer": (20, 10, 12),
    "translation_lstm": (50_000, 64, 20),
    "translation_transformer": (50_000, 200, 20),
}
# The batches of a cohort's step, the examples of each, and the lengths of their sources and targets.
COHORTS = {"scan_transformer": (2, 10, 12, 12), "scan_lstm": (1, 16, 10, 41)}
RNG = np.random.default_rng(0)


def run_of(options: dict[str, object]) -> Seq2SeqRun:
    model = seq2seq_model("model", {"model": options}, None, "check")
    return Seq2SeqRun(
        data=Split(corpus=Corpus(source="scan"), cutoff=22), model=model, condition="eos", seed=1
    )


def vocabularies(sizes: tuple[int, int]) -> Vocabularies:
    return Vocabularies(*(Vocabulary([str(word) for word in range(4, size)]) for size in sizes))


def learner_of(run: Seq2SeqRun, sizes: tuple[int, int], longest: int, device: str) -> Learner:
    return learner_for(run, vocabularies(sizes), longest, engine_for(run, device), device)


def copies(words: int, count: int, length: int) -> Pairs:
    tokens = RNG.integers(4, words, (count, length))
    tokens[0, length // 2 :] = PAD
    return Pairs(tokens, tokens)


def train_and_resume(on_cpu: Learner, on_card: Learner, resumed: Learner, batches: list) -> None:
    for number, batch in enumerate(batches):
        if number == len(batches) // 2:
            resumed.restore(on_card.state())
            on_card = resumed
        ours, theirs = (learner.step([batch], number, 0.003) for learner in (on_card, on_cpu))
        np.testing.assert_allclose(ours, theirs, rtol=0.01, err_msg=f"the loss at step {number}")


def check_seq2seq(options: dict[str, object], words: int = 12) -> None:
    run, sizes = run_of(options | {"dropout": 0}), (words, words)
    learners = [learner_of(run, sizes, 6, device) for device in ("cpu", "cuda", "cuda")]
    train_and_resume(*learners, [copies(words, 8, 6) for _ in range(10)])
    sources, weights = [RNG.integers(4, words, size).tolist() for size in (2, 5, 3)], learners[2].weights()
    on_cpu, on_card = (
        generator_for(run.model, vocabularies(sizes), weights, device) for device in ("cpu", "cuda")
    )
    for beam in (1, 3):
        outputs = search(on_card, sources, [6] * 3, beam=beam)
        np.testing.assert_equal(outputs, search(on_cpu, sources, [6] * 3, beam=beam), "the outputs")
    for ours, theirs in zip(*(trace(model, sources, outputs) for model in (on_card, on_cpu)), strict=True):
        np.testing.assert_allclose(ours.states, theirs.states, atol=0.01, err_msg="the states")


def check_bfloat16() -> None:
    """Each part of the decoder has nearly the same loss in bfloat16."""
    batch = copies(12, 8, 6)
    for name, options in VARIANTS.items():
        runs = (
            run_of({"preset": "tiny_decoder", "dropout": 0, "precision": one} | options)
            for one in ("float32", "bfloat16")
        )
        full, half = (learner_of(run, (12, 12), 6, "cuda").step([batch], 0, 0.003) for run in runs)
        np.testing.assert_allclose(half, full, rtol=0.02, err_msg=name)


def check_dyck() -> None:
    run = expand(load({"experiments": ["dyck"]}))[0].spec
    batches = np.split(apply_condition(dyck.sample(RNG, 80, 2, 4, (20, 30)), run), 10)
    train_and_resume(
        *(dyck_torch.DyckLearner(run, initial_weights(run), on) for on in ("cpu", "cuda", "cuda")), batches
    )


def check_pretrained() -> None:
    """With a tiny model of random weights, so that nothing is downloaded."""
    from tiny_hub import WORDS, save

    for kind in ("causal", "seq2seq"):
        with tempfile.TemporaryDirectory() as folder:
            check_seq2seq({"kind": "pretrained", "name": str(save(Path(folder), kind))}, WORDS)


def cohort_of(preset: str, count: int, device: str, examples: Pairs) -> CohortLearner:
    run = run_of({"preset": preset, "eos_weight": 0.5})
    runs = [run.model_copy(update={"seed": seed}) for seed in range(count)]
    network = run.model.cohort_network(runs, (20, 20), run.model.batch_size, device)
    learner = CohortLearner(runs, network, examples, device)
    learner.prepare(*COHORTS[preset][:2])
    return learner


def cohort_batches(preset: str, count: int, steps: int) -> tuple[Pairs, np.ndarray]:
    *batches, source_length, target_length = COHORTS[preset]
    sides = [RNG.integers(3, 20, (count, 100, length)) for length in (source_length, target_length)]
    for tokens in sides:
        tokens[:, :30, 6:] = PAD
        tokens[:, -1] = PAD
    return Pairs(*sides), RNG.integers(0, 99, (steps, count, *batches))


def check_cohort(preset: str) -> None:
    """A cohort draws the same dropout masks on either device."""
    examples, rows = cohort_batches(preset, 2, 20)
    rates = np.linspace(0, [0.001, 0.0003], 20)
    on_cpu, on_card = (cohort_of(preset, 2, device, examples) for device in ("cpu", "cuda"))
    start = on_card.state()
    on_card.steps(rows, 0, rates)
    on_card.restore(start)
    losses = []
    for learner in (on_card, on_cpu):
        learner.steps(rows, 0, rates)
        losses.append([learner.take_loss(0), learner.take_loss(1), *learner.loss([0, 1], rows[0])])
    np.testing.assert_allclose(*losses, rtol=0.002, err_msg="the losses in training, and after it")
    moved, expected = (
        np.concatenate([(state[name] - start[name]).ravel() for name in on_cpu.parameters])
        for state in (on_card.state(), on_cpu.state())
    )
    assert np.linalg.norm(moved - expected) < 0.1 * np.linalg.norm(expected), "the weights' changes differ"


def time_cohort(preset: str) -> str:
    torch.cuda.reset_peak_memory_stats()
    count = run_of({"preset": preset}).model.largest_cohort
    examples, rows = cohort_batches(preset, count, 100)
    learner, seconds = cohort_of(preset, count, "cuda", examples), []
    for _ in range(5):
        start = time.perf_counter()
        learner.steps(rows, 0, np.full((100, count), 1e-4))
        learner.take_loss(0)
        seconds.append((time.perf_counter() - start) / 100)
    peak = torch.cuda.max_memory_allocated() / 1e9
    return f"{count} runs, {1000 * median(seconds):.1f} ms a step, {peak:.2f} GB at most"


def time_step(preset: str) -> str:
    run, (words, *shape) = (
        run_of({"preset": preset} | ({"engine": "torch"} if preset == "scan_lstm" else {})),
        PAPERS[preset],
    )
    torch.cuda.reset_peak_memory_stats()
    learner, seconds = learner_of(run, (words, words), shape[1], "cuda"), []
    for number in range(25):
        batches, start = [copies(words, *shape)] * getattr(run.model, "accumulate", 1), time.perf_counter()
        learner.step(batches, number, 1e-4)
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    peak = torch.cuda.max_memory_allocated() / 1e9
    return f"{1000 * median(seconds[5:]):.1f} ms a step, {peak:.2f} GB at most"


def check_all(**more: Callable[[], None]) -> bool:
    checks = {name: partial(check_seq2seq, options) for name, options in SMALL.items()}
    passed = True
    for name, check in (checks | {"pretrained": check_pretrained, "dyck": check_dyck} | more).items():
        try:
            check()
            print(f"{name:28} agrees with the CPU")
        except (AssertionError, RuntimeError) as error:
            passed = False
            print(f"{name:28} FAILED: {error}")
    return passed


def main() -> None:
    with devices.working_gpu():
        print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
        torch.backends.cudnn.allow_tf32 = False  # or the card's LSTMs round too coarsely to compare
        cohorts = {f"cohort, {preset}": partial(check_cohort, preset) for preset in COHORTS}
        passed = check_all(bfloat16=check_bfloat16, **cohorts)
        torch.backends.cudnn.allow_tf32 = True
        for preset in PAPERS:
            print(f"{preset:28} {time_step(preset)}")
        torch.backends.cuda.matmul.allow_tf32 = True
        for preset in COHORTS:
            print(f"{f'cohort, {preset}':28} {time_cohort(preset)}")
    sys.exit(not passed)


if __name__ == "__main__":
    try:
        main()
    except EoslabError as error:
        sys.exit(f"Error: {error}")
