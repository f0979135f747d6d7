"""What `eoslab.load` gives: a finished run that decodes new text exactly as the study decodes its tests."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import ValidationError
from torch import nn

from eoslab.config.reading import plugins_here
from eoslab.core import plugins, registry, roles
from eoslab.core.errors import EoslabError
from eoslab.core.files import Arrays, read_arrays, read_json
from eoslab.core.specs.dyck import DyckRun
from eoslab.core.specs.evaluation import Decoding
from eoslab.core.specs.runs import FertilityRun, run_class
from eoslab.core.vocabulary import BOS, SPECIALS, UNK, UNKNOWN
from eoslab.data.prepare import MAX_TOKENS
from eoslab.data.reader.pairs import clean
from eoslab.data.tokenizers import detokenize, tokenize
from eoslab.evaluate.decode.dyck import state_reader
from eoslab.evaluate.decode.layers import trace_layers, trace_one_pass
from eoslab.evaluate.decode.readout import read_out
from eoslab.evaluate.decode.states import trace
from eoslab.evaluate.decode.stops import generate, generate_without_references
from eoslab.evaluate.decode.trained import LONGEST, Trained
from eoslab.models.decoder.model import DecoderOnly
from eoslab.models.dyck.network import LanguageModel
from eoslab.store.migrations.records import last_decoding
from eoslab.train.record import DECODING, RECORD, WEIGHTS, read_run

_IF_A_PLUGIN = "If it is a plug-in's, import that, or name it in config.yaml."
_BRACKETS = "([{<", ")]}>"


def open_run(path: Path) -> "OpenedRun | OpenedDyckRun":
    """Open a finished run, given its folder or one of its files."""
    folder = path.parent if path.name in (RECORD, WEIGHTS) else path
    if not (folder / RECORD).is_file():
        raise EoslabError(f"{path} is not a finished run. results/<scale>/runs.csv lists the folders.")
    spec = read_run(folder)["spec"]
    opened = OpenedDyckRun if run_class(spec) is DyckRun else OpenedRun
    if run_class(spec) is FertilityRun:
        raise EoslabError(f"{path} is not a sequence-to-sequence model, so it cannot translate.")
    settings = DyckRun if opened is OpenedDyckRun else _find(registry.models, spec["model"]["kind"]).define
    if issubclass(settings, DecoderOnly):
        _find(registry.schemes, spec["model"]["positions"])
        _find(registry.mixers, spec["model"].get("mixer", settings.model_fields["mixer"].default))
    with suppress(ValidationError):
        return opened(folder)
    plugins.load(plugins_here())  # for a part that only a layer or an intervention names
    try:
        return opened(folder)
    except ValidationError as error:
        raise EoslabError(
            f"{folder}: {error.errors()[0]['msg'].removeprefix('Value error, ')}. {_IF_A_PLUGIN}"
        ) from None


def _find(kind: registry.Registry[Any], name: str) -> Any:
    """Look a part up, loading the plug-ins of the working folder's config if need be. A run names no code."""
    if name not in kind:
        plugins.load(plugins_here())
    try:
        return kind[name]
    except EoslabError as error:
        raise EoslabError(f"{error} {_IF_A_PLUGIN}") from None


def _newest(paths: Iterable[Path]) -> Path | None:
    return max(paths, key=lambda path: path.stat().st_mtime, default=None)


class Trace(NamedTuple):
    """What a model computed as it wrote one output."""

    output: list[str]
    tokens: list[str]  # that the layers read, one for each row below
    states: dict[str, np.ndarray]  # (rows, units), by layer
    attention: dict[str, np.ndarray]  # (heads, rows, keys), by layer


