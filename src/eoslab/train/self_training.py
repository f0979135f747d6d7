"""Self-training: a model labels slightly longer inputs, and trains on those labels (Lee et al., 2025)."""

from collections.abc import Callable, Sequence
from statistics import linear_regression

from eoslab.core.files import Arrays
from eoslab.core.specs.runs import Seq2SeqRun
from eoslab.core.vocabulary import UNKNOWN
from eoslab.data.examples import Example
from eoslab.train.fresh import FreshSampler
from eoslab.train.loop import LoopState

# From weights, sources and expected lengths to the outputs, with "" for any that the model does not end.
Labeller = Callable[[Arrays, Sequence[str], Sequence[int]], list[str]]
_SAMPLE = 200  # true examples at each of two training lengths


class Rounds:
    """Called before each step. At the start of a round, it has the model label that round's inputs."""

    def __init__(self, run: Seq2SeqRun, sampler: FreshSampler, label: Labeller) -> None:
        assert run.data.train_lengths
        self._rounds = run.model.option("self_training").rounds
        self._steps = run.model.steps or 1
        self._sampler = sampler
        self._label = label
        shortest, longest = run.data.train_lengths
        sizes = (shortest + longest) // 2, longest
        samples = (sampler.mixture.own.sample("train", (size, size), _SAMPLE) for size in sizes)
        least = [min(example.length for example in sample) for sample in samples]
        self._line: tuple[float, float] = (
            linear_regression(sizes, least) if shortest < longest else (0, least[0])
        )

    def _shortest_output(self, size: int) -> int:
        """The length that a line through the shortest training targets foretells for an input of this size.

        A shorter output is dropped. Ending early is the usual error just past the training lengths, and it
        would teach itself.
        """
        slope, intercept = self._line
        return max(1, int(slope * size + intercept + 1e-6))

    def longest_example(self) -> Example:
        """An input of the last round with a stand-in target, to check that the model has room for it."""
        example = max(self._sampler.mixture.inputs(self._rounds - 1), key=lambda example: len(example.source))
        return example._replace(target=" ".join([UNKNOWN] * self._shortest_output(example.size)))

    def __call__(self, state: LoopState, weights: Callable[[], Arrays]) -> None:
        while (number := len(self._sampler.labelled)) <= state.step * self._rounds // self._steps:
            if number == len(state.labelled):  # or else the run has resumed, and labelled these before
                inputs = self._sampler.mixture.inputs(number)
                shortest = [self._shortest_output(example.size) for example in inputs]
                outputs = self._label(weights(), [example.source for example in inputs], shortest)
                kept = [
                    [example.source, output]
                    for example, output, least in zip(inputs, outputs, shortest, strict=True)
                    if len(output.split()) >= least
                ]
                print(f"round {number + 1}: kept {len(kept)} of {len(inputs)} outputs", flush=True)
                state.labelled.append(kept)
            self._sampler.add_round(
                [Example(source, output, output) for source, output in state.labelled[number]]
            )
