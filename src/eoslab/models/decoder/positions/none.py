from torch import nn

from eoslab.core import registry


@registry.positions("none")
class NoPositions(nn.Module):
    """Only the causal order tells tokens apart."""
