"""How eoslab's engines name and stack the weights of OpenNMT's Transformer."""

_EMBEDDING = "{}.embeddings.make_embedding.emb_luts.0.weight"
SINUSOIDS = "encoder.embeddings.make_embedding.pe.pe"
_QKV = "linear_query", "linear_keys", "linear_values"


def layout(layers: int) -> dict[str, list[str]]:
    """Each of an engine's weights, with those of OpenNMT that it stacks."""
    modules = {name: [name] for name in ("generator", "encoder.layer_norm", "decoder.layer_norm")}
    for n in range(layers):
        encoder = f"encoder.transformer.{n}"
        decoder = f"decoder.transformer_layers.{n}"
        for ours, theirs, attends, norm, inputs in (
            (f"encoder{n}.self", encoder, "self_attn", "layer_norm", {"qkv": _QKV}),
            (f"decoder{n}.self", decoder, "self_attn", "layer_norm_1", {"qkv": _QKV}),
            (f"decoder{n}.cross", decoder, "context_attn", "layer_norm_2", {"q": _QKV[:1], "kv": _QKV[1:]}),
        ):
            modules[f"{ours}.norm"] = [f"{theirs}.{norm}"]
            for part, names in (inputs | {"out": ("final_linear",)}).items():
                modules[f"{ours}.{part}"] = [f"{theirs}.{attends}.{name}" for name in names]
        for ours, theirs in ((f"encoder{n}.feed", encoder), (f"decoder{n}.feed", decoder)):
            for part, name in {"norm": "layer_norm", "in": "w_1", "out": "w_2"}.items():
                modules[f"{ours}.{part}"] = [f"{theirs}.feed_forward.{name}"]
    weights = {
        f"{ours}.{kind}": [f"{name}.{kind}" for name in theirs]
        for ours, theirs in modules.items()
        for kind in ("weight", "bias")
    }
    return weights | {side: [_EMBEDDING.format(side)] for side in ("encoder", "decoder")}
