"""The committed record, and what the README says of it."""

import re
from statistics import median

from support import ROOT, rows

from eoslab.aggregate.collect import collect
from eoslab.aggregate.contents import Contents
from eoslab.aggregate.records import read_records
from eoslab.aggregate.results import Key, Results
from eoslab.config.recipes import recipe
from eoslab.specs import DyckRun, Seq2SeqRun

PUBLISHED = ROOT / "results/published"


def test_metrics_csv_follows_from_the_records(tmp_path):
    collect(tmp_path / "metrics.csv", Contents(records={str(path): "" for path in PUBLISHED.glob("runs/*")}))
    assert rows(tmp_path / "metrics.csv") == rows(PUBLISHED / "metrics.csv")


def test_every_record_opens_with_its_recipe_and_holds_no_corpus_text_or_path():
    for record in read_records(PUBLISHED / "runs"):
        label = record["label"]
        spec = (DyckRun if label["experiment"] == "dyck" else Seq2SeqRun).model_validate(
            record["run"]["spec"]
        )
        assert recipe(label["experiment"], spec) == label["recipe"]
        assert label["data"] in ("dyck", "scan") or not {"examples", "projection"} & record["details"].keys()
        assert not re.search(r"'/\w+/", repr(record))
    assert sum(path.stat().st_size for path in PUBLISHED.rglob("*")) < 20e6


def test_the_readmes_headline_table_is_the_records():
    results = Results(PUBLISHED)
    pattern = r"^\| (Dyck|SCAN|Multi30k) (LSTM|Transformer), \w+[= ](\d+) \| (\w+) \| (\d+) \| (.*) \|$"
    table = re.findall(
        pattern, (ROOT / "README.md").read_text().partition("## The published record")[2], re.M
    )
    assert len(table) == sum(len(results.settings(e)) for e in results.experiments())
    for task, model, setting, stated_recipe, seeds, numbers in table:
        experiment, metric, stop = {
            "Dyck": ("dyck", "closing_accuracy", ""),
            "SCAN": ("scan", "exact_match", "oracle"),
            "Multi30k": ("translation", "bleu", "oracle"),
        }[task]
        expected = []
        for condition in ("eos", "no_eos"):
            cell = results.cell(Key(experiment, model.lower(), setting, condition, stop, "ood", metric))
            assert (cell.recipe, len(cell.values)) == (stated_recipe, int(seeds))
            paper = "" if task == "Multi30k" else f" ({cell.paper:.2f})"
            expected.append(f"{median(cell.values.values()):.2f}{paper}")
        assert numbers == " | ".join(expected)
