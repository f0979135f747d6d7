"""Figures beyond the paper: scores against length, distance, beam and stop rule."""

from collections.abc import Callable, Iterator
from statistics import median
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter

from eoslab.aggregate.records import Record
from eoslab.report import names
from eoslab.report.colours import GREY, colour_of
from eoslab.report.figures.canvas import Canvas
from eoslab.report.figures.selection import conditions_of, distinct, having, main_metric, values
from eoslab.report.names import PAPER_SYSTEMS, system
from eoslab.score.scores import Curve, joined
from eoslab.slugs import slug

Panel = Callable[[Canvas, Axes, list[Record]], None]


def _panels(records: list[Record], name: str, title: str, caption: str, draw: Panel, **labels: Any) -> Canvas:
    """A panel for each model at its lowest setting or, for Dyck, for each depth."""
    experiment, groups = records[0]["label"]["experiment"], {}
    for model in distinct(records, "model"):
        own = having(records, model=model)
        for setting in distinct(own, "setting")[: None if experiment == "dyck" else 1]:
            heading = f"{names.model(model)}, {names.setting(experiment, setting)}"
            groups[heading] = having(own, setting=setting)
    shown = [record for group in groups.values() for record in group]
    title = f"{names.experiment(experiment)}: {title[0].lower()}{title[1:]}"
    canvas, panels = Canvas.wrapped(f"{slug(experiment)}-{name}", title, caption, shown, len(groups))
    for axes, (heading, group) in zip(panels, groups.items(), strict=True):
        axes.set(title=heading, **labels)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        draw(canvas, axes, group)
    canvas.legend()
    return canvas


def _each_seed(canvas: Canvas, axes: Axes, record: Record, curve: Curve, stop: str = "") -> None:
    condition, seed = record["label"]["condition"], record["label"]["seed"]
    style = {
        "color": colour_of(condition),
        "linewidth": 1,
        "alpha": 0.8,
        "linestyle": ":" if stop == "eos" else "-",
        "marker": "." if len(curve["x"]) < 4 else "",
    }
    name = system(condition, stop)
    canvas.line(axes, f"{name}, seed {seed}", curve["x"], curve["y"], label=name, **style)


def _side(records: list[Record]) -> str:
    return records[0]["run"]["spec"]["data"].get("length_of", "target")


def _mark_training_limit(axes: Axes, record: Record) -> None:
    longest = record["details"].get("training_lengths", [record["label"]["setting"]])[-1]
    axes.axvline(longest, color=GREY, label="longest in training", zorder=0)


def against_distance(records: list[Record]) -> Iterator[Canvas]:
    def draw(canvas: Canvas, axes: Axes, group: list[Record]) -> None:
        for record in group:
            _each_seed(canvas, axes, record, record["details"]["by_distance"]["ood"])

    caption = (
        "On long strings, one line a seed. Far brackets are rare, yet each distance "
        "weighs the same in the score."
    )
    title, labels = (
        "Closing accuracy by distance",
        {"xlabel": "distance to the open bracket", "ylim": (-0.03, 1.03)},
    )
    yield _panels(records, "distance", title, caption, draw, ylabel="closing accuracy", **labels)


def against_length(records: list[Record]) -> Iterator[Canvas]:
    def draw(canvas: Canvas, axes: Axes, group: list[Record]) -> None:
        _mark_training_limit(axes, group[0])
        for condition, stop in PAPER_SYSTEMS:
            for record in having(group, condition=condition):
                parts = [record["details"]["by_length"].get(f"{stop}/{domain}") for domain in ("id", "ood")]
                _each_seed(canvas, axes, record, joined(parts), stop)

    caption = "One line a seed. Look at how soon each system falls once the grey line is passed."
    side = {"source": "input", "target": "output"}[_side(records)]
    labels = {"xlabel": f"tokens in the {side}", "ylabel": names.metric(main_metric(records))}
    yield _panels(records, "length", f"Score by {side} length", caption, draw, **labels)


def eos_probability(records: list[Record]) -> Iterator[Canvas]:
    def draw(canvas: Canvas, axes: Axes, group: list[Record]) -> None:
        if _side(group) == "target":
            _mark_training_limit(axes, group[0])
        for record in group:
            _each_seed(canvas, axes, record, record["details"]["eos_probability"])

    where = (
        "where the stack is empty"
        if records[0]["label"]["experiment"] == "dyck"
        else "before the reference ends"
    )
    caption = f"On long examples, {where}. A rise near the grey line is a model that goes by position."
    if shown := [record for record in records if "eos_probability" in record["details"]]:
        labels = {"xlabel": "position", "ylabel": "mean probability of EOS"}
        yield _panels(shown, "eos-probability", "The probability of EOS", caption, draw, **labels)


