"""Draws every figure that the records can support, as PNG and PDF, with its data as CSV."""

import json
from pathlib import Path

from eoslab.aggregate.csv_files import write_csv
from eoslab.aggregate.records import read_records
from eoslab.files import atomic, write_json
from eoslab.report.figures import curves, examples, fonts, positions, states, variants

_COMMON = [
    variants.against_swept,
    variants.against_model,
    variants.against_setting,
    curves.eos_probability,
    curves.training_curves,
]
FIGURES = {
    "dyck": [states.dyck_states, curves.against_distance, *_COMMON],
    "seq2seq": [
        examples.decoded_examples,
        states.decoder_states,
        curves.against_length,
        *_COMMON,
        positions.against_positions,
        curves.without_oracle,
        curves.against_beam,
    ],
}


def draw_all(output: Path, records: Path) -> None:
    """`output` is a folder; its `index.json` lists the figures with their captions."""
    everything, index = read_records(records), []
    worded = [
        [
            one["label"],
            one["details"].get("examples"),
            one["details"].get("projection", {}).get("id", {}).get("label"),
        ]
        for one in everything
    ]
    fonts.cover(json.dumps(worded, ensure_ascii=False))
    for experiment in dict.fromkeys(record["label"]["experiment"] for record in everything):
        own = [record for record in everything if record["label"]["experiment"] == experiment]
        for draw in FIGURES["dyck" if experiment == "dyck" else "seq2seq"]:
            for canvas in draw(own):
                with atomic(output / f"{canvas.name}.png") as path:
                    canvas.picture().save(path, "png")
                with atomic(output / f"{canvas.name}.pdf") as path:
                    canvas.figure.savefig(path, format="pdf", dpi=200, metadata={"CreationDate": None})
                columns = list(dict.fromkeys(column for row in canvas.rows for column in row))
                write_csv(output / f"{canvas.name}.csv", columns, canvas.rows)
                index.append(
                    {"experiment": experiment} | {k: getattr(canvas, k) for k in ("name", "title", "caption")}
                )
    write_json(output / "index.json", index)
