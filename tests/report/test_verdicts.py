import copy

import numpy as np
import pytest
from scipy.stats import ttest_ind
from support import ROOT, rows

from eoslab.compare.collect import collect
from eoslab.compare.contents import Contents
from eoslab.compare.flags import flags_of
from eoslab.compare.records import read_records
from eoslab.compare.results import Results
from eoslab.compare.verdicts import findings, holds, interval
from eoslab.core.files import write_json
from eoslab.report.cells import basis


@pytest.fixture(scope="module")
def dyck():
    return [r for r in read_records(ROOT / "results/published/runs") if r["label"]["experiment"] == "dyck"]


def verdicts(folder, records):
    for number, record in enumerate(records):
        write_json(folder / f"runs/{number}.json", record)
    collect(folder / "metrics.csv", Contents(records={str(path): "" for path in folder.glob("runs/*")}))
    return {(row["metric"], row["first"]): row for row in rows(folder / "verdicts.csv")}


def relabelled(records, change):
    return [record | {"label": record["label"] | change(record["label"])} for record in records]


def unlearned(record):
    short = {"domain": "id", "metric": "closing_accuracy"}.items()
    return record | {"metrics": [r | {"value": 0.9} if short <= r.items() else r for r in record["metrics"]]}


def test_the_interval_is_students_for_one_setting_and_welchs_for_two():
    assert interval([[1, 2, 3]]) == pytest.approx((2 - 4.303 / 3**0.5, 2 + 4.303 / 3**0.5), abs=1e-3)
    first, second = np.array([1.0, 2, 4]), np.array([0.3, 0.1, 0.2, 0.9, 0.4])
    welch = ttest_ind(first / 2, -second / 2, equal_var=False).confidence_interval()
    assert interval([first.tolist(), second.tolist()]) == pytest.approx(tuple(welch))


@pytest.mark.parametrize("settings", [[(0.3, 0.1, 5)], [(0.1, 0.02, 5), (0.5, 0.2, 3), (-0.2, 0.1, 8)]])
def test_intervals_cover_the_true_effect_about_95_times_in_100(settings):
    rng, truth = np.random.default_rng(0), np.mean([setting[0] for setting in settings])
    found = (interval([rng.normal(*setting).tolist() for setting in settings]) for _ in range(3000))
    assert np.mean([low < truth < high for low, high in found]) == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize(
    ("differences", "options", "expected"),
    [
        ([0.3, 0.4, 0.35], {}, True),
        ([-0.3, -0.4, -0.35], {}, False),
        ([0, 0, 0], {}, False),
        ([0.3, -0.1, 0.2], {}, None),
        ([0.9], {}, None),
        ([0.1, -0.1, 0], {"margin": 1, "bootstrap": (-0.3, 0.3)}, True),
        ([0.1, -0.1, 0], {"margin": 1, "bootstrap": (-1.3, 1.3)}, None),
        ([3, 3.1, 3.2], {"margin": 1, "bootstrap": (2, 4)}, False),
        ([0.1], {"margin": 1, "bootstrap": (0, 0.2)}, None),
    ],
)
def test_when_a_claim_holds(differences, options, expected):
    assert holds(interval([differences]), **options) is expected


@pytest.mark.parametrize("seeds", [(2, 3, 4, 5, 1), (5, 3, 1, 4, 2), (11, 12, 13, 14, 15)])
def test_renumbering_the_seeds_of_one_setting_changes_no_verdict(dyck, tmp_path, seeds):
    renumbered = relabelled(
        dyck, lambda label: {"seed": seeds[label["seed"] - 1]} if label["setting"] == 6 else {}
    )
    assert verdicts(tmp_path / "after", renumbered) == verdicts(tmp_path / "before", dyck)


def test_only_the_papers_recipe_reproduces_or_refutes(dyck, tmp_path):
    keys = ("closing_accuracy", "no_eos"), ("perplexity", "eos"), ("probe_balanced_accuracy", "no_eos")
    for recipe, (yes, no) in {
        "paper": ("reproduced", "not reproduced"),
        "reduced": ("holds here", "fails here"),
    }.items():
        found = verdicts(tmp_path / recipe, relabelled(dyck, lambda _, recipe=recipe: {"recipe": recipe}))
        assert [found[key]["verdict"] for key in keys] == [yes, yes, no]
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
    assert closing("one", [4, 6], flagged=[6]) == sound
    assert closing("all", [4], flagged=[4]) == sound | {"verdict": "inconclusive", "flagged": "1"}


def test_a_seed_that_only_one_condition_has_is_not_counted(dyck, tmp_path):
    kept = [
        record
        for record in dyck
        if (label := record["label"])["setting"] == 4 and (label["seed"] <= 2 or label["condition"] == "eos")
    ]
    verdicts(tmp_path, kept)
    assert basis(findings(Results(tmp_path), kept)[0].cells) == "Paper's recipe, 2 seeds."
