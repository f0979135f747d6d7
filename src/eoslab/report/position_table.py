"""The table of position encodings against conditions and stop rules."""

from eoslab.aggregate.positions import Cross
from eoslab.aggregate.results import Key, Results
from eoslab.aggregate.verdicts import interval
from eoslab.report import cells, names
from eoslab.report.table import Table
from eoslab.slugs import slug


def position_table(cross: Cross, results: Results) -> Table:
    experiment, setting = cross.place
    systems = [names.system(*pair) for pair in cross.systems]
    table = Table(
        f"{slug(experiment)}-positions",
        f"{names.experiment(experiment)}, {names.setting(experiment, setting)}: {names.metric(cross.metric)} "
        "on long examples, by position encoding",
        ["Positions", *systems, "Effect (95% interval)", *["Published, +EOS"] * bool(cross.published)],
        1,
        notes=["The effect is the mean of -EOS+Oracle less +EOS+Oracle, paired by seed."],
    )
    for scheme, records in cross.schemes.items():
        model, gaps = records[0]["label"]["model"], cross.gaps(scheme)
        keys = [Key(experiment, model, str(setting), *pair, "ood", cross.metric) for pair in cross.systems]
        theirs = cells.number(cross.published[scheme]) if scheme in cross.published else "–"
        effect = cells.effect(sum(gaps) / len(gaps), interval([gaps])) if gaps else "–"
        table.rows.append([scheme, *map(results.cell, keys), effect, *[theirs] * bool(cross.published)])
    if cross.published:
        table.notes.append(cross.differences)
    return table
