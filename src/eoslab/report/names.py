"""How conditions, stop rules and metrics are named for a reader."""

CONDITIONS = {
    "eos": "+EOS",
    "no_eos": "-EOS",
    "random_cutoff": "-EOS+Random cutoff",
    "adversarial": "+EOS+Adversary",
}
DOMAINS = {"id": "in domain", "ood": "out of domain"}
METRICS = {"exact_match": "exact match", "bleu": "BLEU", "closing_accuracy": "closing accuracy"}
STOPS = ("eos", "oracle", "fertility", "probe", "proportional")
PAPER_SYSTEMS = (("eos", "eos"), ("eos", "oracle"), ("no_eos", "oracle"))


def system(condition: str, stop: str) -> str:
    return CONDITIONS[condition] + ("" if stop in ("eos", "") else f"+{stop.capitalize()}")
