"""How a network is trained: with PyTorch's autograd, or with eoslab's fused CPU code."""
