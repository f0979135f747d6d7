"""Every config key, with the text of its reference. `scales/` has the defaults that vary by scale."""

from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from eoslab import registry
from eoslab.errors import choices
from eoslab.specs import (
    BleuTokenizer,
    Count,
    Depth,
    Fertility,
    Few,
    Integer,
    Layout,
    Length,
    Many,
    NonNegative,
    Positive,
    Scoring,
    Seed,
    Share,
    Side,
    Spec,
)

BUILT_IN = ("dyck", "scan", "translation")
SCALES = ("smoke", "quick", "paper")
T = TypeVar("T")


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _canonical(values: list[Any]) -> list[Any]:
    if not values:
        raise ValueError("Input should list at least one value")
    return sorted(set(values))


def _cutoff(value: object) -> int | float:
    try:
        number = float(str(value))
    except ValueError:
        number = 0.0
    if 0 < number < 1:
        return number
    if number >= 1 and number.is_integer():
        return int(number)
    raise ValueError("Input should be a whole number of tokens, or a quantile between 0 and 1")


def _registered(kind: registry.Registry[Any]) -> AfterValidator:
    def check(name: str) -> str:
        if name not in kind:
            raise ValueError(f"there is no such {kind.kind}: {choices(name, list(kind))[:-1]}")
        return name

    return AfterValidator(check)


TaskName = Annotated[str, _registered(registry.tasks)]
ConditionName = Annotated[str, _registered(registry.conditions)]
StopName = Annotated[str, _registered(registry.stops)]
MetricName = Annotated[str, _registered(registry.metrics)]
# One value or several, in any order.
Some = Annotated[list[T], BeforeValidator(_listed), AfterValidator(_canonical)]
Cutoff = Annotated[int | float, BeforeValidator(_cutoff)]
Files = Annotated[list[str], BeforeValidator(_listed), Field(min_length=1, max_length=2)]
Plugins = Annotated[list[str], BeforeValidator(_listed)]


Seeds = Annotated[Some[Seed], Field(max_length=10_000)]


class Experiment(Spec):
    seeds: Seeds | None = None
    """The experiment's own seeds. The conditions of one seed share data, batches and initial weights."""
    conditions: Some[ConditionName] = ["eos", "no_eos"]
    """The ways in which each model is trained."""
    adversary_weight: Positive = 0.1
    """How hard the reversed gradient pulls in the `adversarial` condition."""
    sweep: dict[str, Annotated[list[Any], BeforeValidator(_listed), Field(min_length=1)]] = {}
    """Model settings, each with a list of values. Every model is trained with every combination."""


class Dyck(Experiment):
    conditions: Some[ConditionName] = ["eos", "no_eos", "random_cutoff"]
    depths: Some[Depth]
    """The deepest nesting, which the paper calls m."""
    bracket_types: Annotated[Count, Field(le=26)] = 2
    """The kinds of bracket, which the paper calls k."""
    train_lengths: tuple[Length, Length] | None = None
    """The shortest and longest training string, if not the paper's."""
    test_lengths: tuple[Length, Length] | None = None
    """The shortest and longest of the long test strings, if not the paper's."""
    train_size: Many | None = None
    """The number of training strings, if not the paper's."""
    valid_size: Many = 400
    """The number of validation strings."""
    test_size: Many = 10_000
    """The number of test strings in each domain. Closing accuracy depends on it."""
    model: dict[str, Any] = {}
    """Changes to the paper's model: its `hidden`, its `engine` and the training settings."""
    model_name: Annotated[str, Field(min_length=1)] = "lstm"
    """What results call the model. Under another name, a changed one can be published beside the paper's."""

    @model_validator(mode="after")
    def _lengths_exist(self) -> Self:
        for name in ("train_lengths", "test_lengths"):
            lengths = getattr(self, name)
            if lengths and lengths[0] + lengths[0] % 2 > lengths[1]:
                raise ValueError(f"{name} = {list(lengths)} should be a range that holds an even length")
        return self


