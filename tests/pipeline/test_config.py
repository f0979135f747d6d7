import json
import re
import sys

import jsonschema
import pytest
import yaml
from support import ROOT, eoslab, execute, snakemake

from eoslab.config.arguments import settings_from
from eoslab.config.expansion import expand
from eoslab.config.load import load
from eoslab.core.errors import EoslabError
from eoslab.store.study import Study


def runs(text):
    return expand(load(yaml.safe_load(text) or {}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "seed: [1]",
            r"seed = \[1\] is not a setting: did you mean seeds\? Valid here: comparisons, datasets",
        ),
        ("scan: {cutofs: [22]}", r"scan\.cutofs = \[22\] is not a setting: did you mean cutoffs\?"),
        ("scale: huge", "scale = 'huge': it should be one of smoke, quick, paper"),
        ("seeds: []", r"seeds = \[\]: it should list at least one value"),
        ("seeds: [true]", "seeds = True: it should be a number"),
        ("dyck: {depths: [0]}", r"dyck\.depths = 0: it should be greater than 0"),
        ("dyck: 4", "dyck = 4: it should be a mapping"),
        ("dyck: {train_lengths: [9, 9]}", "holds an even length"),
        ("dyck: {model: {rate: -1}}", r"dyck\.model\.rate = -1: it should be greater than 0"),
        (
            "scan: {cutoffs: [48]}",
            r"scan\.cutoffs has 48, which leaves no test data: it should be from 1 to 47",
        ),
        ("translation: {cutoffs: [2]}", "has 2, which leaves no training data"),
        ("translation: {corpus: absent.tsv}", r"translation\.corpus = 'absent\.tsv': no such file"),
        ("translation: {corpus: empty.tsv}", r"translation\.corpus = 'empty\.tsv': the file is empty"),
        ("experiments: [dyk]", "did you mean dyck"),
        ("scan: {models: [gru]}", r"scan\.models has 'gru'.*Valid here: lstm, transformer"),
        ("scan: {model_options: {lstm: {hiden: 3}}}", r"scan\.model_options\.lstm\.hiden = 3 .* hidden\?"),
        ("scan: {model_options: {lsmt: {hidden: 3}}}", "did you mean lstm"),
        ("scan: {model_options: {transformer: {heads: 5}}}", "must be a multiple of twice the heads"),
        ("scan: {stops: [orcale]}", r"scan\.stops = 'orcale': there is no such stop: did you mean oracle"),
        ("dyck: {conditions: [none]}", "no such condition: .*Valid here: eos, no_eos, random_cutoff"),
        ("scan: {metrics: [blue]}", "no such metric: did you mean bleu"),
        ("scan: {model_options: {lstm: {kind: rnm}}}", r"lstm\.kind = 'rnm': did you mean rnn"),
        ("datasets: {mine: {task: scam, cutoffs: 3}}", "no such task: did you mean scan"),
        ("datasets: {mine: {cutoffs: 3}}", "give either the `path` of a corpus or a `task`"),
        ("plugins: [absent.py]", r"plugins has 'absent\.py': no such file"),
        ("plugins: [absent]", "plugins has 'absent': ModuleNotFoundError"),
        ("scan: {stops: [eos]}", "a -EOS model needs another"),
        ("scan: {stops: [corrected_eos], conditions: [eos]}", "a model with no eos_weight needs another"),
        ("datasets: {mine: {path: x}}", r"datasets\.mine: give `cutoffs`"),
        ("datasets: {mine: {path: x, cutoff: 3}}", r"datasets\.mine\.cutoff = 3 .* cutoffs\?"),
        ("datasets: {scan: {path: x, cutoffs: 3}}", "choose one other than"),
        ("datasets: {mine: {task: copy, valid: x, cutoffs: 3}}", "`valid` needs `path`"),
        ("scan: {sweep: {heads: [1, 2]}}", "sweep has 'heads', which lstm lacks"),
        ("scan: {model_options: {lstm: {hidden: 1000000000}}}", "less than or equal to 65536"),
        ("scan: {model_options: {lstm: {hidden: 65536}}}", "weights. The limit is"),
        ("dyck: {train_size: 1000000000}", "brackets. The limit is"),
        (f"{{scale: paper, seeds: {list(range(2000))}}}", "runs. The limit is 100,000"),
    ],
)
def test_bad_settings_are_named_with_what_is_valid(tmp_path, monkeypatch, text, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.tsv").write_text("\n")
    with pytest.raises(EoslabError, match=message):
        runs(text)


def test_snakemake_stops_on_a_bad_config_before_any_job_and_without_a_traceback(tmp_path):
    done = snakemake(tmp_path, "--cores", "1", "--config", "dyck={depths: [0]}", check=False)
    assert done.returncode == 1
    assert "dyck.depths = '0': it should be greater than 0" in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "results").exists()


