"""Draws every figure that the records can support, as PNG, PDF and SVG, with its data as CSV."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from eoslab.analysis.csv_files import write_csv
from eoslab.analysis.records import Record, read_records
from eoslab.core import papers
from eoslab.core.files import atomic, write_json
from eoslab.core.specs.evaluation import VALID
from eoslab.report.figures import curves, fonts, heat_maps, overlay, positions, reach, stopping, variants
from eoslab.report.figures.canvas import Canvas
from eoslab.report.figures.selection import lead_domain

FIGURES = [
    overlay.models_against_length,
    reach.reach_curves,
    curves.against_length,
    heat_maps.against_two_labels,
    variants.against_swept,
    variants.against_model,
    variants.against_setting,
    curves.training_curves,
    curves.score_curves,
    positions.against_positions,
    stopping.without_oracle,
    stopping.against_beam,
]
_NEED_LONG_TESTS = (
    overlay.models_against_length,
    curves.against_length,
    variants.against_model,
    variants.against_setting,
)


def _figures(records: list[Record]) -> list[Callable[[list[Record]], Iterator[Canvas]]]:
    """What to draw for one experiment. With reach as its only test, some would show no long example."""
    has_only_reach = all("reach" in one["details"] and lead_domain(one) in (VALID, "id") for one in records)
    general = [draw for draw in FIGURES if not (has_only_reach and draw in _NEED_LONG_TESTS)]
    return [*(paper.figures for paper in papers.modules("figures")), *general]


def draw_all(output: Path, records: Path) -> None:
    """Draw every figure. `output` is a folder; its `index.json` lists the figures with their captions."""
    everything = read_records(records)
    index = []
    worded = [
        [
            record["label"],
            record["details"].get("examples"),
            record["details"].get("projection", {}).get("id", {}).get("label"),
        ]
        for record in everything
    ]
    fonts.cover(json.dumps(worded, ensure_ascii=False))
    for experiment in dict.fromkeys(record["label"]["experiment"] for record in everything):
        own = [record for record in everything if record["label"]["experiment"] == experiment]
        for draw in _figures(own):
            for canvas in draw(own):
                with atomic(output / f"{canvas.name}.png") as path:
                    canvas.picture().save(path, "png")
                with atomic(output / f"{canvas.name}.pdf") as path:
                    canvas.figure.savefig(path, format="pdf", dpi=200, metadata={"CreationDate": None})
                with atomic(output / f"{canvas.name}.svg") as path:
                    canvas.figure.savefig(
                        path, format="svg", dpi=150, metadata={"Date": None, "Creator": None}
                    )
                columns = list(dict.fromkeys(column for row in canvas.rows for column in row))
                write_csv(output / f"{canvas.name}.csv", columns, canvas.rows)
                index.append(
                    {"experiment": experiment}
                    | {k: getattr(canvas, k) for k in ("name", "title", "caption", "lead")}
                )
    write_json(output / "index.json", index)
