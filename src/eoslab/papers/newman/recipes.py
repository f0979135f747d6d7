"""Says whether a run follows the paper's recipe, a reduced one that eoslab ships, or the user's own."""

from eoslab.config.model_options import reduced_presets
from eoslab.config.recipes import presets_followed
from eoslab.core.specs.runs import Seq2SeqRun

SCAN_PRESETS = {"scan_lstm", "scan_transformer"}
TRANSLATION_PRESETS = {"translation_lstm", "translation_transformer"}


def recipe_of(run: Seq2SeqRun, papers_presets: set[str], papers_corpus: bool) -> str:
    split = run.data
    if split.held_out_pattern:
        return "custom"
    followed = presets_followed(run)
    held_out = split.held_out_share, split.held_out_max
    whole = held_out == (0.05, 1100) and split.test_size is None and split.length_of == "target"
    if followed & papers_presets and papers_corpus and whole:
        return "paper"
    return "reduced" if followed & {*reduced_presets(), *SCAN_PRESETS, *TRANSLATION_PRESETS} else "custom"
