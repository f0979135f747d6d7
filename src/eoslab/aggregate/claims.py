"""The paper's claims, and the same question asked of whatever else a study holds."""

from typing import NamedTuple

from eoslab import registry
from eoslab.aggregate.results import Results

BLEU_MARGIN = 1.0


class Claim(NamedTuple):
    """That `first` scores higher than `second` or, with a `margin`, about the same."""

    text: str
    experiment: str
    model: str
    metric: str
    stop: str = ""
    first: str = "no_eos"
    second: str = "eos"
    domain: str = "ood"
    margin: float | None = None
    papers: bool = True  # whether the paper makes it


def _dyck(text: str, metric: str, first: str = "no_eos", second: str = "eos", domain: str = "ood") -> Claim:
    return Claim(text, "dyck", "lstm", metric, "", first, second, domain)


_SCAN = "-EOS+Oracle beats +EOS+Oracle on long SCAN commands, with the {} (Table 4)"
_TRANSLATION = "In translation, EOS makes no consistent difference to the {} (Table 6)"
_ATTRACTOR = "-EOS states keep moving where +EOS states stall: length attractors (Figure 4)"
_MODELS = {"lstm": "LSTM", "transformer": "Transformer"}
CLAIMS = [
    _dyck("-EOS closes brackets better than +EOS on long Dyck strings (Table 2)", "closing_accuracy"),
    _dyck("+EOS has the higher perplexity on long strings (Table 7)", "perplexity", "eos", "no_eos"),
    _dyck("A probe finds the ends of long strings better in -EOS states (Table 3)", "probe_accuracy"),
    _dyck(
        "It does so by balanced accuracy too, which always answering no cannot raise",
        "probe_balanced_accuracy",
    ),
    _dyck("A random cutoff improves on -EOS (Table 8)", "closing_accuracy", "random_cutoff", "no_eos"),
    _dyck(
        "+EOS states track position more: length manifolds (Figure 3)", "position_r2", "eos", "no_eos", "id"
    ),
    *(Claim(_SCAN.format(title), "scan", name, "exact_match", "oracle") for name, title in _MODELS.items()),
    Claim(_ATTRACTOR, "scan", "lstm", "attractor_motion", "oracle"),
    *(
        Claim(_TRANSLATION.format(title), "translation", name, "bleu", "oracle", margin=BLEU_MARGIN)
        for name, title in _MODELS.items()
    ),
]
_SUBSETS = {
    "exact_match_move_on": ", where it must move on after a long clause",
    "exact_match_late_clause": ", where the last clause starts after the cutoff",
}


def claims(results: Results) -> list[Claim]:
    found, asked = list(CLAIMS), {claim[1:4] for claim in CLAIMS}
    measured = {(key.experiment, key.model, key.metric) for key in results.values}
    for experiment in results.experiments():
        main = results.metrics(experiment)[0]
        subset = "exact_match_move_on" if experiment == "scan" else "exact_match_late_clause"
        for model in results.models(experiment):
            for metric in (name for name in (main, subset) if (experiment, model, name) in measured - asked):
                stop, systems = (
                    ("", "-EOS beats +EOS")
                    if experiment == "dyck"
                    else ("oracle", "-EOS+Oracle beats +EOS+Oracle")
                )
                text = f"{systems} on {experiment}, with {model}{_SUBSETS.get(metric, '')}"
                order = ("no_eos", "eos") if higher_is_better(metric) else ("eos", "no_eos")
                found.append(Claim(text, experiment, model, metric, stop, order[0], order[1], papers=False))
    return found


def higher_is_better(metric: str) -> bool:
    return registry.metrics[metric].higher_is_better if metric in registry.metrics else metric != "perplexity"
