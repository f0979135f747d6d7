"""The paper's claims."""

from eoslab.compare.claims import Claim

BLEU_MARGIN = 1.0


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


def subsets(experiment: str) -> dict[str, str]:
    """Metrics of the `looping` analysis that get a verdict of their own, each with the words for it."""
    if experiment == "scan":
        return {"exact_match_move_on": "where it must move on after a long clause"}
    return {"exact_match_late_clause": "where the last clause starts after the cutoff"}
