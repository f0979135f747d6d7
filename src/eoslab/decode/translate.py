"""Decodes new text with a trained run, exactly as the pipeline decodes its test sets."""

import sys
from pathlib import Path

from eoslab.data.prepare import MAX_TOKENS
from eoslab.data.reader.pairs import clean
from eoslab.data.tokenizers import detokenize, tokenize
from eoslab.decode.stops import Aids, generate
from eoslab.decode.trained import Trained
from eoslab.errors import EoslabError
from eoslab.files import read_arrays, read_json
from eoslab.specs import Decoding, Stop
from eoslab.train.conditions import CONDITIONS


class Translator:
    def __init__(self, folder: Path, stop: Stop | None, beam: int, length: int | None) -> None:
        run = folder if folder.name == "run.json" else folder / "run.json"
        if not run.is_file():
            raise EoslabError(f"{folder} is not a finished run. results/<scale>/runs.csv lists the folders.")
        if "kind" not in read_json(run)["spec"]["model"]:
            raise EoslabError(f"{folder} is not a sequence-to-sequence model, so it cannot translate.")
        self.trained, self.aids, self.length = Trained(run), Aids(), length
        stop = self._choose(stop, beam)
        # Search as the pipeline last did with this run.
        used = sorted(run.parent.glob("decoded/*.spec.json"), key=lambda path: path.stat().st_mtime)
        earlier = Decoding.model_validate(read_json(used[-1])) if used else Decoding(stops=())
        self.decoding = earlier.model_copy(update={"stops": (stop,), "beam": beam})
        if stop in ("fertility", "probe"):
            saved = read_arrays(self._stop_model(run.parent, stop))
            self.aids = Aids(fertility=saved) if stop == "fertility" else Aids(probe=saved[0])

    def _choose(self, stop: Stop | None, beam: int) -> Stop:
        stop = stop or ("oracle" if self.length else "eos")
        if stop == "eos" and not CONDITIONS[self.trained.spec.condition].ends_in_eos:
            raise EoslabError(
                "This model was trained without EOS, so it never stops by itself. Give it a way to: "
                "--stop fertility, --stop proportional, --stop probe, or --length N."
            )
        if (stop == "oracle") != bool(self.length):
            raise EoslabError("--stop oracle needs --length N, and no other stop rule takes a length.")
        if stop == "probe" and beam > 1:
            raise EoslabError("--stop probe is greedy only: leave --beam at 1.")
        return stop

    @staticmethod
    def _stop_model(folder: Path, stop: str) -> Path:
        found = sorted(folder.glob(f"stops/{stop}*.safetensors"), key=lambda path: path.stat().st_mtime)
        if not found:
            raise EoslabError(
                f"{folder} has no {stop} model. Add {stop} to its experiment's `stops`, and run."
            )
        if len(found) > 1:
            print(f"Using the newest of {len(found)} {stop} models, {found[-1].name}.", file=sys.stderr)
        return found[-1]

    def __call__(self, lines: list[str]) -> list[str]:
        """One output a line; a blank line stays blank."""
        corpus = self.trained.spec.data.corpus
        sources = [tokenize(corpus.source_tokenizer, clean(line)) for line in lines]
        for number, source in enumerate(sources, 1):
            if len(source) > MAX_TOKENS:
                raise EoslabError(f"Line {number} has {len(source)} tokens; the limit is {MAX_TOKENS}.")
        if unknown := {word for source in sources for word in source} - set(self.trained.source.words):
            print(f"Not in the model's vocabulary: {' '.join(sorted(unknown)[:20])}", file=sys.stderr)
        if not any(sources):
            return [""] * len(lines)
        self.aids.oracle_lengths = [self.length or 0 for source in sources if source]
        (found,) = generate(self.trained, list(filter(None, sources)), self.decoding, self.aids).values()
        outputs = iter(found)
        return [detokenize(corpus.target_tokenizer, next(outputs)) if source else "" for source in sources]
