"""The blocks of docs/suites.md, and the ranking in the README."""

from collections import defaultdict
from collections.abc import Callable
from statistics import median

from record import RECORDS, RESULTS, ROOT, SUITES, table

from eoslab.analysis.reach import median_reach
from eoslab.analysis.results import Cell, Key
from eoslab.report import names
from eoslab.suites import ranking
from eoslab.suites.definition import Suite

# The best accuracy in percent of Delétang et al. (2023): RNN, Stack-RNN, Transformer and LSTM.
CHOMSKY = {
    "parity": (100, 100, 52.0, 100),
    "arithmetic": (100, 100, 24.2, 100),
    "cycle": (100, 100, 61.9, 100),
    "stack": (56.0, 100, 57.5, 59.1),
    "reverse": (62.0, 100, 62.3, 60.9),
    "duplicate": (50.3, 52.8, 52.8, 57.6),
    "odds_first": (51.0, 51.9, 52.8, 55.6),
}


def standings(scores: ranking.Scores, rows: Callable[[str, int], bool] = lambda *_: True) -> str:
    """The table that `eoslab suite core` prints, with the rows that are wanted by their model and place."""
    tasks = [task for task in SUITES[0].tasks if all(task in own for own in scores.values())]
    frame = ranking.standings(scores, tasks).table.reset_index(names="Model")
    wanted = [row for place, row in enumerate(frame.to_numpy().tolist()) if rows(row[0], place)]
    return table(list(frame.columns), wanted)


def progress(suite: Suite) -> str:
    done = sum(len(cell.values) for own in ranking.read_scores(suite).values() for cell in own.values())
    planned = len(suite.models) * len(suite.config["experiments"]) * len(suite.config["seeds"])
    return f"The record has {done} of the {planned} runs that are planned."


def core() -> str:
    return f"{standings(ranking.read_scores(SUITES[0]))}\n\n{progress(SUITES[0])}"


def each_seed(cell: Cell) -> str:
    form = "g" if cell.key.metric == "reach" else ".3f"
    return " ".join(
        f"{'≥' * (seed in cell.bounds)}{score:{form}}" for seed, score in sorted(cell.values.items())
    )


def tuned() -> str:
    """The reach of each tuned recipe, beside the best of the suite's own models on that task."""
    untuned = ranking.read_scores(SUITES[0]).values()
    seconds = defaultdict(list)
    for record in RECORDS:
        seconds[record["label"]["experiment"], record["label"]["model"]].append(record["run"]["core_seconds"])
    rows = []
    for task in (task for task in SUITES[0].tasks if f"tuned_{task}" in RESULTS.experiments()):
        experiment = f"tuned_{task}"
        (at,), (system,) = RESULTS.settings(experiment), RESULTS.systems(experiment)
        best = ranking.entry(max((own[task] for own in untuned), key=lambda cell: median_reach(cell).value))
        for model in RESULTS.models(experiment):
            cell = RESULTS.cell(Key(experiment, model, at, *system, "reach", "reach"))
            minutes = f"{median(seconds[experiment, model]) / 60:.1f}"
            rows.append([f"`{task}`", best, f"`{model}`", ranking.entry(cell), each_seed(cell), minutes])
    return table(
        ["Task", "Best of `core`", "Tuned model", "Median", "Each seed's length", "Core-minutes"], rows
    )


def chomsky() -> str:
    suite = SUITES[1]
    scores = ranking.read_scores(suite)

    def ours(model: str, task: str) -> str:
        cell = scores.get(model, {}).get(task)
        return ranking.entry(cell) if cell else "–"

    rows = [
        [
            f"`{task}`",
            *(
                f"{ours(model, task)} / *{best / 100:.3f}*"
                for model, best in zip(suite.models, theirs, strict=True)
            ),
        ]
        for task, theirs in CHOMSKY.items()
    ]
    return f"{table(['Ours / *published*', *suite.models], rows)}\n\n{progress(suite)}"


def controls() -> str:
    """Each seed's score, for the models that are known to pass or fail a task."""
    long = "long", "chomsky_accuracy"
    wanted = [
        ("chomsky_parity", "lstm", long, "0.99"),
        ("control_cycle", "rnn", long, "0.99"),
        ("chomsky_arithmetic", "lstm", long, "0.99"),
        *(
            (f"chomsky_{task}", model, long, bar)
            for task in ("reverse", "stack")
            for model, bar in (("stack_rnn", "0.95"), ("lstm", "under 0.8"))
        ),
        ("control_flip_flop", "lstm", ("sparse", "exact_match"), "1"),
        ("control_parity", "signed_delta", ("reach", "reach"), "240"),
        ("control_parity", "unsigned_delta", ("long", "exact_match"), "near 0.5"),
    ]
    rows = []
    for experiment, model, (domain, metric), bar in wanted:
        (at,) = RESULTS.settings(experiment)
        cell = RESULTS.cell(Key(experiment, model, at, "no_eos", "oracle", domain, metric))
        rows.append([names.experiment(experiment), f"`{model}`", names.metric(metric), bar, each_seed(cell)])
    return table(["Task", "Model", "Measure", "Expected of the best seed", "Each seed"], rows)


def example_ranking() -> str:
    """The README's plug-in, whose scores are kept beside this file, with the best models and the plainest."""
    own = ranking.read_scores(SUITES[0], ROOT / "docs/example-scores.csv")
    shown = standings(
        ranking.read_scores(SUITES[0]) | own, lambda model, place: place < 2 or model in (*own, "rotary")
    )
    return (
        f"{shown}\n\nThese are some of the rows that it prints. Each number is how far the model goes, "
        "as a multiple of its training length. ≥ means that it had not broken when testing ended, "
        "and † that it did not learn the task. The recipe is a reduced one, and the data is synthetic. "
        "The plug-in has one seed, so its place is only a rough one."
    )


BLOCKS = core, tuned, chomsky, controls, example_ranking
