"""Runs one model on a suite, and prints its place among the published models."""

import io
from contextlib import redirect_stdout
from pathlib import Path
from textwrap import fill
from typing import Any

import yaml

from eoslab.analysis.results import Results
from eoslab.cli.plan import print_plan
from eoslab.config.load import plugins_of
from eoslab.config.reading import read_settings
from eoslab.core import plugins
from eoslab.core.errors import EoslabError
from eoslab.core.files import write_text
from eoslab.core.slugs import slug
from eoslab.core.specs.evaluation import REACH
from eoslab.report import cells
from eoslab.report.summary import WIDTH
from eoslab.runner.from_python import run_study
from eoslab.store.study import Study
from eoslab.suites import ranking
from eoslab.suites.definition import Suite

_REACH = (
    "Each number is the median reach, as a multiple of the longest training length. "
    "≥ marks a model that had not broken when testing ended."
)
_SCORE = "Each number is the median score on the test, with the best seed's in brackets."


def config_for(
    suite: Suite, model: str, changes: dict[str, Any], files: list[Path], tasks: list[str], seeds: int
) -> dict[str, Any]:
    """The config that tests `model`, with these `changes` to its settings and these plug-in `files`."""
    own = read_settings(Path("config.yaml")) if Path("config.yaml").exists() else {}
    loaded = list(dict.fromkeys([*plugins_of(own), *map(str, files)]))
    plugins.load(loaded)
    options = suite.options_for(model, own)
    options = options | {model: options[model] | changes}
    able = suite.tasks_for(model, options)
    if not able:
        raise EoslabError(f"{model} can only generate its outputs, and no task of {suite.name} is read so.")
    if not tasks and (left_out := [task for task in suite.tasks if task not in able]):
        _say(f"{model} can only generate its outputs, so these tasks are left out: {', '.join(left_out)}.")
    kept = {"plugins": loaded, "device": own.get("device", "auto")}
    return kept | suite.study_of(model, options, tasks or able, seeds)


def _say(text: str) -> None:
    print(fill(text, WIDTH), end="\n\n", flush=True)


def run_suite(suite: Suite, model: str, config: dict[str, Any], cores: int | None, dry_run: bool) -> None:
    """Print the cost, run the study, and print the ranking."""
    study = Study.of(config)
    print_plan(study)
    print()
    differences = ranking.budget_differences(study.runs[0].spec.model, suite)
    if study.runs[0].spec.init_from:
        differences.append("it starts from trained weights")
    budget = (
        f"Its budget differs from the published models': {'; '.join(differences)}." if differences else ""
    )
    if dry_run:
        _say(budget)
        return
    saved = Path("results/suites", f"{suite.name}-{slug(model)}.yaml")
    write_text(saved, yaml.safe_dump(config, sort_keys=False))
    with redirect_stdout(io.StringIO()):  # the study's own summary knows nothing of the other models
        folder = run_study(config, cores)
    own = ranking.scores_in(Results(folder), suite, [model])[model]
    scores = ranking.read_scores(suite) | {f"{model} (yours)": own}
    table, ranked_on = ranking.standings(scores, [task for task in suite.tasks if task in own])
    print(table.to_string(line_width=WIDTH), end="\n\n")
    _say(" ".join([*_legend(scores, list(own), ranked_on), budget]))
    print(f"The study's config: {saved}\nIts report: {folder}/report.html")


def _legend(scores: ranking.Scores, tasks: list[str], ranked_on: list[str]) -> list[str]:
    shown = [cell for own in scores.values() for task, cell in own.items() if task in tasks]
    lines = {
        _REACH if shown[0].key.metric == REACH else _SCORE: True,
        cells.FLAG_LEGEND: any(cell.flagged for cell in shown),
        cells.TRAINED_LEGEND: any(cell.trained_lengths for cell in shown),
        f"Only {', '.join(ranked_on)} count for the ranks, since a published model lacks each other task.": (
            0 < len(ranked_on) < len(tasks)
        ),
        "There are no ranks, since a published model lacks each of these tasks.": not ranked_on,
        "The recipes are reduced and the data is synthetic.": True,
        "A place that rests on one seed may be luck. --seeds runs more.": any(
            len(c.values) == 1 for c in shown
        ),
    }
    return [line for line, applies in lines.items() if applies]