def test_values_that_arrive_as_strings_mean_the_same():
    typed = runs(
        "{seeds: [2, 1], scan: {cutoffs: 26, model_options: {lstm: {rate: 0.001, attention: false}}}}"
    )
    text = (
        "{seeds: ['1', '2'], scan: {cutoffs: ['26'], model_options: {lstm: {rate: 1e-3, "
        "attention: 'false'}}}}"
    )
    assert [run.spec.text() for run in runs(text)] == [run.spec.text() for run in typed]
    assert load({"translation": {"test_size": "null"}}).translation.test_size is None


@pytest.mark.parametrize(
    ("study", "changes", "cutoffs", "seeds"),
    [
        ("scan:", [], {22, 26}, {1}),
        ("seeds: 2", ["scan=null"], {22, 26}, {2}),
        ("scan:", ["scan={models: lstm}", "seeds=[010]"], {25}, {10}),
    ],
)
def test_commands_see_the_runs_that_snakemake_makes(tmp_path, monkeypatch, study, changes, cutoffs, seeds):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config.yaml").write_text("{experiments: scan, scan: {cutoffs: 25}}")
    (tmp_path / "study.yaml").write_text(study)
    words = ["--configfile", "study.yaml", "--config", *changes]
    seen = Study.of(settings_from(words)).runs
    made = re.findall(r"(results/runs/scan/[^/]+)/weights", snakemake(tmp_path, "-n", *words).stdout)
    assert {one.stem for one in seen} == set(made)
    assert {one.run.setting for one in seen} == cutoffs
    assert {one.run.spec.seed for one in seen} == seeds


def test_seeds_come_from_the_experiment_then_the_top_level_then_the_scale():
    def seeds(text):
        return [
            sorted({run.spec.seed for run in runs(text) if run.experiment == name})
            for name in ("dyck", "scan")
        ]

    assert seeds("") == [[1, 2, 3, 4, 5], [1]]
    assert seeds("seeds: [7]") == [[7], [7]]
    assert seeds("{seeds: [7], dyck: {seeds: [0]}}") == [[0], [7]]


def test_the_paper_scale_is_the_papers():
    paper = runs("scale: paper")
    assert len(paper) == 5 * (3 * 3 + 11 * 2 * 2 + 3 * 2 * 2)
    assert {run.label()["recipe"] for run in paper} == {"paper"}
    dyck = {
        (
            *r.spec.data.train_lengths,
            *r.spec.data.test_lengths,
            r.spec.data.train_size,
            r.spec.model.hidden,
            r.spec.model.batch_size,
        )
        for r in paper
        if r.experiment == "dyck"
    }
    assert dyck == {
        (88, 116, 950, 1050, 10**4, 20, 16),
        (184, 228, 1840, 2280, 10**5, 30, 32),
        (328, 396, 3280, 3960, 10**6, 40, 64),
    }
    widths = {
        r.setting: r.spec.model.hidden for r in paper if (r.experiment, r.model) == ("translation", "lstm")
    }
    assert widths == {10: 500, 15: 500, 25: 1000}


@pytest.mark.parametrize(
    ("text", "recipe"),
    [
        ("{experiments: dyck, dyck: {model: {engine: torch, min_rate: 0}}}", "paper"),
        ("{experiments: dyck, dyck: {test_size: 100, remedies: false}}", "reduced"),
        ("{experiments: dyck, scale: paper, dyck: {model: {hidden: 7}}}", "custom"),
        ("{experiments: scan}", "reduced"),
        ("{experiments: scan, scan: {models: scan_lstm, stops: probe}}", "paper"),
        (
            "{experiments: scan, scale: paper, scan: {models: lstm, model_options: {lstm: {steps: 5}}}}",
            "custom",
        ),
        ("{experiments: translation, scale: paper, translation: {corpus: synthetic}}", "reduced"),
    ],
)
def test_the_recipe_follows_the_spec_and_not_the_scale(text, recipe):
    assert {run.label()["recipe"] for run in runs(text)} == {recipe}


