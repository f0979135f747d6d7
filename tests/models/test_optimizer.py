from copy import deepcopy
from functools import partial

import pytest
import torch

from eoslab.engines.optimizer import Adam, Sgd


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (Sgd, torch.optim.SGD),
        (
            partial(Adam, beta2=0.98, epsilon=1e-6),
            partial(torch.optim.Adam, betas=(0.9, 0.98), eps=1e-6, fused=True),
        ),
    ],
)
def test_steps_and_state_equal_torchs_even_when_a_layer_sits_some_out(ours, theirs):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(5, 5), torch.nn.Linear(5, 5))
    twin = deepcopy(model)
    ours, theirs = ours(model.parameters()), theirs(twin.parameters())
    for step, batch in enumerate(torch.randn(6, 4, 5)):
        for network, optimizer in ((model, ours), (twin, theirs)):
            optimizer.zero_grad()
            network[1 - step % 2 :](batch).square().sum().backward()
        ours.step(rate := 0.01 * (step + 1))
        theirs.param_groups[0]["lr"] = rate
        theirs.step()
    torch.testing.assert_close(model.state_dict(), twin.state_dict(), rtol=0, atol=0)
    torch.testing.assert_close(ours.state, theirs.state_dict()["state"], rtol=0, atol=0)
