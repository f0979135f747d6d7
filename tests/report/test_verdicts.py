import copy

import pytest
from support import ROOT, rows

from eoslab.analysis.caveats import caveats
from eoslab.analysis.claims import Claim
from eoslab.analysis.collect import collect
from eoslab.analysis.contents import Contents
from eoslab.analysis.effects import Effect
from eoslab.analysis.flags import flags_of
from eoslab.analysis.records import read_record, read_records
from eoslab.analysis.results import Cell, Key, Results
from eoslab.analysis.statistics import Estimate, Spread
from eoslab.analysis.verdicts import Finding, findings
from eoslab.core.files import write_json
from eoslab.report.cells import basis


@pytest.fixture(scope="module")
def ten_seeds():
    """Of Dyck, however the record grows."""
    records = read_records(ROOT / "results/published/runs")
    return [r for r in records if r["label"]["experiment"] == "dyck" and r["label"]["seed"] <= 10]


@pytest.fixture(scope="module")
def dyck(ten_seeds):
    return [record for record in ten_seeds if record["label"]["seed"] <= 5]


def verdicts(folder, records):
    for number, record in enumerate(records):
        write_json(folder / f"runs/{number}.json", record)
    collect(folder / "metrics.csv", Contents(records={str(path): "" for path in folder.glob("runs/*")}))
    found = rows(folder / "verdicts.csv")
    return {(row["metric"], row["first"]): row for row in reversed(found)}  # the paper's come first


def relabelled(records, change):
    return [record | {"label": record["label"] | change(record["label"])} for record in records]


def unlearned(record):
    short = {"domain": "id", "metric": "closing_accuracy"}.items()
    return record | {"metrics": [r | {"value": 0.9} if short <= r.items() else r for r in record["metrics"]]}


@pytest.mark.parametrize("seeds", [(2, 3, 4, 5, 1), (5, 3, 1, 4, 2), (11, 12, 13, 14, 15)])
def test_renumbering_the_seeds_of_one_setting_changes_no_verdict(dyck, tmp_path, seeds):
    renumbered = relabelled(
        dyck, lambda label: {"seed": seeds[label["seed"] - 1]} if label["setting"] == 6 else {}
    )
    assert verdicts(tmp_path / "after", renumbered) == verdicts(tmp_path / "before", dyck)


def test_only_the_papers_recipe_reproduces_or_refutes(ten_seeds, tmp_path):
    keys = ("closing_accuracy", "no_eos"), ("perplexity", "eos"), ("probe_balanced_accuracy", "no_eos")
    for recipe, yes in {"paper": "reproduced", "reduced": "holds here"}.items():
        found = verdicts(
            tmp_path / recipe, relabelled(ten_seeds, lambda _, recipe=recipe: {"recipe": recipe})
        )
        assert [found[key]["verdict"] for key in keys] == [
            yes,
            yes,
            "fails here",
        ]  # the last is not the paper's
        assert [float(found[key]["effect"]) > 0 for key in keys] == [True, True, False]
        assert found[keys[0]]["settings"] == "4 6"


def test_runs_that_diverged_or_never_learned_are_flagged_and_kept(dyck, tmp_path):
    sound, diverged, _ = records = [dyck[0], copy.deepcopy(dyck[1]), unlearned(dyck[2])]
    for point in diverged["run"]["curve"]:
        point["valid_loss"] = 80.0
    assert flags_of(sound) == []
    verdicts(tmp_path, records)
    assert [run["flags"] for run in rows(tmp_path / "runs.csv")] == ["", "diverged", "unconverged"]
    assert {row["seed"] for row in rows(tmp_path / "metrics.csv")} == {"1", "2", "3"}


def test_no_verdict_rests_on_a_flagged_run(dyck, tmp_path):
    def closing(name, depths, flagged=()):
        spoilt = [(depth, "eos", 1) for depth in flagged]
        records = [
            unlearned(record) if (label["setting"], label["condition"], label["seed"]) in spoilt else record
            for record in dyck
            if (label := record["label"])["setting"] in depths
        ]
        return verdicts(tmp_path / name, records)["closing_accuracy", "no_eos"]

    sound = closing("sound", [4])
    assert sound["verdict"] == "reproduced"
    one = closing("one", [4, 6], flagged=[6])
    assert [one[key] for key in ("effect", "low", "verdict")] == [
        sound[key] for key in ("effect", "low", "verdict")
    ]
    assert one["effect_with_flagged"] == closing("both", [4, 6])["effect"]
    assert "The verdict leaves out m=6, where 1 run is flagged" in one["note"]
    every = closing("all", [4], flagged=[4])
    assert (every["effect"], every["verdict"], every["flagged"]) == (sound["effect"], "inconclusive", "1")


