"""Hugging Face models of random weights in a folder, so that no test downloads one."""

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

_TOKENS = ["<pad>", "</s>", "<unk>", "▁", *"abcde", *(f"▁{letter}" for letter in "abcd")]
WORDS = len(_TOKENS) + 1  # in eoslab's vocabulary, which has four special tokens


def save(folder, kind):
    """Its tokeniser makes one token of the words a to d, and two of e."""
    merges = [("▁", letter) for letter in "abcd"]
    tokenizer = Tokenizer(
        models.BPE({token: n for n, token in enumerate(_TOKENS)}, merges, unk_token="<unk>")
    )
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    special = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
    torch.manual_seed(0)
    shared = {"vocab_size": len(_TOKENS), "eos_token_id": 1, "pad_token_id": 0}
    if kind == "causal":
        config = transformers.LlamaConfig(
            hidden_size=16, intermediate_size=16, num_hidden_layers=2, num_attention_heads=2, **shared
        )
        transformers.LlamaForCausalLM(config).save_pretrained(folder)
    else:
        config = transformers.T5Config(
            d_model=16, d_ff=16, d_kv=8, num_layers=2, num_heads=2, decoder_start_token_id=0, **shared
        )
        transformers.T5ForConditionalGeneration(config).save_pretrained(folder)
    return folder
