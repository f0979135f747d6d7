"""The cross of position encodings with EOS: models that differ in their positions and in nothing else."""

import json
from collections import defaultdict
from dataclasses import dataclass
from itertools import product

from eoslab.aggregate.records import Record, value

_ORDER = ["none", "sinusoidal", "learned", "rotary", "alibi", "relative"]
_SYSTEMS = [("eos", "eos"), *product(("eos", "no_eos"), ("fertility", "oracle"))]
# Exact match with EOS at SCAN's cutoff 25, computed from the run records of Kazemnejad et al. (2023).
_KAZEMNEJAD = {"none": 0.79, "sinusoidal": 0.05, "rotary": 0.31, "alibi": 0.46, "relative": 0.79}


@dataclass(frozen=True)
class Cross:
    records: list[Record]

    @property
    def schemes(self) -> dict[str, list[Record]]:
        found = defaultdict(list)
        for record in self.records:
            found[record["run"]["spec"]["model"]["positions"]].append(record)
        return {name: found[name] for name in dict.fromkeys([*_ORDER, *found]) if name in found}

    @property
    def place(self) -> tuple[str, int]:
        """The experiment and the cutoff."""
        return self.records[0]["label"]["experiment"], self.records[0]["label"]["setting"]

    @property
    def systems(self) -> list[tuple[str, str]]:
        return [pair for pair in _SYSTEMS if self._scores(self.records, *pair)]

    @property
    def metric(self) -> str:
        return self.records[0]["label"]["metrics"][0]

    def _scores(self, records: list[Record], condition: str, stop: str) -> dict[int, float]:
        return {
            record["label"]["seed"]: score
            for record in records
            if record["label"]["condition"] == condition
            and (score := value(record, self.metric, "ood", stop)) is not None
        }

    def gaps(self, scheme: str) -> list[float]:
        """-EOS+Oracle less +EOS+Oracle on long examples, for each seed that has both."""
        without, with_eos = (self._scores(self.schemes[scheme], one, "oracle") for one in ("no_eos", "eos"))
        return [score - with_eos[seed] for seed, score in without.items() if seed in with_eos]

    @property
    def published(self) -> dict[str, float]:
        """Others' figures for +EOS, if they measured the same thing."""
        label, model = self.records[0]["label"], self.records[0]["run"]["spec"]["model"]
        measured = label["data"], label["setting"], model["kind"], self.metric
        return _KAZEMNEJAD if measured == ("scan", 25, "decoder_only", "exact_match") else {}

    @property
    def differences(self) -> str:
        """Between our recipe and that of the published figures."""
        run = self.records[0]["run"]
        model = run["spec"]["model"]
        return (
            "The published figures are computed from the run records of Kazemnejad et al. (2023). Their "
            "models always learn EOS, have 12 layers of width 768 and train for 40,000 steps. Ours have "
            f"{model['layers']} layers of width {model['hidden']} and train for {run['steps']:,} steps, "
            "so only the order of the schemes can be compared."
        )


def crosses(records: list[Record]) -> list[Cross]:
    """For each experiment that has any, the one with the most runs."""
    alike: dict[tuple[str, int, str], list[Record]] = defaultdict(list)
    for record in records:
        label, model = record["label"], dict(record["run"]["spec"]["model"])
        if isinstance(model.pop("positions", None), str):
            alike[label["experiment"], label["setting"], json.dumps(model, sort_keys=True)].append(record)
    found = [Cross(own) for own in sorted(alike.values(), key=len)]
    return list({one.place[0]: one for one in found if len(one.schemes) > 1 and one.systems}.values())