def test_a_seed_that_only_one_condition_has_is_counted(dyck, tmp_path):
    kept = [
        record
        for record in dyck
        if (label := record["label"])["setting"] == 4 and (label["seed"] <= 2 or label["condition"] == "eos")
    ]
    verdicts(tmp_path, kept)
    assert basis(findings(Results(tmp_path), kept)[0].cells) == "Paper's recipe, 2 to 5 seeds."


def scan_runs(scores):
    """`scores` has each condition's exact match under the oracle on 3,920 long commands, by seed."""
    record = read_record(ROOT / "results/published/runs/scan-lstm-22-eos-seed2.json")
    row = {"stop": "oracle", "domain": "ood", "metric": "exact_match"}
    return [
        record
        | {
            "label": record["label"] | {"condition": condition, "seed": seed},
            "metrics": [row | {"value": value}, row | {"domain": "id", "value": 1.0}],
        }
        for condition, values in scores.items()
        for seed, value in enumerate(values, 1)
    ]


@pytest.mark.parametrize(
    ("without", "with_eos", "verdict", "note"),
    [
        ([0.501, 0.502], [0.5, 0.5], "inconclusive", "Even 1,000 seeds"),
        ([0.0, 0.0, 0.0], [0.0, 0.0, 0.0], "inconclusive", "Neither side solves the task."),
        ([0.9], [0.1], "inconclusive", "One seed settles nothing."),
        ([0.6, 0.9, 0.7], [0.5, 0.5, 0.7], "inconclusive", "It needs about"),
        ([0.9, 0.9], [0.5, 0.5], "inconclusive", "It needs about"),
        ([0.9, 0.91, 0.88], [0.5, 0.5, 0.52], "reproduced", ""),
        ([1.0, 1.0], [0.0, 0.0], "inconclusive", "The task was solved by 2 of 2 seeds against 0 of 2"),
        ([0.3, 0.31, 0.3], [0.5, 0.5, 0.51], "not reproduced", ""),
    ],
)
def test_a_verdict_allows_for_the_test_set_and_says_why_it_is_open(
    tmp_path, without, with_eos, verdict, note
):
    row = verdicts(tmp_path, scan_runs({"no_eos": without, "eos": with_eos}))["exact_match", "no_eos"]
    assert (row["verdict"], row["note"][: len(note) or None]) == (verdict, note)
    assert bool(row["seeds_needed"]) == ("It needs" in row["note"])
    assert not row["low"] or -1 <= float(row["low"]) < float(row["high"]) <= 1


def test_five_seeds_that_all_solve_majority_do_not_show_that_eos_costs_nothing():
    found = {row["claim"]: row for row in rows(ROOT / "results/published/verdicts.csv")}
    assert found["EOS costs nothing on majority"]["verdict"] == "inconclusive"
    assert "solved by 5 of 5 seeds against 5 of 5" in found["EOS costs nothing on majority"]["note"]


def test_the_record_marks_fragile_verdicts_and_settings_that_disagree():
    found = rows(ROOT / "results/published/verdicts.csv")
    settled = [row for row in found if row["verdict"] not in ("inconclusive", "not run")]
    assert all(float(row["p"]) < 0.05 for row in settled)
    assert all(("Holm" in row["note"]) == (float(row["p_holm"]) >= 0.05) for row in settled)
    translation = [row["note"] for row in found if "(Table 6)" in row["claim"]]
    assert ["The settings disagree" in note for note in translation] == [True, True]


@pytest.mark.parametrize(
    ("size", "options", "note"),
    [
        # The textbook gives 10 pairs for a distance of one deviation, and 34 for a half.
        (0.35, {"margin": 0.05}, "It needs about 10 seeds."),
        (-0.35, {"margin": 0.05, "lower": True}, "It needs about 10 seeds."),
        (-0.35, {"margin": 0.05, "same": True}, "It needs about 10 seeds."),
        (-0.1, {"margin": 0.05}, "It needs about 34 seeds."),
        (0.2, {"margin": 0.15}, "To tell the margin from zero takes about 34 seeds."),
    ],
)
def test_seeds_are_planned_for_the_distance_to_the_margin_unless_that_is_slight(size, options, note):
    key = Key("scan", "lstm", "22", "eos", "oracle", "ood", "exact_match")
    cell = Cell(key, dict.fromkeys(range(3), 0.5))
    effect = Effect(cell, cell, Estimate(size, (Spread(0.3**2, 3),)), (0, 0))
    assert list(caveats(Finding(Claim("", key, key, **options), [effect]))) == [note]
