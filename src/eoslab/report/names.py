"""How experiments, models, conditions, stop rules and metrics are named for a reader."""

from eoslab import registry

DOMAINS = {"id": "short", "ood": "long"}
PAPER_SYSTEMS = (("eos", "eos"), ("eos", "oracle"), ("no_eos", "oracle"))
_EXPERIMENTS = {"dyck": "Dyck", "scan": "SCAN", "translation": "Translation"}
_MODELS = {"lstm": "LSTM", "transformer": "Transformer"}
_METRICS = {
    "position_r2": "position R²",
    "position_r2_shuffled": "shuffled position R²",
    "pca_variance": "variance in two components",
    "probe_baseline": "accuracy of always answering no",
    "hit_limit": "share cut at the length limit",
    "exact_match_short_clauses": "exact match with no long clause",
    "exact_match_loopable": "exact match where looping is enough",
    "exact_match_move_on": "exact match where it must move on",
    "exact_match_late_clause": "exact match with a late last clause",
}


def experiment(name: str) -> str:
    return _EXPERIMENTS.get(name, name)


def model(name: str) -> str:
    return _MODELS.get(name) or registry.models.title(name)


def condition(name: str) -> str:
    return "Δ" if name == "delta" else registry.conditions.title(name)


def metric(name: str) -> str:
    return (
        registry.metrics.title(name)
        if name in registry.metrics
        else _METRICS.get(name, name.replace("_", " "))
    )


def setting(experiment: str, value: object) -> str:
    return f"m={value}" if experiment == "dyck" else f"cutoff {value}" if value else "own split"


def run(of: str, by: str, at: object) -> str:
    return f"{experiment(of)}, {model(by)}, {setting(of, at)}"


def system(trained: str, stop: str) -> str:
    rule, _, beam = stop.partition("_beam")
    ending = "" if rule in ("eos", "") or trained == "delta" else f"+{registry.stops.title(rule)}"
    return condition(trained) + ending + (f", beam {beam}" if beam else "")


def greedy_stops(stops: set[str]) -> list[str]:
    return registry.stops.ordered(stop for stop in stops if stop and "_beam" not in stop)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
