"""The blocks of docs/stopping.md, and their summary in the README."""

from itertools import product

from cures import DYCK, LSTMS, corrections, cures, scan_at
from record import RESULTS, shown, table, verdicts

from eoslab.report import cells, names


def asking(words: str) -> str:
    """The verdicts on the comparisons whose question has these words."""
    return verdicts(lambda finding: bool(finding.effects) and words in (finding.claim.question or ""))


def cause() -> str:
    columns = {
        "+EOS, short": ("eos", "", "id", "closing_accuracy"),
        "+EOS, long": ("eos", "", "ood", "closing_accuracy"),
        "-EOS, long": ("no_eos", "", "ood", "closing_accuracy"),
        "Chance of EOS too early": ("eos", "", "id", "early_eos"),
    }
    rows = [
        [f"m={depth}, `{model}`", *(shown("dyck", model, depth, *place) for place in columns.values())]
        for depth, model in product("46", ("lstm_unedited", "lstm_clamped", "lstm_control", "lstm_pushed"))
    ]
    return f"{table(['Median closing accuracy', *columns], rows)}\n\n{asking('counter cells')}"


def attractor() -> str:
    return asking("the attractor")


def cure_verdicts() -> str:
    return asking("weight of 0.1")


def correction_verdicts() -> str:
    return asking("correct")


def cause_and_cure() -> str:
    scan = LSTMS[-1]
    data = scan_at(*scan.settings)
    changes = [
        ("Dyck at m=4, with the counter cells clamped", DYCK, "lstm_clamped", "oracle"),
        (f"{data}, with a light EOS, under the oracle", scan, scan.light, "oracle"),
        (f"{data}, with a light EOS, stopping by itself", scan, scan.light, "eos"),
    ]
    rows = [
        [
            title,
            *(test.shown(model, stop, "ood") for model in (test.plain, changed)),
            test.shown(test.plain, "oracle", "ood", "no_eos"),
        ]
        for title, test, changed, stop in changes
    ]
    header = ["The paper's LSTMs on long examples", "+EOS", "+EOS, changed", "-EOS, with an oracle"]
    note = "These are means of 8 to 10 seeds, and the numbers after SCAN are its cutoffs."
    return f"{table(header, rows)}\n\n{note}"


def multi30k() -> str:
    systems = [
        ("eos", "eos"),
        ("eos", "fertility"),
        *(("no_eos", s) for s in ("proportional", "fertility", "oracle")),
    ]
    rows = [
        [
            f"{names.model(model)}, cutoff {at}",
            *(shown("translation", model, at, *pair, "ood", "bleu") for pair in systems),
        ]
        for model in ("lstm", "transformer")
        for at in ("10", "15")
    ]
    header = ["Multi30k, median BLEU", *(names.system(*pair) for pair in systems)]
    measured = (RESULTS.cell(key) for key in RESULTS.values if key.experiment == "translation")
    return f"{table(header, rows)}\n\n{cells.basis(measured)}"


BLOCKS = cause, attractor, cures, cure_verdicts, corrections, correction_verdicts, cause_and_cure, multi30k