class OpenedRun:
    """A finished sequence-to-sequence run."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._trained = Trained.load(folder / WEIGHTS)
        self._corpus = self._trained.spec.data.corpus

    def translate(
        self, texts: Iterable[str], stop: str | None = None, beam: int = 1, length: int | None = None
    ) -> list[str]:
        """One output for each of `texts`; a blank one stays blank. With `length`, you are the oracle."""
        if isinstance(texts, str):
            raise EoslabError("translate takes a list of texts, such as ['jump twice'].")
        sources = self._tokenized(texts)
        outputs = iter(self._decode(list(filter(None, sources)), stop, beam, length))
        written = (
            detokenize(self._corpus.target_tokenizer, next(outputs)) if source else "" for source in sources
        )
        return [text.replace(UNKNOWN, SPECIALS[UNK]) for text in written]

    def states(
        self, text: str | Iterable[str], stop: str | None = None, length: int | None = None
    ) -> np.ndarray | list[np.ndarray]:
        """The decoder's state (steps, units) as it writes each token of its greedy output for `text`.

        Given many texts, it returns a list.
        """
        sources, outputs = self._greedy([text] if isinstance(text, str) else text, stop, length)
        trained = self._trained
        if self._corpus.readout == "generated":
            states = [traced.states[:-1] for traced in trace(trained.model, sources, outputs)]
        else:
            read = read_out(trained.network, sources, list(map(len, outputs)), trained.device)
            states = [own for _, _, own in sorted(read, key=lambda found: found[0])]
        return states[0] if isinstance(text, str) else states

    def trace(self, texts: Iterable[str], stop: str | None = None, length: int | None = None) -> list[Trace]:
        """Every layer's states and attention maps, as the model writes its greedy output for each text."""
        if isinstance(texts, str):
            raise EoslabError("trace takes a list of texts, such as ['jump twice'].")
        trained = self._trained
        sources, outputs = self._greedy(texts, stop, length)
        if self._corpus.readout != "generated":
            return list(map(self._trace_of_one_pass, sources, outputs))
        traces = []
        for source, output, layers in zip(
            sources, outputs, trace_layers(trained.model, sources, outputs), strict=True
        ):
            read = [*trained.source.decode(source), SPECIALS[BOS], *trained.target.decode(output)]
            rows = len(next(iter(layers.states.values())))
            tokens = [token.replace(UNKNOWN, SPECIALS[UNK]) for token in read[-rows:]]
            traces.append(Trace(tokens[rows - len(output) :], tokens, layers.states, layers.attention))
        return traces

    def _trace_of_one_pass(self, source: list[int], output: list[int]) -> Trace:
        trained = self._trained
        layers = trace_one_pass(trained.network, source, len(output))
        blanks = [SPECIALS[BOS]] * len(output) if self._corpus.readout == "blanks" else []
        read = [token.replace(UNKNOWN, SPECIALS[UNK]) for token in trained.source.decode(source)] + blanks
        rows = len(next(iter(layers.states.values())))
        return Trace(trained.target.decode(output), read[-rows:], layers.states, layers.attention)

    def _greedy(
        self, texts: Iterable[str], stop: str | None, length: int | None
    ) -> tuple[list[list[int]], list[list[int]]]:
        """The ids of each source, and of its greedy output."""
        trained = self._trained
        sources = self._tokenized(texts)
        if not all(sources):
            raise EoslabError("states and trace need texts that are not blank.")
        if not (stop or length or trained.knows_eos or self._corpus.readout != "generated"):
            stop = roles.predicted_stop() if self._fitted_file(roles.predicted_stop()) else "proportional"
        return trained.encode(sources), list(
            map(trained.target.encode, self._decode(sources, stop, 1, length))
        )

    @property
    def network(self) -> nn.Module:
        """The PyTorch module, with the run's weights."""
        return self._trained.network

    def _tokenized(self, texts: Iterable[str]) -> list[list[str]]:
        sources = [tokenize(self._corpus.source_tokenizer, clean(text)) for text in texts]
        for number, source in enumerate(sources, 1):
            if len(source) > MAX_TOKENS:
                raise EoslabError(f"Line {number} has {len(source)} tokens; the limit is {MAX_TOKENS}.")
        if unknown := {word for source in sources for word in source} - set(self._trained.source.words):
            print(f"Not in the model's vocabulary: {' '.join(sorted(unknown)[:20])}", file=sys.stderr)
        return sources

    def _decode(
        self, sources: list[list[str]], stop: str | None, beam: int, length: int | None
    ) -> list[list[str]]:
        if self._corpus.readout != "generated":
            return self._read_out(sources, stop, beam, length)
        rule = _find(registry.stops, stop or (roles.own_stop() if length is None else roles.oracle()))
        if beam < 1 or not (length is None or 1 <= length <= LONGEST):
            raise EoslabError(f"The beam should be at least 1, and a length from 1 to {LONGEST}.")
        if rule.needs_eos and not self._trained.knows_eos:
            raise EoslabError(
                "This model was trained without EOS, so it never stops by itself. Give it a way to: "
                "--stop fertility, --stop proportional, --stop probe, or --length N."
            )
        if rule.oracle != bool(length):
            raise EoslabError("--stop oracle needs --length N, and no other stop rule takes a length.")
        if rule.greedy_only and beam > 1:
            raise EoslabError(f"--stop {rule.name} is greedy only: leave --beam at 1.")
        fitted = {rule.name: self._fitted(rule.name)} if rule.fit or rule.length_model else {}
        if not sources:
            return []
        chosen = {"stops": (rule.name,), "beam": beam, "past_gold": 0} | (
            {"length_penalty": 0.0} if beam == 1 else {}
        )
        decoding = self._study()[0].model_copy(update=chosen)
        if length:
            return generate(self._trained, sources, decoding, [length] * len(sources), fitted)[0][rule.name]
        return generate_without_references(self._trained, sources, decoding, fitted)

    def _read_out(
        self, sources: list[list[str]], stop: str | None, beam: int, length: int | None
    ) -> list[list[str]]:
        is_aligned = self._corpus.readout == "aligned"
        if (
            stop not in (None, roles.oracle())
            or beam != 1
            or is_aligned == bool(length and 0 < length <= LONGEST)
        ):
            rule = "at each token, so it takes no length" if is_aligned else "at blanks, so it needs a length"
            raise EoslabError(f"This model is read out {rule}, and takes no stop rule or beam.")
        lengths = [length or len(source) for source in sources]
        return generate(self._trained, sources, Decoding(stops=(roles.oracle(),)), lengths)[0][roles.oracle()]

    def _study(self) -> tuple[Decoding, str]:
        """How the study decodes this run now, and the name of its greedy outputs."""
        if (self._folder / DECODING).exists():
            current = read_json(self._folder / DECODING)
            return Decoding.model_validate(current["decoding"]), current["outputs"]
        return last_decoding(self._folder), ""

    def _fitted_file(self, stop: str) -> Path | None:
        stops = self._folder / "stops"
        current = stops / self._study()[1] / f"{stop}.safetensors"
        return current if current.exists() else _newest(stops.glob(f"**/{stop}[-.]*safetensors"))

    def _fitted(self, stop: str) -> tuple[Arrays, Any]:
        if not (path := self._fitted_file(stop)):
            raise EoslabError(
                f"{self._folder} has no {stop} model. Add {stop} to its experiment's `stops`, and run."
            )
        return read_arrays(path)


