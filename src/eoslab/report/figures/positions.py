"""The figure of position encodings against conditions and stop rules."""

from collections.abc import Iterator
from statistics import fmean

from eoslab.aggregate.positions import crosses
from eoslab.aggregate.records import Record
from eoslab.aggregate.verdicts import interval
from eoslab.report import names
from eoslab.report.colours import GREY
from eoslab.report.figures.canvas import Canvas
from eoslab.report.figures.variants import dots
from eoslab.slugs import slug


def against_positions(records: list[Record]) -> Iterator[Canvas]:
    for cross in crosses(records):
        (experiment, setting), schemes = cross.place, list(cross.schemes)
        title = f"{names.experiment(experiment)}, {names.setting(experiment, setting)}: EOS against positions"
        caption = (
            "Above, each dot is a seed on long examples, and dashes are medians. Below is the mean effect of "
            "leaving EOS out, with its 95% interval: EOS does harm where the whole bar is above zero."
        )
        caption += f" {cross.differences}" if cross.published else ""
        canvas = Canvas(
            f"{slug(experiment)}-positions", title, caption, cross.records, (2, 1), 2.5, sharex=True
        )
        scores, effects = canvas.axes[:, 0]
        dots(canvas, scores, cross.schemes, joined=False, systems=cross.systems)
        if known := [scheme for scheme in schemes if scheme in cross.published]:
            name, theirs = "+EOS in Kazemnejad et al. (2023)", [cross.published[scheme] for scheme in known]
            scores.plot([schemes.index(one) - 0.42 for one in known], theirs, "k*", markersize=8, label=name)
            canvas.keep(scores, name, x=known, y=theirs)
        effects.set(title="-EOS+Oracle less +EOS+Oracle", ylabel="effect", xlabel="positions")
        effects.axhline(0, color=GREY, linewidth=1)
        for place, scheme in enumerate(schemes):
            if gaps := cross.gaps(scheme):
                low, high = interval([gaps]) or (None, None)
                effects.plot(place, fmean(gaps), "ko", [place] * 2, [low, high], "k_-")
                canvas.keep(effects, "effect", x=[scheme], y=[fmean(gaps)], low=[low], high=[high])
        canvas.legend()
        yield canvas
