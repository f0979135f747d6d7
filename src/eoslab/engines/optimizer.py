"""Adam and SGD on torch's own update kernels.

`torch.optim`'s classes import torch's compiler, which takes as long as importing the rest of torch.
"""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adam import adam


class Sgd:
    def __init__(self, parameters: Iterable[Tensor]) -> None:
        self.parameters = list(parameters)
        self.state: dict[int, dict[str, Tensor]] = {}  # by a parameter's index, as `torch.optim` saves it

    def zero_grad(self) -> None:
        for weight in self.parameters:
            weight.grad = None

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for weight in self.parameters:
            if weight.grad is not None:
                weight.add_(weight.grad, alpha=-rate)


class Adam(Sgd):
    def __init__(
        self, parameters: Iterable[Tensor], beta2: float, epsilon: float = 1e-8, decay: float = 0.0
    ) -> None:
        super().__init__(parameters)
        self.beta2 = beta2
        self.epsilon = epsilon
        self.decay = decay  # AdamW's, of matrices alone

    @torch.no_grad()
    def step(self, rate: float) -> None:
        used = {index: weight for index, weight in enumerate(self.parameters) if weight.grad is not None}
        for index in sorted(used.keys() - self.state.keys()):
            self.state[index] = {
                "step": torch.zeros((), dtype=torch.float32, device=used[index].device),
                "exp_avg": torch.zeros_like(used[index]),
                "exp_avg_sq": torch.zeros_like(used[index]),
            }
        for weight in used.values():
            if self.decay and weight.dim() > 1:
                weight.mul_(1 - rate * self.decay)
        adam(
            params=list(used.values()),
            grads=[weight.grad for weight in self.parameters if weight.grad is not None],
            exp_avgs=[self.state[index]["exp_avg"] for index in used],
            exp_avg_sqs=[self.state[index]["exp_avg_sq"] for index in used],
            max_exp_avg_sqs=[],
            state_steps=[self.state[index]["step"] for index in used],
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=self.beta2,
            lr=rate,
            weight_decay=0,
            eps=self.epsilon,
            maximize=False,
        )
