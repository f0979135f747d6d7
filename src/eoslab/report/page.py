"""The report: one HTML file that needs nothing else."""

import base64
from collections import Counter, defaultdict
from pathlib import Path

import jinja2
import yaml

from eoslab.aggregate import verdicts
from eoslab.aggregate.contents import Contents
from eoslab.aggregate.records import Record, read_records
from eoslab.aggregate.results import Results
from eoslab.files import read_json, write_text
from eoslab.report import cells, names, tables


def _provenance(records: list[Record]) -> dict[str, str]:
    facts: dict[str, set[str]] = defaultdict(set)
    for record in records:
        run, label = record["run"], record["label"]
        facts["Commit"].add(run["commit"] or "unknown")
        facts["Hardware"].add(run["hardware"])
        facts["Versions"] |= {f"{name} {version}" for name, version in run["versions"].items()}
        if signature := record["details"].get("signature"):
            facts["sacreBLEU signature"].add(signature)
        if checksums := run["spec"]["data"].get("corpus", {}).get("checksums"):
            origin = f"{label['origin']}; " if label["origin"] else ""
            facts["Corpora"].add(f"{label['data']} ({origin}SHA-256 {', '.join(checksums)})")
    hours = sum(record["run"]["core_seconds"] for record in records) / 3600
    resumed = sum(bool(record["run"]["resumed_at"]) for record in records)
    cost = f"{hours:.2f} core-hours of training over {len(records)} runs, {resumed} of them resumed"
    return {name: ", ".join(sorted(values)) for name, values in facts.items()} | {"Cost": cost}


def write_report(output: Path, metrics: Path, records: Path, contents: Contents) -> None:
    folder, everything, settings = metrics.parent, read_records(records), contents.config
    results = Results(folder)
    figures = read_json(folder / "figures/index.json")
    for figure in figures:
        figure["png"] = base64.b64encode((folder / f"figures/{figure['name']}.png").read_bytes()).decode()
    findings = verdicts.findings(results, everything)
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    page = environment.from_string(Path(__file__).with_name("page.html").read_text(encoding="utf-8")).render(
        scale=folder.name,
        findings=findings,
        tally=Counter(finding.verdict for finding in findings),
        rule=verdicts.RULE,
        missing=[run for run in results.runs if run["status"] == "missing"],
        absent=[
            name
            for name in ("dyck", "scan", "translation")
            if all(r["experiment"] != name for r in results.runs)
        ],
        main_tables=tables.main_tables(results),
        further_tables={table.name: table for table in tables.further_tables(results)},
        legend=tables.LEGEND,
        checks=verdicts.fertility_checks(results),
        margin=verdicts.FERTILITY_MARGIN,
        figures=figures,
        provenance=_provenance(everything),
        settings=settings and yaml.safe_dump(settings, default_flow_style=None, allow_unicode=True),
        cells=cells,
        names=names,
    )
    write_text(output, page)