def training_curves(records: list[Record]) -> Iterator[Canvas]:
    def draw(canvas: Canvas, axes: Axes, group: list[Record]) -> None:
        losses = []
        for record in group:
            curve = record["run"]["curve"]
            losses += (y := [point["valid_loss"] for point in curve])
            _each_seed(canvas, axes, record, {"x": [point["step"] for point in curve], "y": y})
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))  # six-digit steps would run together
        if 0 < 30 * min(losses) < max(losses):
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter(NullFormatter())

    caption = "One line a seed. A curve that is still falling at its end is a model that has not converged."
    yield _panels(
        records, "training", "Training curves", caption, draw, xlabel="step", ylabel="validation loss"
    )


def without_oracle(records: list[Record]) -> Iterator[Canvas]:
    experiment, metric = records[0]["label"]["experiment"], main_metric(records)
    stops = names.greedy_stops({row["stop"] for record in records for row in record["metrics"]})
    systems = [
        (c, s)
        for c in conditions_of(records)
        for s in stops
        if values(having(records, condition=c), metric, s)
    ]
    if all(stop in ("eos", "oracle") for _, stop in systems):
        return
    caption = (
        "Each mark is one seed at one cutoff, on long examples; hollow ones use the oracle. "
        "A usable stop rule puts filled marks as far right as the hollow ones."
    )
    models, title = distinct(records, "model"), f"{names.experiment(experiment)}: without an oracle"
    shape, height = (len(models), 2), 0.9 + 0.22 * len(systems)
    canvas = Canvas(
        f"{slug(experiment)}-without-oracle",
        title,
        caption,
        records,
        shape,
        height,
        sharey=True,
        sharex="col",
    )
    settings = distinct(records, "setting")
    for row, model in zip(canvas.axes, models, strict=True):
        for axes, (name, measure) in zip(
            row, {metric: names.metric(metric), "exact_length": "exact length"}.items(), strict=True
        ):
            axes.set(title=f"{names.model(model)}: {measure}", ylim=(len(systems) - 0.5, -0.5))
            axes.set_yticks(range(len(systems)), [system(*pair) for pair in systems])
            axes.grid(axis="y", color="#EEEEEE")
            for number, setting in enumerate(settings):
                marker, shift = "os^Dv<>pP*h"[number % 11], 0.6 * ((number + 0.5) / len(settings) - 0.5)
                axes.plot([], [], marker, color="grey", label=f"cutoff {setting}")
                for y, (condition, stop) in enumerate(systems):
                    found = values(
                        having(records, model=model, setting=setting, condition=condition), name, stop
                    )
                    fill: Any = "none" if stop == "oracle" else "full"
                    axes.plot(
                        found, [y + shift] * len(found), marker, color=colour_of(condition), fillstyle=fill
                    )
                    canvas.keep(axes, system(condition, stop), x=found, cutoff=[setting] * len(found))
    canvas.legend(6)
    yield canvas


def against_beam(records: list[Record]) -> Iterator[Canvas]:
    stops = {row["stop"] for record in records for row in record["metrics"]}
    beams = sorted({1} | {int(stop.partition("_beam")[2]) for stop in stops if "_beam" in stop})
    if len(beams) == 1:
        return
    experiment, metric, models = (
        records[0]["label"]["experiment"],
        main_metric(records),
        distinct(records, "model"),
    )
    caption = (
        "Medians on long examples. Only +EOS chooses its own length: see whether a wider beam shortens it."
    )
    if metric == "bleu":
        caption += " The oracle searches at the gold length; its greedy score, from a window, is left out."
    title = f"{names.experiment(experiment)}: beam width"
    canvas = Canvas(f"{slug(experiment)}-beams", title, caption, records, (len(models), 2))
    for row, model in zip(canvas.axes, models, strict=True):
        setting = distinct(having(records, model=model), "setting")[0]
        for axes, (name, measure) in zip(
            row, {metric: names.metric(metric), "output_length": "output length"}.items(), strict=True
        ):
            axes.set(
                title=f"{names.model(model)}, cutoff {setting}: {measure}", xlabel="beam width", xticks=beams
            )
            for condition, stop in (*PAPER_SYSTEMS, ("no_eos", "fertility")):
                group = having(records, model=model, setting=setting, condition=condition)
                found = {
                    beam: values(group, name, stop if beam == 1 else f"{stop}_beam{beam}") for beam in beams
                }
                if (metric, stop) == ("bleu", "oracle"):
                    found[1] = []  # it chooses among prefixes, which a beam's oracle cannot
                if x := [beam for beam in beams if found[beam]]:
                    style = {"eos": ":", "oracle": "-", "fertility": "--"}[stop]
                    y = [median(found[beam]) for beam in x]
                    canvas.line(
                        axes,
                        system(condition, stop),
                        x,
                        y,
                        color=colour_of(condition),
                        linestyle=style,
                        marker="o",
                    )
    canvas.legend()
    yield canvas
