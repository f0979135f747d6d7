"""Trains a cohort: runs of one model that differ in data, condition or seed, and step together.

Each has its own weights, batches, dropout masks, learning rate and optimiser state, and none learns anything
from another.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from eoslab.core.files import Arrays
from eoslab.core.specs.runs import Seq2SeqRun
from eoslab.core.vocabulary import EOS, PAD
from eoslab.engines.cohort_network import CohortNetwork, Weights
from eoslab.engines.learner import Pairs, step_seed


def _by_run(values: Tensor, like: Tensor) -> Tensor:
    """Each run's value, in a shape that multiplies its part of `like`."""
    return values.view(-1, *[1] * (like.dim() - 1))


class CohortLearner:
    """A step is given as `rows` (runs, batches, sequences) of `examples` (runs, rows, length).

    Each run's last row is all padding, so -1 fills up a batch.
    """

    def __init__(self, runs: list[Seq2SeqRun], network: CohortNetwork, examples: Pairs, device: str) -> None:
        self._spec = spec = runs[0].model
        self._seeds = [run.seed for run in runs]
        self._network = network
        self._device = device
        self._examples = [self._tensor(side) for side in examples]
        initial = [network.initial(run) for run in range(len(runs))]
        self.parameters = {
            name: self._tensor(np.stack([own[name] for own in initial])).requires_grad_()
            for name in initial[0]
        }
        # torch's Adam has one rate for all runs. So it moves these from zero at a rate of 1, and each run
        # then takes its own share of that update.
        self._updates = {name: torch.zeros_like(weight) for name, weight in self.parameters.items()}
        self._optimizer = torch.optim.Adam(
            self._updates.values(), 1, (0.9, spec.beta2), spec.epsilon, fused=True, capturable=device != "cpu"
        )
        self._totals = torch.zeros(2, len(runs), device=device)
        self._runs = torch.arange(len(runs), device=device)
        self._rows = torch.empty(0)
        self._rates = torch.zeros(len(runs), device=device)
        self._keys = torch.zeros(len(runs), dtype=torch.long, device=device)
        self._replay: Callable[[], None] = self._step

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self._device)

    def _losses(
        self, weights: Weights, runs: Tensor, rows: Tensor, keys: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """Each run's summed loss and its number of tokens, with EOS at its weight in both."""
        sources, targets = (side[runs[:, None, None], rows] for side in self._examples)
        losses, labels = self._network.losses(weights, sources, targets, keys)
        counts = torch.where(labels == EOS, self._spec.eos_weight, (labels != PAD).float())
        return (losses * counts).sum(1), counts.sum(1)

    def _step(self) -> None:
        losses, tokens = self._losses(self.parameters, self._runs, self._rows, self._keys)
        by_example = getattr(self._spec, "normalization", "tokens") == "sents"
        divisors = (self._rows >= 0).sum((1, 2)) if by_example else tokens
        gradients = torch.autograd.grad(
            (losses / divisors.clamp(min=1)).sum(), list(self.parameters.values())
        )
        if self._spec.clip:
            norms = torch.stack([gradient.flatten(1).norm(dim=1) for gradient in gradients]).norm(dim=0)
            factors = (self._spec.clip / (norms + 1e-6)).clamp(max=1)
            gradients = tuple(gradient * _by_run(factors, gradient) for gradient in gradients)
        for update, gradient in zip(self._updates.values(), gradients, strict=True):
            update.zero_().grad = gradient.contiguous()
        self._optimizer.step()
        for name, update in self._updates.items():
            self.parameters[name].detach().addcmul_(update, _by_run(self._rates, update))
        self._totals += torch.stack([losses.detach(), tokens])

    def prepare(self, batches: int, sequences: int) -> None:
        """Step through empty batches, which changes no weight. A GPU records the step, to replay it."""
        self._rows = torch.full((len(self._seeds), batches, sequences), -1, device=self._device)
        if self._device == "cpu":
            self._step()
        else:
            stream = torch.cuda.Stream()
            graph = torch.cuda.CUDAGraph()
            torch.cuda.synchronize()
            with torch.cuda.stream(stream):
                self._step()  # compiles
            with torch.cuda.graph(graph, stream=stream):
                self._step()
            self._replay = graph.replay
        for state in self._optimizer.state.values():
            state["step"].zero_()

    def steps(self, rows: np.ndarray, first: int, rates: np.ndarray) -> None:
        """Take a step for each of `rows` and `rates` (steps, runs). A GPU goes on after this returns."""
        numbers = range(first, first + len(rates))
        of_seed = {seed: [step_seed(seed, number) for number in numbers] for seed in set(self._seeds)}
        keys = np.array([of_seed[seed] for seed in self._seeds]).T
        for chosen, key, rate in zip(*map(self._tensor, (rows, keys, rates.astype(np.float32))), strict=True):
            self._rows.copy_(chosen)
            self._keys.copy_(key)
            self._rates.copy_(rate)
            self._replay()

    def take_loss(self, run: int) -> float:
        """The run's loss a token, over the steps since this was last called."""
        loss, tokens = self._totals[:, run].tolist()
        self._totals[:, run] = 0
        return loss / max(tokens, 1)

    @torch.no_grad()
    def loss(self, runs: list[int], rows: np.ndarray) -> list[float]:
        """The loss a token of each of these `runs` on its `rows`, without dropout."""
        weights = {name: weight[runs] for name, weight in self.parameters.items()}
        losses, tokens = self._losses(weights, self._runs[runs], self._tensor(rows), None)
        return (losses / tokens.clamp(min=1)).tolist()

    def weights(self, run: int) -> Arrays:
        """Under the ordinary network's names."""
        own = {name: weight[run].detach().cpu().numpy().copy() for name, weight in self.parameters.items()}
        return self._network.stored(own)

    def _live_state(self) -> dict[str, Tensor]:
        state = {"totals": self._totals}
        for name, weight in self.parameters.items():
            moments = self._optimizer.state[self._updates[name]]
            state |= {name: weight.detach()} | {f"{name}/{key}": tensor for key, tensor in moments.items()}
        return state

    def state(self) -> Arrays:
        return {name: tensor.cpu().numpy().copy() for name, tensor in self._live_state().items()}

    def restore(self, state: Arrays) -> None:
        for name, tensor in self._live_state().items():
            tensor.copy_(self._tensor(state[name]))  # in place, where the recorded step looks for it
