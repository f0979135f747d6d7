"""The decoders' cache, whose buffers must never show."""

import pytest
import torch

from eoslab.models.attention import MASKED, Cache, attend


def test_it_is_as_if_each_step_were_joined_and_each_selection_copied():
    torch.manual_seed(0)
    cache, plain = Cache(), torch.empty(6, 2, 0, 3)
    selections = {3: [0, 5, 2, 3, 4], 5: [4, 4, 0, 1, 2], 9: [1, 0, 0, 2, 3, 3, 4], 12: [0, 1], 20: [1, 0]}
    for step in range(40):
        new = torch.randn(len(plain), 2, 1 + step % 2, 3)
        plain = torch.cat([plain, new], 2)
        assert torch.equal(cache.extend("keys", new), plain)
        if step in selections:
            cache["latest"] = cache["keys"][:, :, -1]
            cache.select(rows := torch.tensor(selections[step]))
            plain = plain[rows]
            assert torch.equal(cache["latest"], plain[:, :, -1])
        if step == 30:  # as a mixer with a window would
            cache["keys"] = cache["keys"][:, :, -4:]
            plain = plain[:, :, -4:]


def test_it_is_seldom_copied():
    cache = Cache()
    kept = [cache.extend("keys", torch.ones(2, 1, 1, 4)) for _ in range(1000)]
    assert len({one.data_ptr() for one in kept}) <= 11


@pytest.mark.parametrize(("heads", "width", "count"), [(1, 64, 64), (4, 16, 77), (2, 32, 300), (2, 8, 100)])
def test_a_step_over_a_long_cache_equals_stock_attention(heads, width, count):
    torch.manual_seed(0)
    query = torch.randn(5, 1, heads, width).transpose(1, 2)
    keys, values = 3 * torch.randn(2, 5, heads, 2 * count, width)
    keys, values = keys[:, :, :count], values[:, :, :count]
    bias = torch.randn(5, 1, 1, count)
    bias[0, ..., :40] = MASKED
    arguments = query, keys, values, bias, torch.nn.Dropout().eval()
    stock = attend(*arguments)  # gradients are on, which the kernel has none of
    with torch.no_grad():
        torch.testing.assert_close(attend(*arguments), stock, atol=2e-5, rtol=1e-4)
        keys[1, 0, 9, 0] = torch.nan
        assert attend(*arguments).isnan().any(-1)[:, 0].tolist() == [False, True, False, False, False]
