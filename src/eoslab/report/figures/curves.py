"""Figures beyond the paper: scores against cutoff, length, distance, beam and stop rule."""

from collections.abc import Callable, Iterator
from statistics import median
from typing import Any, cast

from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter

from eoslab import registry
from eoslab.aggregate.records import Record, value
from eoslab.report import names
from eoslab.report.figures.canvas import GREY, Canvas, colour_of
from eoslab.report.names import PAPER_SYSTEMS, system
from eoslab.score.scores import Curve, joined
from eoslab.slugs import slug

Panel = Callable[[Canvas, Axes, list[Record]], None]


def _metric(records: list[Record]) -> str:
    return records[0]["label"]["metrics"][0]


def _having(records: list[Record], **wanted: Any) -> list[Record]:
    return [record for record in records if wanted.items() <= record["label"].items()]


def _values(records: list[Record], metric: str, stop: str) -> list[float]:
    return [found for record in records if (found := value(record, metric, stop=stop)) is not None]


def _distinct(records: list[Record], key: str) -> list[Any]:
    return sorted({cast(Any, record["label"])[key] for record in records})


def _conditions(records: list[Record]) -> list[str]:
    return registry.conditions.ordered(_distinct(records, "condition"))


def _panels(records: list[Record], name: str, title: str, caption: str, draw: Panel, **labels: Any) -> Canvas:
    """A panel for each model at its lowest setting or, for Dyck, for each depth."""
    experiment, groups = records[0]["label"]["experiment"], {}
    for model in _distinct(records, "model"):
        own = _having(records, model=model)
        for setting in _distinct(own, "setting")[: None if experiment == "dyck" else 1]:
            heading = f"m={setting}" if experiment == "dyck" else f"{model}, cutoff {setting}"
            groups[heading] = _having(own, setting=setting)
    shown = [record for group in groups.values() for record in group]
    canvas = Canvas(f"{slug(experiment)}-{name}", f"{title}: {experiment}", caption, shown, (1, len(groups)))
    for axes, (heading, group) in zip(canvas.axes[0], groups.items(), strict=True):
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
    }
    name = system(condition, stop)
    canvas.line(axes, f"{name}, seed {seed}", curve["x"], curve["y"], label=name, **style)


def _mark_training_limit(axes: Axes, record: Record) -> None:
    longest = record["details"].get("training_lengths", [record["label"]["setting"]])[-1]
    axes.axvline(longest, color=GREY, label="longest in training", zorder=0)


def against_setting(records: list[Record]) -> Iterator[Canvas]:
    experiment, metric, models = (
        records[0]["label"]["experiment"],
        _metric(records),
        _distinct(records, "model"),
    )
    systems = [(name, "") for name in _conditions(records)] if experiment == "dyck" else PAPER_SYSTEMS
    setting_name = "depth m" if experiment == "dyck" else "cutoff"
    title = f"Long examples against {setting_name}: {experiment}"
    caption = "Each dot is a seed, and lines join the medians. Look at whether the colours overlap."
    canvas = Canvas(f"{slug(experiment)}-seeds", title, caption, records, (1, len(models)), sharey=True)
    for axes, model in zip(canvas.axes[0], models, strict=True):
        settings = _distinct(_having(records, model=model), "setting")
        axes.set(
            title=model, xlabel=setting_name, ylabel=names.metric(metric), xlim=(-0.5, len(settings) - 0.5)
        )
        axes.set_xticks(range(len(settings)), settings)
        for number, (condition, stop) in enumerate(systems):
            groups = [
                _values(_having(records, model=model, condition=condition, setting=s), metric, stop)
                for s in settings
            ]
            places = {
                place + 0.1 * (number - 1): (settings[place], group)
                for place, group in enumerate(groups)
                if group
            }
            colour, name = colour_of(condition), system(condition, stop)
            for x, (setting, group) in places.items():
                axes.plot([x] * len(group), group, "x" if stop == "eos" else "o", color=colour, label=name)
                canvas.keep(axes, name, x=[setting] * len(group), y=group)
            medians = [median(group) for _, group in places.values()]
            axes.plot(list(places), medians, ":" if stop == "eos" else "-", color=colour, linewidth=1)
    canvas.legend()
    yield canvas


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
            for record in _having(group, condition=condition):
                parts = [record["details"]["by_length"].get(f"{stop}/{domain}") for domain in ("id", "ood")]
                _each_seed(canvas, axes, record, joined(parts), stop)

    caption = "One line a seed. Look at how soon each system falls once the grey line is passed."
    labels = {"xlabel": "gold length", "ylabel": names.metric(_metric(records))}
    yield _panels(records, "length", "Score by output length", caption, draw, **labels)


