"""Which module implements a model.

These are imported by name, so that a run loads, and goes stale with, only the one that it uses.
"""

from eoslab.specs import DyckModel, Rnn, Seq2SeqModel


def training_module(model: DyckModel | Seq2SeqModel) -> str:
    """The module with the model's `Learner`."""
    if isinstance(model, DyckModel):
        return f"eoslab.models.dyck_{model.engine}"
    if isinstance(model, Rnn):
        return "eoslab.models.rnn_fused" if model.engine == "fused" else "eoslab.models.rnn"
    return "eoslab.models.opennmt.learner"


def decoding_module(model: Seq2SeqModel) -> str:
    """The module whose `load` gives a `Generator`."""
    return "eoslab.models.rnn" if isinstance(model, Rnn) else "eoslab.models.opennmt.generator"
