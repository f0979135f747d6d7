"""Hugging Face models and their tokenisers, by name or from a folder. No remote code is ever run."""

import re
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from eoslab.core.errors import EoslabError
from eoslab.core.specs.data import Hub
from eoslab.core.vocabulary import UNKNOWN

INSTALL = "A pretrained model needs the `transformers` package: pip install 'transformers>=5'"


def fetch(kind: str, hub: Hub, **options: Any) -> Any:
    """`kind` is one of the library's `Auto` classes."""
    try:
        library = import_module("transformers")
    except ImportError:
        raise EoslabError(INSTALL) from None
    library.logging.disable_progress_bar()
    loader = getattr(library, kind).from_pretrained
    try:
        return loader(hub.name, revision=hub.revision, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        raise EoslabError(f"Cannot load the pretrained model {hub.name!r}: {error}") from None


@cache
def tokenizer(hub: Hub) -> Any:
    return fetch("AutoTokenizer", hub)


def commit(hub: Hub) -> str:
    """The cache keeps each file under the hash of its commit."""
    fetch("AutoConfig", hub)
    cached = import_module("huggingface_hub").try_to_load_from_cache(
        hub.name, "config.json", revision=hub.revision
    )
    return Path(cached).parent.name


def _spaceless(token: str) -> str:
    return re.sub(r"[\s%]", lambda found: quote(found[0]), token)


@cache
def words(hub: Hub) -> dict[str, int]:
    """Each token with its id. EOS, padding and the other special tokens are not words."""
    own = tokenizer(hub).get_vocab()
    special = set(tokenizer(hub).all_special_ids)
    return {_spaceless(token): own[token] for token in sorted(own, key=own.get) if own[token] not in special}


def tokenize(hub: Hub, text: str) -> list[str]:
    tokens = tokenizer(hub).tokenize(text, add_special_tokens=False, split_special_tokens=True)
    return [_spaceless(token) for token in tokens]


def detokenize(hub: Hub, tokens: Sequence[str]) -> str:
    stretches = " ".join(tokens).split(UNKNOWN)
    join = tokenizer(hub).convert_tokens_to_string
    return UNKNOWN.join(join([unquote(token) for token in one.split()]) for one in stretches).strip()
