"""A Hugging Face model to fine-tune."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self

import eoslab
from eoslab.data import hub
from eoslab.files import Arrays, sha256
from eoslab.specs import (
    BatchSize,
    Hub,
    Many,
    NonNegative,
    Positive,
    Schedule,
    Seq2SeqRun,
    Tokenizer,
    Width,
    Workload,
    digest,
)

if TYPE_CHECKING:
    from eoslab.models.generator import Generator
    from eoslab.models.learner import Learner, Pairs


@cache
def _checksum(folder: Path) -> str:
    return digest({path.name: sha256(path) for path in folder.glob("[!.]*") if path.is_file()})


@eoslab.model("pretrained")
class Pretrained(eoslab.Model):
    """A causal or encoder-decoder model from Hugging Face, with its own tokeniser."""

    takes_adversary: ClassVar[bool] = False

    name: str
    """The model's name on the hub, or its folder."""
    revision: str | None = None
    """The branch, tag or commit on the hub. The run's record has the commit that was used."""
    checksum: str | None = None
    """That of a folder's files. eoslab fills it in, so that new weights make new runs."""
    hidden: Width = 768
    batch_size: BatchSize = 16
    rate: Positive = 3e-4
    clip: NonNegative = 1.0
    schedule: Schedule = "one_cycle"
    steps: Many | None = 500

    @property
    def origin(self) -> Hub:
        return Hub(name=self.name, revision=self.revision, checksum=self.checksum)

    def settled(self, adversary: bool, device: str) -> Self:
        if not find_spec("transformers"):
            raise eoslab.EoslabError(hub.INSTALL)
        if "vocabulary" in self.settings():
            raise eoslab.EoslabError(
                "A pretrained model keeps its own vocabulary, so leave `vocabulary` out."
            )
        folder = Path(self.name)
        return self.model_copy(update={"checksum": _checksum(folder.resolve())}) if folder.is_dir() else self

    def tokenizer(self) -> Tokenizer:
        return Tokenizer(kind="pretrained", hub=self.origin)

    def versions(self) -> dict[str, str]:
        commit = self.checksum or hub.commit(self.origin)
        return {Path(self.name).name if self.checksum else self.name: commit}

    def learner(self, run: Seq2SeqRun, sizes: tuple[int, int], longest: int, device: str) -> "Learner[Pairs]":
        from eoslab.models import pretrained

        return pretrained.Learner(run, self, device)

    def generator(self, sizes: tuple[int, int], weights: Arrays, device: str) -> "Generator":
        from eoslab.models import pretrained

        return pretrained.load(self, weights, device)

    def workload(self) -> Workload:
        return Workload(200 * self.hidden**2, 50e9, 0.5, 15)

    def provide(self) -> None:
        from eoslab.models import pretrained

        pretrained.Network(self)
