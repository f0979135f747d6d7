"""A finished sequence-to-sequence run, loaded for use."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from eoslab.data.vocabulary import Vocabulary, encode_source
from eoslab.files import read_arrays, read_json
from eoslab.models.engines import decoding_module
from eoslab.models.generator import Generator
from eoslab.specs import Seq2SeqRun


class Trained:
    def __init__(self, run: Path, device: str = "cpu") -> None:
        """`run` is the path of the run's `run.json`."""
        self.spec = Seq2SeqRun.model_validate(read_json(run)["spec"])
        weights, notes = read_arrays(run.with_name("weights.safetensors"))
        self.source, self.target = Vocabulary(notes["source"]), Vocabulary(notes["target"])
        self.longest: int = notes["longest"]
        self.length_ratio: float = notes["length_ratio"]
        load = import_module(decoding_module(self.spec.model)).load
        self.model: Generator = load(self.spec.model, (len(self.source), len(self.target)), weights, device)

    def encode(self, sources: Sequence[Sequence[str]]) -> list[list[int]]:
        return [encode_source(self.source, words, self.spec.model) for words in sources]
