"""A GPU for machines that have none: it computes on the CPU, but is as strict about devices as CUDA is."""

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

CARD = torch.device("cuda", 0)
_RECURRENT = {"lstm", "gru"}


def on_card(tensor):
    return getattr(tensor.untyped_storage(), "on_card", False)


def _marked(result):
    for tensor in tree_leaves(result):
        if isinstance(tensor, torch.Tensor):
            tensor.untyped_storage().on_card = True
    return result


def _device_type(value):
    return torch.device(value).type if isinstance(value, str | torch.device) else None


class StandInCard(TorchFunctionMode):
    def __enter__(self):
        self._name, torch.cuda.get_device_name = torch.cuda.get_device_name, lambda *_: "a stand-in card"
        return super().__enter__()

    def __exit__(self, *error):
        torch.cuda.get_device_name = self._name
        return super().__exit__(*error)

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), function.__name__
        if name == "__get__":
            attribute, result = function.__self__.__name__, function(*args)
            if attribute == "device" and on_card(args[0]):
                return CARD
            return _marked(result) if attribute == "grad" and on_card(args[0]) else result
        if name in ("to", "cpu", "cuda"):
            return self._move(name, *args, **kwargs)
        if name in ("__set__", "copy_", "_has_compatible_shallow_copy_type", "_parse_to", "backward"):
            return function(*args, **kwargs)
        if name in ("numpy", "__array__") and on_card(args[0]):
            raise TypeError("can't convert a cuda tensor to numpy")

        wanted = _device_type(kwargs.get("device"))
        if wanted == "cuda":
            kwargs["device"] = "cpu"
        tensors = [one for one in tree_leaves((args, kwargs)) if isinstance(one, torch.Tensor)]
        there = any(map(on_card, tensors))
        if there:
            self._check(name, args, tensors)
        result = function(*args, **kwargs)
        if wanted == "cuda" or (there and not wanted):
            stays = {"_pack_padded_sequence": 1, "_pad_packed_sequence": 1}.get(name)  # lengths, on the CPU
            _marked(result[:stays] if stays else result)
        return result

    @staticmethod
    def _move(name, tensor, *args, **kwargs):
        given = [*args, *kwargs.values()]
        likes = [one for one in given if isinstance(one, torch.Tensor)]
        types = ["cuda" if on_card(one) else "cpu" for one in likes] + list(
            filter(None, map(_device_type, given))
        )
        there = name == "cuda" or (name == "to" and (types == ["cuda"] if types else on_card(tensor)))
        dtype = next(
            (getattr(one, "dtype", one) for one in given if isinstance(one, torch.dtype | torch.Tensor)), None
        )
        result = tensor.to(dtype or tensor.dtype, copy=there != on_card(tensor))
        return _marked(result) if there else result

    @staticmethod
    def _check(name, args, tensors):
        allowed = []  # to be on the CPU
        if name in ("_pack_padded_sequence", "_pad_packed_sequence") or (
            name in _RECURRENT and isinstance(args[1], torch.Tensor) and not args[1].is_floating_point()
        ):
            if on_card(args[1]):
                raise RuntimeError("lengths should be a CPU tensor")
            allowed = [args[1]]
        if name in _RECURRENT and not all(h.is_contiguous() for h in tree_leaves(args[1 + len(allowed)])):
            raise RuntimeError("rnn: hx is not contiguous")
        if name in ("__getitem__", "__setitem__") and on_card(args[0]):
            allowed = tree_leaves(args[1])
        if any(
            one.dim() and not on_card(one) and not any(one is other for other in allowed) for one in tensors
        ):
            raise RuntimeError(f"Expected all tensors to be on the same device, in {name}")
