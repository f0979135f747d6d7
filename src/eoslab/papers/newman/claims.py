"""The paper's claims, and ours about its models."""

from eoslab.analysis.claims import EOS_QUESTION, Claim
from eoslab.analysis.results import Key
from eoslab.papers.newman.dyck import CLAMPED, CURED

BLEU_MARGIN = 1.0


def _dyck(text: str, metric: str, first: str = "no_eos", second: str = "eos", domain: str = "ood") -> Claim:
    key = Key("dyck", "lstm", "", first, "", domain, metric)
    return Claim(text, key, key._replace(condition=second), papers=True)


def _remedy(text: str, model: str) -> Claim:
    """A claim of ours, which the default study tests."""
    key = Key("dyck", model, "", "eos", "", "ood", "closing_accuracy")
    return Claim(text, key, key._replace(model="lstm"))


def _under_oracle(text: str, experiment: str, model: str, metric: str) -> Claim:
    key = Key(experiment, model, "", "no_eos", "oracle", "ood", metric)
    return Claim(text, key, key._replace(condition="eos"), papers=True)


_SCAN = "-EOS+Oracle beats +EOS+Oracle on long SCAN commands, with the {} (Table 4)"
_TRANSLATION = "In translation, EOS makes no consistent difference to the {} (Table 6)"
_ATTRACTOR = "-EOS states keep moving where +EOS states stall: length attractors (Figure 4)"
_MODELS = {"lstm": "LSTM", "transformer": "Transformer"}
_PROBE = "Is the end of a string easier to read from a -EOS model's states?"
_BY_QUESTION = {
    EOS_QUESTION: [
        _dyck("-EOS closes brackets better than +EOS on long Dyck strings (Table 2)", "closing_accuracy"),
        _dyck("+EOS has the higher perplexity on long strings (Table 7)", "perplexity", "eos", "no_eos"),
        *(_under_oracle(_SCAN.format(title), "scan", name, "exact_match") for name, title in _MODELS.items()),
    ],
    "Does EOS make a model's states depend on length?": [
        _dyck(
            "+EOS states track position more: length manifolds (Figure 3)",
            "position_r2",
            "eos",
            "no_eos",
            "id",
        ),
        _under_oracle(_ATTRACTOR, "scan", "lstm", "attractor_motion"),
    ],
    _PROBE: [
        _dyck("A probe finds the ends of long strings better in -EOS states (Table 3)", "probe_accuracy"),
        _dyck(
            "The probe does better in -EOS states by balanced accuracy too, which always answering no cannot "
            "raise",
            "probe_balanced_accuracy",
        )._replace(papers=False),  # this check of the claim above is ours
    ],
    "Does it help further to cut each training string at a random length?": [
        _dyck("A random cutoff improves on -EOS (Table 8)", "closing_accuracy", "random_cutoff", "no_eos")
    ],
    "Can +EOS be repaired on long Dyck strings?": [
        _remedy("Clamping the cells that count position helps +EOS", CLAMPED),
        _remedy("A weight of 0.1 on EOS helps +EOS", CURED),
    ],
    "Is translation unaffected by EOS?": [
        _under_oracle(_TRANSLATION.format(title), "translation", name, "bleu")._replace(
            margin=BLEU_MARGIN, same=True
        )
        for name, title in _MODELS.items()
    ],
}
CLAIMS = [claim._replace(question=question) for question, own in _BY_QUESTION.items() for claim in own]


def subsets(experiment: str) -> dict[str, str]:
    """Metrics of the `looping` analysis that get a verdict of their own, each with the words for it."""
    if experiment == "scan":
        return {"exact_match_move_on": "where it must move on after a long clause"}
    return {"exact_match_late_clause": "where the last clause starts after the cutoff"}
