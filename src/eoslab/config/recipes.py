"""Says whether a run follows the paper's recipe, a reduced one that eoslab ships, or the user's own."""

from functools import cache
from typing import Any

from eoslab.config.corpora import EUROPARL_SHA256
from eoslab.config.models import dyck_model, presets, seq2seq_model
from eoslab.specs import DyckData, DyckRun, Seq2SeqRun, Training

_PAPER_PRESETS = {
    "scan": ("scan_lstm", "scan_transformer"),
    "translation": ("translation_lstm", "translation_transformer"),
}


def paper_dyck_data(depth: int, seed: int) -> DyckData:
    """Appendix A.1's formulas, which also serve depths that the paper did not try."""
    spread = depth * (depth - 2)
    shortest, longest = 6 * spread + 40, 7 * spread + 60
    return DyckData(
        depth=depth,
        bracket_types=2,
        train_lengths=(shortest, longest),
        test_lengths=(950, 1050) if depth == 4 else (10 * shortest, 10 * longest),
        train_size=round(10 ** (min(depth, 8) / 2 + 2)),
        valid_size=400,
        test_size=10_000,
        seed=seed,
    )


def _mathematics(model: Training) -> dict[str, Any]:
    """The engine changes nothing, and stopping under a rate of 1e-5 is as good as not stopping."""
    return model.model_dump(exclude={"engine"}) | {"min_rate": max(model.min_rate, 1e-5)}


@cache
def _preset(name: str, cutoff: object) -> dict[str, Any]:
    return _mathematics(seq2seq_model(name, {}, cutoff, ""))


def recipe(experiment: str, run: DyckRun | Seq2SeqRun) -> str:
    model = _mathematics(run.model)
    if isinstance(run, DyckRun):
        data, paper = run.data.model_dump(), paper_dyck_data(run.data.depth, run.seed).model_dump()
        changed = {key for key in data if data[key] != paper[key]}
        if run.condition not in ("eos", "no_eos", "random_cutoff") or model != _mathematics(
            dyck_model(run.data.depth, {})
        ):
            return "custom"
        if not changed:
            return "paper" if run.data.depth in (4, 6, 8) else "custom"
        return (
            "reduced"
            if all(key.endswith("_size") and data[key] < paper[key] for key in changed)
            else "custom"
        )

    split, corpus = run.data, run.data.corpus
    matching = {name for name in presets() if _preset(name, split.cutoff) == model} - {
        "scan_lstm_text",
        "primer",
        "relative_universal",
    }
    if not matching or run.condition not in ("eos", "no_eos"):
        return "custom"
    whole = (split.held_out_share, split.held_out_max, split.test_size) == (0.05, 1100, None)
    whole = whole and split.length_of == "target"
    paper_corpus = (corpus.source, corpus.checksums, corpus.sample) in (
        ("scan", (), None),
        ("file", (EUROPARL_SHA256,), 500_000),
    )
    if matching & set(_PAPER_PRESETS.get(experiment, ())) and whole and paper_corpus:
        return "paper"
    return (
        "custom" if experiment not in _PAPER_PRESETS and matching & set(_PAPER_PRESETS["scan"]) else "reduced"
    )
