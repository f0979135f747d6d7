"""Marks the runs whose numbers say little. A marked run stays in every table."""

from eoslab.compare.records import Record

_WORST_LOSS = 12.0  # nats a token: a blind guess among 160,000 words does better
_LEARNED = {"closing_accuracy": 0.98, "exact_match": 0.9, "token_accuracy": 0.9, "bleu": 10, "chrf": 25}
RULES = {
    "diverged": f"The validation loss of the kept weights is over {_WORST_LOSS:g}, or is over twice its "
    "lowest and more than 1 above it.",
    "unconverged": "On short examples, under its best stop rule, it scores under 0.98 in closing accuracy, "
    "0.9 in exact match or token accuracy, 10 in BLEU or 25 in chrF. The first of those that it has decides.",
}


def flags_of(record: Record) -> list[str]:
    losses = [point["valid_loss"] for point in record["run"]["curve"]] or [0.0]
    kept = (
        min(losses) if record["run"]["spec"]["model"].get("schedule", "plateau") == "plateau" else losses[-1]
    )
    metric = next((name for name in record["label"]["metrics"] if name in _LEARNED), None)
    short = [row["value"] for row in record["metrics"] if (row["domain"], row["metric"]) == ("id", metric)]
    found = {
        "diverged": kept > min(_WORST_LOSS, max(2 * min(losses), min(losses) + 1)),
        "unconverged": bool(metric and short and max(short) < _LEARNED[metric]),
    }
    return [name for name in RULES if found[name]]