class Seq2Seq(Experiment):
    cutoffs: Some[Cutoff] | None = None
    """The greatest length in training, in tokens. Except on SCAN, a number below 1 is a quantile."""
    length_of: Side = "target"
    """Whose length the cutoff, the domains and the plots go by. The oracle always gives the target's."""
    models: Some[str] = ["lstm", "transformer"]
    """Names in `model_options`, presets, or kinds that need no settings."""
    model_options: dict[str, dict[str, Any]] = {}
    """Changes to models, and new ones. Each may have a `preset` to start from, and changes `by_cutoff`."""
    stops: Some[StopName] = ["eos", "fertility", "oracle", "proportional"]
    """The ways in which outputs are ended."""
    beams: Some[Few] = [1]
    """The beam widths. Greedy decoding is always included, and width 4 adds stops such as `eos_beam4`."""
    length_penalty: NonNegative = 0.0
    """A beam ranks outputs by log probability over length to this power."""
    max_length: Count | None = None
    """Where an output that nothing has ended is cut. Unset, it is 10 more than four times the larger of the
    longest training target and the `proportional` length. It never exceeds 4,096."""
    fertility: Fertility = Fertility()
    """The settings of the length model behind the `fertility` stop rule."""
    sample: Count | None = None
    """How many pairs are drawn from the corpus, if not all."""
    held_out_share: Share = 0.05
    """The share of short pairs that is held out, for validation and as the in-domain set."""
    held_out_max: Count = 1100
    """The most pairs that are held out."""
    test_size: Count | None = None
    """How many long examples are tested, if not all. An official split ignores the scale's value."""
    state_examples: Count = 500
    """How many examples of each domain have their hidden states examined."""
    metric: MetricName = "exact_match"
    """The metric that tables, figures and verdicts lead with."""
    metrics: Annotated[list[MetricName], BeforeValidator(_listed)] = []
    """Further metrics, each with a table of its own. Adding one trains nothing."""
    oracle_window: Annotated[Integer, Field(ge=0, le=1000)] = 7
    """How many tokens either side of the reference's length the BLEU oracle looks."""
    bleu_tokenizer: BleuTokenizer | None = None
    """sacreBLEU's tokeniser. Unset, it follows the target's language or script."""

    def scoring(self) -> Scoring:
        metrics = self.metric, *sorted(set(self.metrics) - {self.metric})
        language = (getattr(self, "languages", None) or [None])[-1]
        chosen = self.model_dump(include={"oracle_window", "bleu_tokenizer"})
        return Scoring(metrics=metrics, language=language, **chosen)


class Scan(Seq2Seq):
    cutoffs: Some[Count]  # type: ignore[assignment]
    max_length: Count | None = 50


class FromFiles(Seq2Seq, Layout):
    name: str | None = None
    """What tables and records call the corpus, if not its file's name."""
    origin: str | None = None
    """Where the corpus is from, for the record."""


class Translation(FromFiles):
    cutoffs: Some[Cutoff]
    corpus: Files = ["synthetic"]
    """`synthetic`, `europarl`, a file, or two aligned files. German comes first."""
    sample: Count | None = 500_000
    metric: MetricName = "bleu"


class Dataset(FromFiles):
    path: Files | None = None
    """A file of pairs, or two aligned files."""
    valid: Files | None = None
    """Your validation file. With `path` and `test` it makes an official split, which is kept exactly."""
    test: Files | None = None
    """Your test file. Without `cutoffs`, the cutoff is then the greatest length in training."""
    task: TaskName | None = None
    """A task that generates the pairs, in place of `path`."""
    task_options: dict[str, Any] = {}
    """The task's sizes and lengths."""
    models: Some[str] = ["lstm"]
    tokenizer: Literal["whitespace", "characters", "moses"] = "whitespace"
    """How text is cut into tokens. A pretrained model uses its own way instead."""
    languages: tuple[str, str] | None = None
    """The source's and the target's, such as `[de, en]`. `moses` needs them, and BLEU heeds the second."""
    drop_final_punctuation: bool = False
    """Whether to remove a last punctuation token, which would stand in for EOS. `translation` always does."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if bool(self.path) == bool(self.task):
            raise ValueError("give either the `path` of a corpus or a `task` that generates one")
        if self.path and self.task_options:
            raise ValueError("`task_options` needs a `task`")
        if self.valid and not (self.path and self.test):
            raise ValueError("`valid` needs `path` and `test` beside it")
        if not self.cutoffs and not self.test:
            raise ValueError("give `cutoffs`, such as [10] or the quantile [0.8], or a `test` file")
        if self.tokenizer == "moses" and not self.languages:
            raise ValueError("`tokenizer: moses` needs `languages`, such as [de, en]")
        return self


class Config(Spec):
    scale: Literal["smoke", "quick", "paper"] = "quick"
    """The set of defaults to start from."""
    seeds: Seeds
    """The seeds of every experiment that has none of its own."""
    experiments: Some[str] | None = None
    """Which of `dyck`, `scan`, `translation` and your `datasets` to run, if not all."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """`auto` gives a GPU, if there is one, to every model but the fused LSTMs. `cuda` gives one to all."""
    gpu_partition: str | None = None
    """The SLURM partition of the jobs that ask for a GPU."""
    partial: bool = False
    """Whether to sum up the runs that have finished, and train nothing."""
    plugins: Plugins = []
    """Python files or installed modules with your own parts."""
    dyck: Dyck
    """The experiment on Dyck languages."""
    scan: Scan
    """The experiment on SCAN."""
    translation: Translation
    """The experiment on German to English."""
    datasets: dict[str, Dataset] = {}
    """Your own experiments, each under a name of your choice."""


class PluginsOnly(Spec):
    """Read first, since the rest of a config may name what its plug-ins register."""

    plugins: Plugins = []
