"""The blocks on other models and tasks than the paper's."""

from collections import defaultdict
from itertools import product

from record import FINDINGS, RESULTS, ROOT, effect, shown, table, verdicts

from eoslab.analysis.caveats import listed
from eoslab.analysis.results import Key
from eoslab.analysis.verdicts import Finding
from eoslab.papers.newman.looping import GROUPS
from eoslab.report import cells, names

EXTRAPOLATING = ("unique_copy", "majority", "parity", "addition", "unpadded_addition")

TEMPLATES = {"template_opposite": "VERB opposite SIDE thrice", "template_plain": "VERB SIDE thrice"}


def is_further(finding: Finding) -> bool:
    claim = finding.claim
    has_own_table = claim.stated or claim.experiment in (*EXTRAPOLATING, *TEMPLATES)
    is_late_clause = claim.metric == "exact_match_late_clause"
    return finding.seeds > 1 and not (claim.papers or finding.flagged or has_own_table or is_late_clause)


def further_claims() -> str:
    return verdicts(is_further)


def is_cost_of_eos(finding: Finding) -> bool:
    """Where a model extrapolates."""
    claim = finding.claim
    on_conditions = claim.stated and "condition" in claim.differing
    return claim.experiment in EXTRAPOLATING and on_conditions and finding.seeds > 1


def cost_of_eos() -> str:
    return verdicts(is_cost_of_eos)


def ceiling() -> str:
    rows = []
    measured = []
    metrics = [*(f"exact_match_{group}" for group in GROUPS), "turn_left_early"]
    for model, condition in product(RESULTS.models("scan"), ("eos", "no_eos")):
        keys = [Key("scan", model, "22", condition, "oracle", "ood", metric) for metric in metrics]
        if keys[-1] in RESULTS.values:
            rows.append(
                [f"{names.model(model)}, {names.system(condition, 'oracle')}", *(shown(*k) for k in keys)]
            )
            measured += map(RESULTS.cell, keys)
    header = [
        "SCAN, cutoff 22",
        "No long clause",
        "Looping is enough",
        "Must move on",
        "Share that leave it early",
    ]
    return f"{table(header, rows)}\n\nThe first three columns are exact match. {cells.basis(measured)}"


def clauses() -> str:
    (finding,) = (one for one in FINDINGS if one.claim.metric == "exact_match_late_clause")
    without, with_eos = (cells.headline(cell) for cell in finding.effects[0].cells)
    return (
        "On commands of up to four clauses whose last clause starts after the cutoff, an LSTM under the "
        f"oracle scores {without} without EOS and {with_eos} with it. The effect is {effect(finding)}, and "
        f"the verdict is *{finding.verdict}*. {cells.basis(finding.cells)}"
    )


def positions() -> str:
    """The report's own table, without its heading, and the verdicts on its models."""
    shown = (
        (ROOT / "results/published/tables/scan-positions.md").read_text("utf-8").partition("\n")[2].strip()
    )
    models = defaultdict(list)
    for one in (one for one in FINDINGS if one.claim.text.startswith("EOS costs decoder_")):
        models[one.holds].append(f"`{one.claim.first.model.removeprefix('decoder_')}`")
    return (
        f"{shown}\n\n**What EOS costs depends on the scheme.** The planned claim was of a cost over 0.1. "
        "It holds for "
        f"{listed(models[True])}, and fails for {listed(models[False])}. "
        f"For the other {len(models[None])}, the "
        "interval includes 0.1."
    )


def tasks() -> str:
    systems = [("eos", "eos"), ("eos", "oracle"), ("no_eos", "oracle")]
    rows = []
    for experiment in ("copy", "patient_addition", "pcfg", "cogs"):
        (at,) = RESULTS.settings(experiment, "decoder")
        short = (
            shown(experiment, "decoder", at, one, "oracle", "id", "exact_match") for one in ("eos", "no_eos")
        )
        long = (shown(experiment, "decoder", at, *pair, "ood", "exact_match") for pair in systems)
        rows.append([f"{names.experiment(experiment)}, cutoff {at}", " and ".join(short), *long])
    return table(
        ["Median exact match", "Short, +EOS and -EOS", *(f"Long, {names.system(*pair)}" for pair in systems)],
        rows,
    )


def methods() -> str:
    rows = []
    for experiment in ("unique_copy", "majority", "parity", "addition"):
        (at,) = RESULTS.settings(experiment)
        for model in RESULTS.models(experiment):
            cell = RESULTS.cell(Key(experiment, model, at, "eos", "eos", "far", "exact_match"))
            seeds = " ".join(f"{value:.3f}" for _, value in sorted(cell.values.items()))
            theirs = "" if cell.paper is None else f"{cell.paper:.3f}"
            rows.append(
                [names.experiment(experiment), model, at, shown(*cell.key), seeds or "none yet", theirs]
            )
    header = ["Task", "Model", "Longest in training", "Median", "Each seed", "Huang et al."]
    tested = "at lengths 101 to 150, at 41 to 256 for parity, and at 26 to 30 digits for addition"
    return f"{table(header, rows)}\n\nEach is exact match {tested}."


def is_template_gap(finding: Finding) -> bool:
    return finding.claim.experiment in TEMPLATES and finding.claim.stated


def templates() -> str:
    rows = []
    metrics = "exact_match_template_last", "exact_match_template_first"
    for (experiment, template), condition in product(TEMPLATES.items(), ("eos", "no_eos")):
        scores = (shown(experiment, "lstm", "22", condition, "oracle", "template", one) for one in metrics)
        rows.append([f"`{template}`", names.system(condition, "oracle"), *scores])
    header = ["Held out", "Median exact match", "The template runs last", "Another clause follows it"]
    return f"{table(header, rows)}\n\n{verdicts(is_template_gap)}"


BLOCKS = further_claims, cost_of_eos, ceiling, clauses, positions, tasks, methods, templates
