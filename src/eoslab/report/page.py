"""The report: one HTML file that needs nothing else."""

import base64
import gzip
import io
import re
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

import jinja2
import yaml
from PIL import Image

from eoslab.analysis import flags, verdicts
from eoslab.analysis.caveats import digits_for, in_words, warnings_of
from eoslab.analysis.contents import Contents
from eoslab.analysis.records import Record, read_records
from eoslab.analysis.results import Key, Results
from eoslab.core.files import read_json, write_text
from eoslab.core.specs.evaluation import REACH
from eoslab.evaluate.score.errors import first_difference
from eoslab.report import answers, cells, names, samples
from eoslab.report.colours import colour_of
from eoslab.report.further_tables import further_tables
from eoslab.report.glossary import glossary, task_of
from eoslab.report.latex import latex
from eoslab.report.questions import opening, questions
from eoslab.report.table import Section, Table
from eoslab.report.table_files import table_csv
from eoslab.report.tables import main_tables


def _provenance(records: list[Record]) -> dict[str, str]:
    facts: dict[str, set[str]] = defaultdict(set)
    for record in records:
        run = record["run"]
        label = record["label"]
        facts["Commit"].add(run["commit"] or "unknown")
        facts["Hardware"].add(run["hardware"])
        facts["Versions"] |= {f"{name} {version}" for name, version in run["versions"].items()}
        if signature := record["details"].get("signature"):
            facts["sacreBLEU signature"].add(signature)
        corpus = run["spec"]["data"].get("corpus")
        if checksums := corpus and corpus["checksums"]:
            origin = f"{label['origin']}; " if label["origin"] else ""
            facts["Corpora"].add(f"{label['data']} ({origin}SHA-256 {', '.join(checksums)})")
    hours = sum(record["run"]["core_seconds"] for record in records) / 3600
    resumed = sum(bool(record["run"]["resumed_at"]) for record in records)
    cost = f"{hours:.2f} core-hours of training over {len(records)} runs, {resumed} of them resumed"
    return {name: ", ".join(sorted(values)) for name, values in facts.items()} | {"Cost": cost}


def _is_of_reach(key: Key, results: Results) -> bool:
    """A plot of such seeds could not tell a bound from a break."""
    return key.domain == REACH and results.has_reach(key.experiment)


def _explorer(results: Results, first: str | None) -> dict[str, Any]:
    """What the page's script plots: by experiment, model, setting and metric, each system's seeds.

    Thousands of rows share a few hundred labels, so a row holds only the number of its own.
    """
    tree: dict[str, Any] = {}
    labels: dict[tuple[str, ...], int] = {}
    main = {experiment: results.metrics(experiment)[0] for experiment in results.experiments()}
    models = {experiment: results.models(experiment) for experiment in main}
    experiments = sorted(main, key=lambda name: name != first)

    def place(key: Key) -> tuple[Any, ...]:
        own = experiments.index(key.experiment), models[key.experiment].index(key.model)
        return *own, key.metric != main[key.experiment], key.domain != "ood"

    for key in sorted(
        (key for key in results.values if "/" not in key.domain and not _is_of_reach(key, results)), key=place
    ):
        cell = results.cell(key)
        branch = tree
        for name in (names.experiment(key.experiment), names.model(key.model), key.setting):
            branch = branch.setdefault(name, {})
        system = names.system(key.condition, key.stop)
        label = system, names.examples(key.domain), colour_of(key.condition), cells.recipe(cell)
        number = labels.setdefault(label, len(labels))
        seeds = {seed: round(value, 4) for seed, value in cell.values.items()}
        row = number, round(cell.median or 0, 4), seeds, sorted(cell.flagged_seeds)
        branch.setdefault(names.metric(key.metric), []).append(row)
    return {"tree": tree, "labels": list(labels)}


def _sections(tables: list[Table]) -> dict[Section, list[Table]]:
    sections = defaultdict(list)
    for table in tables:
        if table.section:
            sections[table.section].append(table)
    return sections


def _packed(file: bytes) -> str:
    """A file as the page holds it, for its script to unpack."""
    return base64.b64encode(gzip.compress(file, mtime=0)).decode()


def _downloads(table: Table) -> dict[str, str]:
    """A table's LaTeX and CSV, so that the page can be sent alone."""
    return {"tex": _packed(latex(table).encode()), "csv": _packed(table_csv(table).encode())}


def _embedded(figure: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A figure's entry with its files, compressed, so that the page can be sent alone."""
    files = {kind: folder / f"{figure['name']}.{kind}" for kind in ("png", "svg", "csv")}
    with Image.open(files.pop("png")) as picture:
        picture.save(webp := io.BytesIO(), "webp", lossless=True)
    packed = {kind: _packed(path.read_bytes()) for kind, path in files.items()}
    return figure | packed | {"webp": base64.b64encode(webp.getvalue()).decode()}


def _unbroken(page: str) -> str:
    """Keep browsers from ending a line after the sign of -EOS."""
    markup_or_name = r"(<(script|style|title)\b.*?</\2>|<[^>]*>)|-EOS"
    return re.sub(
        markup_or_name, lambda found: found[1] or '<span class="word">-EOS</span>', page, flags=re.DOTALL
    )


def write_report(output: Path, metrics: Path, records: Path, contents: Contents) -> None:
    """The job that writes `report.html`."""
    folder = metrics.parent
    everything = read_records(records)
    settings = contents.config
    results = Results(folder)
    figures = [_embedded(figure, folder / "figures") for figure in read_json(folder / "figures/index.json")]
    here = Path(__file__).parent
    further = further_tables(results, everything)
    findings = verdicts.read_findings(folder)
    first = opening(results, findings)
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}  # and keys in their own order
    template, style, script = (
        (here / name).read_text("utf-8") for name in ("page.html", "page.css", "page.js")
    )
    page = environment.from_string(template).render(
        style=style,
        script=script,
        scale=folder.name,
        opening=first,
        answers=answers,
        glossary=glossary(everything),
        findings=findings,
        questions=questions(results, findings),
        task_of=task_of,
        rule=verdicts.RULE,
        missing=[run for run in results.runs if run["status"] == "missing"],
        flagged=[run for run in results.runs if run["flags"]],
        flag_rules=flags.RULES,
        warnings=warnings_of(results, everything),
        explorer=_explorer(results, first.experiment),
        main_tables=main_tables(results),
        further_tables=[table for table in further if not table.section],
        sections=_sections(further),
        examples=list(samples.samples(everything)),
        example_rule=samples.RULE,
        downloads=_downloads,
        lead=max(
            figures,
            key=lambda figure: (figure["experiment"] == first.experiment, figure["lead"]),
            default=None,
        ),
        figures=figures,
        provenance=_provenance(everything),
        settings=settings and yaml.safe_dump(settings, default_flow_style=None, allow_unicode=True),
        cells=cells,
        mean=fmean,
        in_words=in_words,
        digits_for=digits_for,
        names=names,
        first_difference=first_difference,
    )
    write_text(output, _unbroken(page))