class OpenedDyckRun:
    """A finished Dyck run."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._spec = DyckRun.model_validate(read_run(folder)["spec"])
        self._weights, notes = read_arrays(folder / WEIGHTS)
        self._read = state_reader(self._spec, self._weights, notes)

    def translate(self, *_: object, **__: object) -> list[str]:
        raise EoslabError(f"{self._folder} is not a sequence-to-sequence model, so it cannot translate.")

    @property
    def network(self) -> nn.Module:
        return LanguageModel(self._weights).eval()

    def states(self, text: str | Iterable[str]) -> np.ndarray | list[np.ndarray]:
        """The state (brackets, units) after each bracket of a text such as `( [ ] )`, or `a b B A`."""
        return self._states(text) if isinstance(text, str) else list(map(self._states, text))

    def _states(self, text: str) -> np.ndarray:
        types = self._spec.data.bracket_types
        letters = "abcdefghijklmnopqrstuvwxyz"
        ids = {
            symbol: side * types + kind
            for alphabet in (_BRACKETS, (letters, letters.upper()))
            for side, symbols in enumerate(alphabet)
            for kind, symbol in enumerate(symbols[:types])
        }
        brackets = "".join(text.split())
        if not brackets or set(brackets) - set(ids):
            raise EoslabError(f"A Dyck model reads a string of these brackets: {' '.join(ids)}")
        string = np.array([[ids[bracket] for bracket in brackets]], np.uint8)
        return self._read(string)[0]
