"""How conditions, stop rules and metrics are named for a reader."""

from eoslab import registry

DOMAINS = {"id": "in domain", "ood": "out of domain"}
PAPER_SYSTEMS = (("eos", "eos"), ("eos", "oracle"), ("no_eos", "oracle"))


def condition(name: str) -> str:
    return registry.conditions.title(name)


def metric(name: str) -> str:
    return "closing accuracy" if name == "closing_accuracy" else registry.metrics.title(name)


def system(condition: str, stop: str) -> str:
    return registry.conditions.title(condition) + (
        "" if stop in ("eos", "") else f"+{registry.stops.title(stop)}"
    )


def greedy_stops(stops: set[str]) -> list[str]:
    return registry.stops.ordered(stop for stop in stops if stop and "_beam" not in stop)
