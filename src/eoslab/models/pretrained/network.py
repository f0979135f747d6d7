"""Makes a Hugging Face model, causal or encoder-decoder, speak eoslab's ids."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from eoslab.core.errors import EoslabError
from eoslab.core.files import Arrays
from eoslab.core.specs.runs import Seq2SeqRun
from eoslab.core.vocabulary import EOS, PAD
from eoslab.engines.network import TeacherForcing
from eoslab.engines.torch_learner import load_arrays
from eoslab.models.pretrained import hub
from eoslab.models.pretrained.settings import Pretrained

_NEVER = -1e4  # the logit of an id that the model has no token for


def _with_dropout(config: Any, share: float) -> Any:
    for name, value in config.to_dict().items():
        if ("dropout" in name or name.endswith("pdrop")) and isinstance(value, float):
            setattr(config, name, share)
    return config


class Network(nn.Module):
    """A `Generator`. A causal model reads the source, a line break and the target."""

    ids: Tensor

    def __init__(self, spec: Pretrained) -> None:
        super().__init__()
        config = _with_dropout(hub.fetch("AutoConfig", spec.origin), spec.dropout)
        own = hub.tokenizer(spec.origin)
        self.causal = not config.is_encoder_decoder
        kind = "AutoModelForCausalLM" if self.causal else "AutoModelForSeq2SeqLM"
        self.model = hub.fetch(kind, spec.origin, config=config, dtype=torch.float32)
        if (end := own.eos_token_id) is None:
            raise EoslabError(f"{spec.name} has no EOS token, so it is not a model that generates text.")
        unknown = end if own.unk_token_id is None else own.unk_token_id
        breaks = own.encode("\n", add_special_tokens=False) or [end]
        start = breaks[-1] if self.causal else config.decoder_start_token_id
        ids = [unknown, end, start, end, *hub.words(spec.origin).values()]
        self.register_buffer("ids", torch.tensor(ids), persistent=False)
        self.positions: int = getattr(config, "max_position_embeddings", None) or 10**9

    def _prompt(self, sources: Tensor) -> dict[str, Any]:
        """An encoder's input ends in EOS, as in pretraining. A causal model's has its padding on the left."""
        if self.causal:
            moved = sources.gather(1, (sources != PAD).int().argsort(dim=1, stable=True))
            return {"input_ids": self.ids[moved], "attention_mask": moved != PAD}
        ended = nn.functional.pad(sources, (0, 1), value=PAD).scatter(1, (sources != PAD).sum(1, True), EOS)
        self._fits(ended.shape[1])
        encoded = self.model.get_encoder()(input_ids=self.ids[ended], attention_mask=ended != PAD)
        return {"encoder_outputs": (encoded.last_hidden_state,), "attention_mask": ended != PAD}

    def _fits(self, length: int) -> None:
        if length > self.positions:
            raise EoslabError(
                f"The pretrained model has {self.positions} positions, and a sequence needs {length}. "
                "Use shorter examples, or lower `max_length`."
            )

    def _read(self, tokens: Tensor, context: dict[str, Any], cached: bool) -> tuple[Tensor, Tensor]:
        """Read `tokens` (B, T) after `context`, and bring that up to date."""
        ids = self.ids[tokens]
        count = tokens.shape[1]
        if self.causal:
            ids = torch.cat([context.pop("input_ids", ids[:, :0]), ids], 1)
            mask = context["attention_mask"] = torch.cat([context["attention_mask"], tokens >= 0], 1)
            self._fits(int(mask.sum(1).max()))
            inputs: dict[str, Any] = {
                "input_ids": ids,
                "position_ids": (mask.cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :],
            }
            inputs["logits_to_keep"] = count
        else:
            self._fits(
                count + (context["past_key_values"].get_seq_length() if "past_key_values" in context else 0)
            )
            inputs = {"decoder_input_ids": ids}
        found = self.model(**inputs, **context, use_cache=cached, output_hidden_states=True)
        context["past_key_values"] = found.past_key_values
        states = (found.hidden_states if self.causal else found.decoder_hidden_states)[-1][:, -count:]
        logits = nn.functional.pad(
            found.logits[:, -count:].index_select(2, self.ids[EOS:]), (EOS, 0), value=_NEVER
        )
        return logits, states

    def forward(self, sources: Tensor, prefix: Tensor) -> tuple[Tensor, Tensor]:
        return self._read(prefix, self._prompt(sources), cached=False)

    def start(self, sources: np.ndarray) -> None:
        self._context = self._prompt(torch.tensor(sources, device=self.ids.device))

    def step(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        logits, states = self._read(tokens.to(self.ids.device)[:, None], self._context, cached=True)
        return logits[:, 0], states[:, 0]

    def select(self, rows: Tensor) -> None:
        context = self._context
        rows = rows.to(self.ids.device)
        context["past_key_values"].reorder_cache(rows)
        context["attention_mask"] = context["attention_mask"][rows]
        if not self.causal:
            context["encoder_outputs"] = (context["encoder_outputs"][0][rows],)


class PretrainedLearner(TeacherForcing):
    def __init__(self, run: Seq2SeqRun, spec: Pretrained, device: str) -> None:
        torch.manual_seed(run.seed)
        super().__init__(spec, Network(spec).train(), run.seed, device)


def load(spec: Pretrained, weights: Arrays, device: str) -> Network:
    load_arrays(network := Network(spec), weights)
    return network.to(device).eval()