def eos_probability(records: list[Record]) -> Iterator[Canvas]:
    def draw(canvas: Canvas, axes: Axes, group: list[Record]) -> None:
        _mark_training_limit(axes, group[0])
        for record in group:
            _each_seed(canvas, axes, record, record["details"]["eos_probability"])

    where = (
        "where the stack is empty" if records[0]["label"]["experiment"] == "dyck" else "before the gold end"
    )
    caption = f"On long examples, {where}. A rise near the grey line is a model that goes by position."
    if shown := [record for record in records if "eos_probability" in record["details"]]:
        labels = {"xlabel": "position", "ylabel": "mean P(EOS)"}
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
    experiment, metric = records[0]["label"]["experiment"], _metric(records)
    stops = names.greedy_stops({row["stop"] for record in records for row in record["metrics"]})
    systems = [
        (c, s)
        for c in _conditions(records)
        for s in stops
        if _values(_having(records, condition=c), metric, s)
    ]
    if all(stop in ("eos", "oracle") for _, stop in systems):
        return
    caption = (
        "Each mark is one seed at one cutoff, on long examples; hollow ones use the oracle. "
        "A usable stop rule puts filled marks as far right as the hollow ones."
    )
    models, title = _distinct(records, "model"), f"Without an oracle: {experiment}"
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
    settings = _distinct(records, "setting")
    for row, model in zip(canvas.axes, models, strict=True):
        for axes, (name, measure) in zip(
            row, {metric: names.metric(metric), "exact_length": "exact length"}.items(), strict=True
        ):
            axes.set(title=f"{model}: {measure}", ylim=(len(systems) - 0.5, -0.5))
            axes.set_yticks(range(len(systems)), [system(*pair) for pair in systems])
            axes.grid(axis="y", color="#EEEEEE")
            for number, setting in enumerate(settings):
                marker, shift = "os^Dv<>pP*h"[number % 11], 0.6 * ((number + 0.5) / len(settings) - 0.5)
                axes.plot([], [], marker, color="grey", label=f"cutoff {setting}")
                for y, (condition, stop) in enumerate(systems):
                    found = _values(
                        _having(records, model=model, setting=setting, condition=condition), name, stop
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
        _metric(records),
        _distinct(records, "model"),
    )
    caption = (
        "Medians on long examples. Only +EOS chooses its own length: see whether a wider beam shortens it."
    )
    if metric == "bleu":
        caption += " The oracle searches at the gold length; its greedy score, from a window, is left out."
    title = f"Beam width: {experiment}"
    canvas = Canvas(f"{slug(experiment)}-beams", title, caption, records, (len(models), 2))
    for row, model in zip(canvas.axes, models, strict=True):
        setting = _distinct(_having(records, model=model), "setting")[0]
        for axes, (name, measure) in zip(
            row, {metric: names.metric(metric), "output_length": "output length"}.items(), strict=True
        ):
            axes.set(title=f"{model}, cutoff {setting}: {measure}", xlabel="beam width", xticks=beams)
            for condition, stop in (*PAPER_SYSTEMS, ("no_eos", "fertility")):
                group = _having(records, model=model, setting=setting, condition=condition)
                found = {
                    beam: _values(group, name, stop if beam == 1 else f"{stop}_beam{beam}") for beam in beams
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