@pytest.mark.parametrize("path", sorted(ROOT.glob("studies/*.yaml")), ids=lambda path: path.name)
def test_the_shipped_studies_are_valid(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("eoslab.models.pretrained.hub.is_encoder_decoder", lambda hub: False)  # no download
    (tmp_path / "data").mkdir()
    for name in re.findall(r"data/\S+\.gz", path.read_text()):
        (tmp_path / name).write_text("a\tb\n")
    assert Study.of(settings_from(["--configfile", str(path)])).runs


def test_the_reference_and_the_schema_are_current_and_explain_every_setting(tmp_path):
    """If this fails, run `make docs`."""
    page = (ROOT / "docs/reference.md").read_text()
    code = "from eoslab.config.reference import page; print(page(), end='')"
    assert execute(tmp_path, sys.executable, "-c", code).stdout == page
    assert not re.findall(r"^\| (`\w+`).*\|  \|$", page, re.M)
    assert eoslab(tmp_path, "schema").stdout == (ROOT / "workflow/config.schema.json").read_text()


def test_the_schema_takes_the_shipped_configs_and_refuses_a_slip():
    schema = json.loads((ROOT / "workflow/config.schema.json").read_text())
    for path in [ROOT / "config.yaml", *ROOT.glob("studies/*.yaml")]:
        jsonschema.validate(yaml.safe_load(path.read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"scan": {"cutofs": [22]}}, schema)


def test_only_a_model_that_learns_a_weighted_eos_has_it_corrected():
    swept = runs(
        "{experiments: scan, scan: {models: lstm, stops: [corrected_eos, oracle],"
        " sweep: {eos_weight: [0, 0.1, 1, 2]}}}"
    )
    corrected = [run.spec for run in swept if "corrected_eos" in run.evaluation.stops]
    assert {(spec.condition, spec.model.eos_weight) for spec in corrected} == {("eos", 0.1), ("eos", 2)}


def test_a_sweep_makes_a_model_for_each_combination():
    swept = runs(
        "{experiments: scan, scan: {cutoffs: 22, models: lstm, sweep: {hidden: [8, '16'], dropout: 0.5}}}"
    )
    assert [(run.model, run.label()["sweep"], run.spec.model.hidden) for run in swept[::2]] == [
        (f"lstm dropout=0.5 hidden={width}", {"dropout": 0.5, "hidden": width}, width) for width in (16, 8)
    ]


def test_a_changed_dyck_model_can_have_its_own_name():
    labels = [
        run.label()
        for run in runs("{experiments: dyck, dyck: {model_name: lstm_clipped, model: {clip: 0.25}}}")
    ]
    assert {(label["model"], label["recipe"]) for label in labels} == {("lstm_clipped", "custom")}


def test_the_relative_universal_preset_is_csordas_recipe():
    model = runs("{experiments: scan, scan: {models: relative_universal}}")[0].spec.model
    assert (model.layers, model.hidden, model.heads, model.feed_forward, model.universal) == (
        3,
        128,
        8,
        256,
        True,
    )
    assert (model.rate, model.schedule, model.batch_size, model.clip, model.steps) == (
        0.001,
        "constant",
        256,
        5,
        50_000,
    )


BOMB = "a0: &a0 [1]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seeds: " + "[" * 5000 + "]" * 5000, "nested over 20 deep"),
        ("scan: &a {model_options: *a}", "nested over 20 deep"),
        (BOMB, "over 100,000 values"),
        (f"seeds: {list(range(10**6))}", "the limit for a config"),
    ],
    ids=["deep", "endless", "aliases", "long"],
)
def test_an_overwhelming_config_file_is_refused_under_a_cap_on_memory(tmp_path, text, message):
    (tmp_path / "config.yaml").write_text(text)
    capped = 'ulimit -v 2000000; ulimit -t 30; OPENBLAS_NUM_THREADS=1 exec snakemake -n -s "$0"'
    told = execute(tmp_path, "bash", "-c", capped, ROOT / "Snakefile", check=False)
    assert message in told.stderr + told.stdout
    assert "Traceback" not in told.stderr


def remedies(text):
    return {(run.model, run.setting, run.spec.condition) for run in runs(text) if "_lstm" in run.model}


@pytest.mark.parametrize("text", ["", "dyck: {depths: [4, 6], train_size: 100}"])
def test_the_default_study_tries_the_clamp_and_the_cure_on_eos_alone(text):
    assert remedies(text) == {("clamped_lstm", 4, "eos"), ("light_eos_lstm", 4, "eos")}


@pytest.mark.parametrize(
    "section",
    [
        "remedies: false",
        "depths: [6]",
        "conditions: [no_eos]",
        "model: {hidden: 4}",
        "model_name: mine",
        "models: [lstm]",
        "sweep: {hidden: [4, 8]}",
    ],
)
def test_a_changed_dyck_study_gets_no_remedies(section):
    assert not remedies(f"dyck: {{{section}}}")
