"""The blocks of docs/stopping.md, and their summary in the README."""

from record import RESULTS, shown, table, verdicts

from eoslab.report import cells, names

CURED = "lstm_light_eos"


def dyck(model: str, condition: str = "eos", domain: str = "ood", metric: str = "closing_accuracy") -> str:
    return shown("dyck", model, "4", condition, "", domain, metric)


def scan(model: str, cutoff: str, condition: str, stop: str, domain: str = "ood") -> str:
    return shown("scan", model, cutoff, condition, stop, domain, "exact_match")


def asking(words: str) -> str:
    """The verdicts on the comparisons whose question has these words."""
    return verdicts(lambda finding: bool(finding.effects) and words in (finding.claim.question or ""))


def cause() -> str:
    header = [
        "Median closing accuracy, m=4",
        "+EOS, short",
        "+EOS, long",
        "-EOS, long",
        "Chance of EOS too early",
    ]
    rows = [
        [
            f"`{model}`",
            dyck(model, domain="id"),
            dyck(model),
            dyck(model, "no_eos"),
            dyck(model, "eos", "id", "early_eos"),
        ]
        for model in ("lstm_unedited", "lstm_clamped", "lstm_control", "lstm_pushed")
    ]
    return f"{table(header, rows)}\n\n{asking('counter cells')}"


def attractor() -> str:
    return asking("the attractor")


def cure() -> str:
    header = ["Median", "Short, own EOS", "Long, own EOS", "Long, oracle"]
    rows = []
    for at in RESULTS.settings("scan", CURED):
        for model, name in (("lstm", "+EOS"), (CURED, "EOS weighted by 0.1")):
            scores = (
                scan(model, at, "eos", "eos", "id"),
                scan(model, at, "eos", "eos"),
                scan(model, at, "eos", "oracle"),
            )
            rows.append([f"SCAN, cutoff {at}, {name}", *scores])
        rows.append([f"SCAN, cutoff {at}, -EOS", "", "", scan("lstm", at, "no_eos", "oracle")])
    closing = f"On Dyck, its median is {dyck(CURED)} on long strings and {dyck(CURED, domain='id')} on short."
    return f"{table(header, rows)}\n\n{closing}\n\n{asking('weight of 0.1')}"


def cause_and_cure() -> str:
    at = RESULTS.settings("scan", CURED)[0]
    header = ["The paper's LSTMs on long examples", "+EOS", "+EOS, changed", "-EOS, with an oracle"]
    rows = [
        [
            "Dyck, with the counter cells clamped",
            dyck("lstm_unedited"),
            dyck("lstm_clamped"),
            dyck("lstm_unedited", "no_eos"),
        ],
        [
            f"SCAN at cutoff {at}, with EOS weighted by 0.1",
            *(scan(model, at, "eos", "eos") for model in ("lstm", CURED)),
            scan("lstm", at, "no_eos", "oracle"),
        ],
    ]
    return f"{table(header, rows)}\n\nThese are medians of 8 to 10 seeds. On SCAN, +EOS stops by itself."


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


BLOCKS = cause, attractor, cure, cause_and_cure, multi30k
