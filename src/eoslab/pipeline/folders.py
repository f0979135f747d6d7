"""Where each result lies.

A name holds a hash of all that decides the result. So a file that exists is never stale, whatever Snakemake
remembers, and going back to earlier settings finds the earlier results.
"""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from eoslab import revisions
from eoslab.config.corpora import Source
from eoslab.config.runs import Evaluation, Run
from eoslab.job import JOBS
from eoslab.slugs import slug
from eoslab.specs import (
    Corpus,
    Decoding,
    DyckData,
    DyckRun,
    FertilityRun,
    Seq2SeqRun,
    Spec,
    Split,
    digest,
)
from eoslab.train.record import RECORD, SPEC, WEIGHTS

S = TypeVar("S", bound=Spec, covariant=True)


@dataclass(frozen=True)
class Folder(Generic[S]):
    """`<prefix>-<settings and raised revisions>`, then `.<source of plug-ins>` if it uses any."""

    prefix: str
    spec: S

    @cached_property
    def uses(self) -> list[revisions.Use]:
        return revisions.uses(self.spec)

    @cached_property
    def stem(self) -> str:
        return f"{self.prefix}-{digest([self.spec.settings(), revisions.raised(self.uses)])}"

    @cached_property
    def path(self) -> str:
        plugged_in = revisions.plugged_in(self.uses)
        return f"{self.stem}.{digest(plugged_in)[:6]}" if plugged_in else self.stem

    @property
    def files(self) -> list[str]:
        """What the folder's job makes. The first is written last, and so marks it as finished."""
        raise NotImplementedError

    @property
    def marker(self) -> str:
        return self.files[0]


class DyckStrings(Folder[DyckData]):
    @property
    def files(self) -> list[str]:
        return [f"{self.path}/strings.safetensors"]


@dataclass(frozen=True)
class PreparedCorpus(Folder[Corpus]):
    source: Source

    @property
    def files(self) -> list[str]:
        return [f"{self.path}/{name}" for name in ("corpus.json", "pairs.jsonl", "valid.jsonl", "test.jsonl")]


@dataclass(frozen=True)
class LengthSplit(Folder[Split]):
    corpus: PreparedCorpus
    setting: str  # the config key of its cutoff

    @property
    def files(self) -> list[str]:
        parts = (f"{self.path}/{name}.jsonl" for name in ("train", "valid", "id", "ood"))
        return [f"{self.path}/split.json", *parts]


T = TypeVar("T", DyckRun, Seq2SeqRun, FertilityRun, covariant=True)


@dataclass(frozen=True)
class TrainedFolder(Folder[T]):
    data: DyckStrings | LengthSplit

    @property
    def files(self) -> list[str]:
        return [f"{self.path}/{name}" for name in (RECORD, WEIGHTS)]

    @property
    def weights(self) -> str:
        return self.files[1]

    @property
    def spec_file(self) -> str:
        return f"{self.path}/{SPEC}"


@dataclass(frozen=True)
class Result:
    """A cheap file in a run's folder. Its name follows its code too, so any edit makes it again."""

    prefix: str
    rule: str
    run: Folder[Spec]
    settings: Spec | None = None
    after: tuple[str, ...] = ()  # the names of its other inputs

    @cached_property
    def uses(self) -> list[revisions.Use]:
        own = revisions.uses(self.settings) if self.settings else []
        needed = () if self.rule == "score_outputs" else ("model", "condition")
        return own + [use for use in self.run.uses if use.kind in needed]

    @cached_property
    def code(self) -> str:
        return revisions.code(JOBS[self.rule].partition(":")[0], self.uses)

    @cached_property
    def path(self) -> str:
        own = revisions.uses(self.settings) if self.settings else []
        key = [self.settings and self.settings.settings(), revisions.raised(own), revisions.plugged_in(own)]
        return f"{self.run.path}/{self.prefix}-{digest([key, self.code, self.after])}.json"

    @property
    def name(self) -> str:
        return Path(self.path).stem


@dataclass(frozen=True)
class DyckRunFolder(TrainedFolder[DyckRun]):
    run: Run

    @cached_property
    def scores(self) -> Result:
        return Result("scores/dyck", "score_dyck", self)

    @property
    def results(self) -> list[Result]:
        return [self.scores]

    @property
    def parts(self) -> dict[str, str]:
        """The files from which the run's record is put together."""
        return {"trained": self.marker, "scores": self.scores.path}

    @property
    def targets(self) -> list[str]:
        return [*self.parts.values(), self.weights]


@dataclass(frozen=True)
class Seq2SeqRunFolder(TrainedFolder[Seq2SeqRun]):
    data: LengthSplit
    run: Run
    evaluation: Evaluation
    length_model: TrainedFolder[FertilityRun] | None
    twin: "Seq2SeqRunFolder | None"  # the same run with EOS

    @cached_property
    def decoded(self) -> list[Result]:
        after = (Path(self.length_model.path).name,) if self.length_model else ()
        return [Result(f"decoded/beam{d.beam}", "decode", self, d, after) for d in self.evaluation.decodings]

    @cached_property
    def scores(self) -> Result:
        after = tuple(result.name for result in self.decoded)
        return Result("scores/outputs", "score_outputs", self, self.evaluation.scoring, after)

    @cached_property
    def states(self) -> Result:
        after = (Path(self.twin.path).name,) if self.twin else ()
        return Result("scores/states", "score_states", self, self.evaluation.analysis, after)

    @property
    def results(self) -> list[Result]:
        return [*self.decoded, self.scores, self.states]

    @property
    def current_decoding(self) -> str:
        """The text of `decoding.json`, from which `eoslab.load` learns how the study decodes."""
        widest: Decoding = self.evaluation.decodings[-1]
        return json.dumps({"decoding": widest.settings(), "outputs": self.decoded[0].name}, sort_keys=True)

    @property
    def parts(self) -> dict[str, str]:
        fertility = {"fertility": self.length_model.marker} if self.length_model else {}
        return {"trained": self.marker, "scores": self.scores.path, "states": self.states.path} | fertility

    @property
    def targets(self) -> list[str]:
        weights = [folder.weights for folder in (self, self.length_model) if folder]
        return [*self.parts.values(), *weights, f"{self.path}/decoding.json"]


RunFolder = DyckRunFolder | Seq2SeqRunFolder


def is_scored(folder: RunFolder) -> bool:
    return all(Path(path).exists() for path in folder.parts.values())


def place(run: Run, twin: RunFolder | None) -> RunFolder:
    spec, evaluation, at = run.spec, run.evaluation, run.setting or "own"
    data, runs = (f"results/{kind}/{slug(run.experiment)}" for kind in ("data", "runs"))
    prefix = f"{runs}/{slug(run.model)}-{at}-{spec.condition}-seed{spec.seed}"
    if isinstance(spec, DyckRun):
        return DyckRunFolder(prefix, spec, DyckStrings(f"{data}/m{at}-seed{spec.seed}", spec.data), run)
    assert evaluation
    assert not isinstance(twin, DyckRunFolder)
    corpus = PreparedCorpus(f"{data}/corpus", spec.data.corpus, evaluation.source)
    split = LengthSplit(f"{data}/split-{at}", spec.data, corpus, f"{evaluation.key}.cutoffs")
    length_model = None
    if evaluation.length_model:
        fertility = FertilityRun(data=spec.data, model=evaluation.length_model, seed=spec.seed)
        length_model = TrainedFolder(f"{runs}/fertility/fertility-{at}-seed{spec.seed}", fertility, split)
    return Seq2SeqRunFolder(prefix, spec, split, run, evaluation, length_model, twin)
