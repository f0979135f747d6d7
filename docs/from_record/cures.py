"""The runs that test a light weight on EOS, as a table and as a figure."""

from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from matplotlib.figure import Figure
from record import RESULTS, table

import eoslab.report.figures.canvas  # noqa: F401  (for the figures' style)
from eoslab.analysis.results import Key
from eoslab.report.colours import BLUE, PALETTE, RED


class Test(NamedTuple):
    """A model and its data, with and without the light weight."""

    title: str
    experiment: str
    settings: tuple[int, ...]
    plain: str = "lstm"
    light: str = "lstm_light_eos"
    metric: str = "exact_match"
    long: str = "ood"
    without: str = ""  # the model that has runs without EOS, if not the plain one

    def scores(self, model: str, stop: str, domain: str, condition: str = "eos") -> list[float]:
        if self.experiment == "dyck":  # which writes no outputs, so it neither stops nor needs an oracle
            stop = {"oracle": ""}.get(stop, stop)
        keys = (
            Key(self.experiment, model, str(at), condition, stop, domain, self.metric) for at in self.settings
        )
        return [score for key in keys for score in RESULTS.cell(key).values.values()]

    def shown(self, *place: str) -> str:
        """The mean over seeds and settings."""
        scores = self.scores(*place)
        return f"{fmean(scores):.{1 if self.metric == 'bleu' else 2}f}" if scores else ""

    def change(self, stop: str, domain: str) -> str:
        """From the plain model to the light one. A fall of 0.01, or 1 BLEU, on short examples is bold."""
        if not self.scores(self.light, stop, domain):
            return ""
        text = " → ".join(self.shown(model, stop, domain) for model in (self.plain, self.light))
        return f"**{text}**" if domain == "id" and self.costs(stop, stop) else text

    def costs(self, plain_stop: str, light_stop: str) -> bool:
        """Whether the light model is over 0.01, or 1 BLEU, behind the plain one on short examples."""
        plain, light = self.scores(self.plain, plain_stop, "id"), self.scores(self.light, light_stop, "id")
        return fmean(plain) - fmean(light) > (1 if self.metric == "bleu" else 0.01)

    def corrected(self, domain: str) -> str:
        """From the plain model to the light one, and on to its corrected EOS. Bold is as in `change`."""
        steps = (self.plain, "eos"), (self.light, "eos"), (self.light, "corrected_eos")
        text = " → ".join(self.shown(model, stop, domain) for model, stop in steps)
        return f"**{text}**" if domain == "id" and self.costs("eos", "corrected_eos") else text


def scan_at(*cutoffs: int) -> str:
    return "SCAN at " + " to ".join(dict.fromkeys(map(str, (cutoffs[0], cutoffs[-1]))))


def lstm_at(*cutoffs: int) -> Test:
    return Test(f"Paper's LSTM, {scan_at(*cutoffs)}", "scan", cutoffs)


CUTOFFS = sorted(map(int, RESULTS.settings("scan", "lstm_light_eos")))
# The study's aim was set for the cutoffs from 26 on, where -EOS nearly solves the task.
LSTMS = [lstm_at(*group) for _, group in groupby(CUTOFFS, lambda cutoff: cutoff >= 26)]
DYCK = Test("Paper's LSTM, Dyck at m=4", "dyck", (4,), "lstm_unedited", metric="closing_accuracy")
OTHERS = [
    Test("Paper's Transformer, SCAN at 33", "scan", (33,), "transformer", "transformer_light_eos"),
    Test("Reduced rotary decoder, SCAN at 25", "scan", (25,), "decoder_rotary", "rotary_light_eos"),
    Test("Reduced linear RNN, SCAN at 25", "scan", (25,), "decoder_linear_rnn", "linear_rnn_light_eos"),
    Test("Reduced rotary decoder, count", "count", (20,), "rotary", "rotary_light_eos", long="long"),
    Test("Reduced linear RNN, count", "count", (20,), "linear_rnn", "linear_rnn_light_eos", long="long"),
    DYCK,
]
TRANSLATION = [
    Test(
        f"Reduced {title}, Multi30k at 10",
        "translation",
        (10,),
        f"{model}_retrained",
        f"{model}_light_eos",
        "bleu",
        without=model,
    )
    for model, title in (("lstm", "LSTM"), ("transformer", "Transformer"))
]


def cures() -> str:
    rows = [
        [
            test.title,
            len(test.scores(test.light, "oracle", "id")) // len(test.settings),
            *(test.change(stop, domain) for domain in ("id", test.long) for stop in ("eos", "oracle")),
            " / ".join(
                test.shown(test.without or test.plain, "oracle", domain, "no_eos")
                for domain in ("id", test.long)
            ),
        ]
        for test in (*LSTMS, *OTHERS, *TRANSLATION)
    ]
    places = (f"{length}, {stop}" for length in ("Short", "Long") for stop in ("own EOS", "oracle"))
    return table(["+EOS → light EOS", "Seeds", *places, "-EOS+Oracle, short / long"], rows)


def corrections() -> str:
    rows = [
        [test.title, test.corrected("id"), test.corrected(test.long)]
        for test in (*LSTMS, *OTHERS, *TRANSLATION)
        if test.scores(test.light, "corrected_eos", "id")
    ]
    return table(["+EOS → light EOS → corrected", "Short", "Long"], rows)


def draw(path: Path) -> None:
    """Draw each seed's score on long examples, with a row for each model and cutoff."""
    tests = [*map(lstm_at, CUTOFFS), *OTHERS]
    figure = Figure(figsize=(9, 1.2 + 0.35 * len(tests)), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    legend = {}
    for axes, stop, title in zip(
        panels, ("eos", "oracle"), ("By its own EOS", "Under the oracle"), strict=True
    ):
        axes.set(
            title=title, xlabel="score on long examples", xlim=(-0.03, 1.03), ylim=(len(tests) - 0.5, -0.5)
        )
        axes.set_yticks(range(len(tests)), [test.title for test in tests])
        for row, test in enumerate(tests):
            axes.axhspan(row - 0.5, row + 0.5, color="#F3F3F3" if row % 2 else "white", zorder=0)
            series = [
                ("+EOS", RED, test.scores(test.plain, stop, test.long)),
                ("+EOS, weighted by 0.1", PALETTE[2], test.scores(test.light, stop, test.long)),
                ("Weighted, then corrected", PALETTE[3], test.scores(test.light, "corrected_eos", test.long))
                if stop == "eos"
                else ("-EOS", BLUE, test.scores(test.plain, stop, test.long, "no_eos")),
            ]
            for place, (name, colour, scores) in enumerate(series):
                if scores:
                    y = row + 0.27 * (place - 1)
                    axes.plot(scores, [y] * len(scores), ".", color=colour, alpha=0.5)
                    (legend[name],) = axes.plot(fmean(scores), y, "D", color=colour, markeredgecolor="black")
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=len(legend))
    figure.savefig(path, metadata={"Software": None})
