"""The paper's analyses, which a study chooses with `analyses`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from eoslab.core import registry
from eoslab.core.specs.data import Split
from eoslab.data.examples import Example
from eoslab.papers.newman.looping import breakdown
from eoslab.score.scores import Scores

if TYPE_CHECKING:
    from eoslab.decode.trained import Trained

_GROUPS = {
    "exact_match_short_clauses": "exact match with no long clause",
    "exact_match_loopable": "exact match where looping is enough",
    "exact_match_move_on": "exact match where it must move on",
    "exact_match_late_clause": "exact match with a late last clause",
}


@registry.analysis("looping", reads="outputs", metric_titles=_GROUPS)
def looping(
    outputs: list[list[str]], examples: list[Example], data: Split, cutoff: int
) -> Iterator[tuple[str, float]]:
    """Tells counting from looping. It applies to SCAN's grammar alone, and costs next to nothing."""
    by_actions = data.corpus.target_tokenizer.kind == "whitespace" and data.length_of == "target"
    if data.corpus.source in ("scan", "scan_clauses") and by_actions:
        yield from breakdown([example.source for example in examples], outputs, cutoff)


@registry.analysis("attractors", reads="states", twin="eos")
def attractors(trained: "Trained", twin: "Trained | None", split: Path, sample_size: int) -> Scores:
    """Length manifolds and attractors in the hidden states, and the report's examples. It is a job a run."""
    from eoslab.papers.newman.attractors import analyse

    return analyse(trained, twin, split, sample_size)
