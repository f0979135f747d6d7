"""Picks out the records and numbers that a figure shows."""

from typing import Any, cast

from eoslab.compare.experiments import traits_of
from eoslab.compare.records import Record, value
from eoslab.compare.systems import MAIN_SYSTEMS
from eoslab.core import registry


def main_metric(records: list[Record]) -> str:
    return records[0]["label"]["metrics"][0]


def having(records: list[Record], **wanted: Any) -> list[Record]:
    return [record for record in records if wanted.items() <= record["label"].items()]


def values(records: list[Record], metric: str, stop: str) -> list[float]:
    """On long examples, or on the whole of an official test file that has none."""
    found = ([value(record, metric, domain, stop) for domain in ("test", "ood")] for record in records)
    return [number for whole, long in found if (number := whole if long is None else long) is not None]


def distinct(records: list[Record], key: str) -> list[Any]:
    return sorted({cast(Any, record["label"])[key] for record in records})


def conditions_of(records: list[Record]) -> list[str]:
    return registry.conditions.ordered(distinct(records, "condition"))


def systems_of(records: list[Record]) -> list[tuple[str, str]]:
    if not traits_of(records[0]["label"]["experiment"]).decodes:
        return [(name, "") for name in conditions_of(records)]
    return list(MAIN_SYSTEMS)
