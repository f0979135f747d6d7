"""The blocks on the paper's own experiments, and on what the record holds."""

import csv
from collections import defaultdict
from itertools import product
from statistics import fmean, median

from record import FINDINGS, RECORDS, RESULTS, ROOT, SUITES, shown, table, verdicts

from eoslab.analysis.caveats import in_words
from eoslab.analysis.records import value
from eoslab.analysis.results import Key
from eoslab.analysis.statistics import difference
from eoslab.papers.newman import agreement
from eoslab.report import cells, names


def claims() -> str:
    return verdicts(lambda finding: finding.claim.papers)


def headline() -> str:
    """The paper's three main claims."""
    main = (
        one for one in FINDINGS if one.claim.papers and one.claim.text.endswith(("(Table 2)", "(Table 4)"))
    )
    dyck, lstm, transformer = main
    return (
        "At the paper's own recipes, "
        f"leaving EOS out raises exact match on long SCAN commands by {lstm.effect:.2f} "
        f"for an LSTM (*{lstm.verdict}*) and by {transformer.effect:.2f} for a Transformer "
        f"(*{transformer.verdict}*). "
        f"On nested brackets it raises accuracy by {dyck.effect:.2f} (*{dyck.verdict}*)."
    )


def holdings() -> str:
    """Models that share their settings, recipe and seeds have one row, and so has each suite."""
    suites = {task: f"The suite `{suite.name}`" for suite in SUITES for task in suite.tasks.values()}
    runs = defaultdict(list)
    for record in RECORDS:
        experiment = record["label"]["experiment"]
        runs[suites.get(experiment) or names.experiment(experiment), record["label"]["model"]].append(record)
    groups = defaultdict(list)
    for (experiment, model), own in runs.items():
        labels = [record["label"] for record in own]
        found = [
            RESULTS.cell(Key(one["experiment"], model, str(one["setting"]), one["condition"], "", "", ""))
            for one in labels
        ]
        settings = ", ".join(map(str, sorted({label["setting"] for label in labels})))
        groups[experiment, settings, labels[0]["recipe"], cells.seeds(found)].append(model)
    rows = []
    for (experiment, *shared), models in groups.items():
        own = (record["run"] for model in models for record in runs[experiment, model])
        alone = [run["core_seconds"] / 60 for run in own if not run.get("cohort")]
        rows.append([experiment, ", ".join(models), *shared, f"{median(alone):.1f}" if alone else "on a GPU"])
    return table(["Experiment", "Models", "Settings", "Recipe", "Seeds", "Core-minutes a run"], rows)


def near() -> str:
    found = agreement.agreement(RESULTS)
    return (
        f"The record has {found.cells} of the paper's figures on long sequences at the paper's recipe. Of "
        f"those, {found.within_tenth} are within 0.1 of the paper and {found.within_twentieth} within 0.05, "
        f"or 10% and 5% for perplexity. The paper's figure lies within our seeds' range in {found.in_range} "
        f"of the {found.several_seeds} that have several seeds."
    )


def far() -> str:
    rows = [
        [
            f"{names.run(*cell.key[:3])}, {names.system(cell.key.condition, cell.key.stop)}",
            names.metric(cell.key.metric),
            shown(*cell.key),
            " ".join(map(cells.number, sorted(cell.values.values()))),
            cells.number(cell.paper),
        ]
        for cell in agreement.compared(RESULTS)
        if cell.recipe == "paper" and agreement.distance(cell) > 0.1
    ]
    return table(["Cell", "Measure", "Median", "Seeds", "Paper"], rows)


def transformer_scores(condition: str, on_gpu: bool) -> dict[int, list[float]]:
    """Each SCAN Transformer's exact match on long commands under the oracle, by cutoff."""
    found = defaultdict(list)
    for record in RECORDS:
        label = record["label"]
        run = label["experiment"], label["model"], label["condition"], bool(record["run"].get("cohort"))
        if run == ("scan", "transformer", condition, on_gpu):
            found[label["setting"]].append(value(record, "exact_match", "ood", "oracle"))
    return dict(found)


def gap_over_cutoffs(first: dict[int, list[float]], second: dict[int, list[float]]) -> str:
    """The cutoff is the unit, since most have one run on a side, which gives no spread over seeds."""
    shared = sorted(first.keys() & second.keys())
    means = [{cutoff: fmean(side[cutoff]) for cutoff in shared} for side in (first, second)]
    return f"{in_words(difference(*means, bounds=(0, 1)))} over {len(shared)} cutoffs"


def hardware() -> str:
    sides = list(product(("eos", "no_eos"), (False, True)))
    scores = {side: transformer_scores(*side) for side in sides}
    with_eos, without = (gap_over_cutoffs(scores[one, False], scores[one, True]) for one in ("eos", "no_eos"))
    cpu_alone = gap_over_cutoffs(scores["no_eos", False], scores["eos", False])
    return (
        "Under the oracle on long commands, "
        f"the CPU's mean exact match less the GPU's is {with_eos} with EOS, and "
        f"{without} without. On CPU runs alone, -EOS less +EOS is {cpu_alone}. These 95% intervals take each "
        "cutoff that has both sides as one pair."
    )


def expected() -> str:
    """The default study's medians, on each type of CPU that `docs/expected.py` has noted."""
    found = defaultdict(list)
    with (ROOT / "docs/expected.csv").open(newline="") as file:
        noted = list(csv.DictReader(file))
    for row in noted:
        found[row["study"], row["system"]].append(float(row["value"]))
    systems = list(dict.fromkeys(row["system"] for row in noted if row["study"].startswith("SCAN")))

    def spread(values: list[float]) -> str:
        return " to ".join(dict.fromkeys(cells.number(end(values)) for end in (min, max))) if values else ""

    studies = dict.fromkeys(row["study"] for row in noted)
    rows = [[study, *(spread(found[study, system]) for system in systems)] for study in studies]
    machines = "; ".join(dict.fromkeys(row["hardware"] for row in noted))
    return f"{table(['On long examples', *systems], rows)}\n\nThese come from: {machines}."


BLOCKS = claims, headline, holdings, near, far, hardware, expected
