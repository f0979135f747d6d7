"""Scores against length, and losses against steps."""

from collections.abc import Iterator

from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, NullFormatter

from eoslab.compare.records import Record
from eoslab.compare.systems import MAIN_SYSTEMS
from eoslab.report import names
from eoslab.report.figures.canvas import Canvas
from eoslab.report.figures.panels import mark_training_limit, measured_side, panel_figure, seed_line
from eoslab.report.figures.selection import having, main_metric
from eoslab.score.scores import joined


def against_length(records: list[Record]) -> Iterator[Canvas]:
    def draw(canvas: Canvas, axes: Axes, group: list[Record]) -> None:
        mark_training_limit(axes, group[0])
        for condition, stop in MAIN_SYSTEMS:
            for record in having(group, condition=condition):
                parts = [record["details"]["by_length"].get(f"{stop}/{domain}") for domain in ("id", "ood")]
                seed_line(canvas, axes, record, joined(parts), stop)

    caption = "One line a seed. Look at how soon each system falls once the grey line is passed."
    side = {"source": "input", "target": "output"}[measured_side(records)]
    labels = {"xlabel": f"tokens in the {side}", "ylabel": names.metric(main_metric(records))}
    if shown := [record for record in records if "by_length" in record["details"]]:
        canvas = panel_figure(shown, "length", f"Score by {side} length", caption, draw, **labels)
        canvas.lead = 2
        yield canvas


def training_curves(records: list[Record]) -> Iterator[Canvas]:
    def draw(canvas: Canvas, axes: Axes, group: list[Record]) -> None:
        losses = []
        for record in group:
            curve = record["run"]["curve"]
            losses += (y := [point["valid_loss"] for point in curve])
            seed_line(canvas, axes, record, {"x": [point["step"] for point in curve], "y": y})
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))  # six-digit steps would run together
        if 0 < 30 * min(losses) < max(losses):
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter(NullFormatter())

    caption = "One line a seed. A curve that is still falling at its end is a model that has not converged."
    yield panel_figure(
        records, "training", "Training curves", caption, draw, xlabel="step", ylabel="validation loss"
    )
