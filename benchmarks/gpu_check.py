"""Checks every kind of model on a real card, and times the paper's: `make gpu-check`."""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import torch

from eoslab import EoslabError, devices
from eoslab.config.load import load
from eoslab.config.models import seq2seq_model
from eoslab.config.runs import expand
from eoslab.data import dyck
from eoslab.decode.search import search
from eoslab.decode.states import trace
from eoslab.models import dyck_torch
from eoslab.models.learner import Learner, Pairs
from eoslab.specs import Corpus, Seq2SeqRun, Split
from eoslab.train.dyck import apply_condition, initial_weights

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
    **{
        f"decoder_only, {p}": {"preset": "tiny_decoder", "positions": p}
        for p in ("learned", "relative", "rotary", "alibi")
    },
    "relative_transformer": {"preset": "relative_universal", "hidden": 32, "feed_forward": 32},
}
# Each of the paper's models, with about its vocabulary, and the examples and length of a batch.
PAPERS = {
    "scan_lstm": (20, 16, 12),
    "scan_transformer": (20, 10, 12),
    "translation_lstm": (50_000, 64, 20),
    "translation_transformer": (50_000, 200, 20),
}
RNG = np.random.default_rng(0)


def run_of(options: dict[str, object]) -> Seq2SeqRun:
    model = seq2seq_model("model", {"model": options}, None, "check")
    return Seq2SeqRun(
        data=Split(corpus=Corpus(source="scan"), cutoff=22), model=model, condition="eos", seed=1
    )


def copies(words: int, count: int, length: int) -> Pairs:
    tokens = RNG.integers(4, words, (count, length))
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
    learners = [run.model.learner(run, sizes, 6, device) for device in ("cpu", "cuda", "cuda")]
    train_and_resume(*learners, [copies(words, 8, 6) for _ in range(10)])
    sources, weights = [RNG.integers(4, words, size).tolist() for size in (2, 5, 3)], learners[2].weights()
    on_cpu, on_card = (run.model.generator(sizes, weights, device) for device in ("cpu", "cuda"))
    for beam in (1, 3):
        outputs = search(on_card, sources, [6] * 3, beam=beam)
        np.testing.assert_equal(outputs, search(on_cpu, sources, [6] * 3, beam=beam), "the outputs")
    for ours, theirs in zip(*(trace(model, sources, outputs) for model in (on_card, on_cpu)), strict=True):
        np.testing.assert_allclose(ours.states, theirs.states, atol=0.01, err_msg="the states")


def check_dyck() -> None:
    run = expand(load({"experiments": ["dyck"]}))[0].spec
    batches = np.split(apply_condition(dyck.sample(RNG, 80, 2, 4, (20, 30)), run), 10)
    train_and_resume(
        *(dyck_torch.Learner(run, initial_weights(run), on) for on in ("cpu", "cuda", "cuda")), batches
    )


def check_pretrained() -> None:
    """With a tiny model of random weights, so that nothing is downloaded."""
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from tiny_hub import WORDS, save

    for kind in ("causal", "seq2seq"):
        with tempfile.TemporaryDirectory() as folder:
            check_seq2seq({"kind": "pretrained", "name": str(save(Path(folder), kind))}, WORDS)


def time_step(preset: str) -> str:
    run, (words, *shape) = (
        run_of({"preset": preset} | ({"engine": "torch"} if preset == "scan_lstm" else {})),
        PAPERS[preset],
    )
    torch.cuda.reset_peak_memory_stats()
    learner, seconds = run.model.learner(run, (words, words), shape[1], "cuda"), []
    for number in range(25):
        batches, start = [copies(words, *shape)] * getattr(run.model, "accumulate", 1), time.perf_counter()
        learner.step(batches, number, 1e-4)
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    peak = torch.cuda.max_memory_allocated() / 1e9
    return f"{1000 * median(seconds[5:]):.1f} ms a step, {peak:.2f} GB at most"


def check_all() -> bool:
    checks = {name: partial(check_seq2seq, options) for name, options in SMALL.items()}
    passed = True
    for name, check in (checks | {"pretrained": check_pretrained, "dyck": check_dyck}).items():
        try:
            check()
            print(f"{name:28} agrees with the CPU")
        except (AssertionError, RuntimeError) as error:
            passed = False
            print(f"{name:28} FAILED: {error}")
    return passed


def main() -> None:
    with devices.card():
        print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
        torch.backends.cudnn.allow_tf32 = False  # or the card's LSTMs round too coarsely to compare
        passed = check_all()
        torch.backends.cudnn.allow_tf32 = True
        for preset in PAPERS:
            print(f"{preset:28} {time_step(preset)}")
    sys.exit(not passed)


if __name__ == "__main__":
    try:
        main()
    except EoslabError as error:
        sys.exit(f"Error: {error}")
