"""The config keys of a user's own data."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from eoslab.config.corpora import Source, guess_for, guess_from, located, name_of, options_of
from eoslab.config.seq2seq import Seq2Seq
from eoslab.config.validation import validated
from eoslab.config.values import (
    Files,
    Some,
    TaskName,
)
from eoslab.core.specs.data import Corpus, Layout, Tokenizer

TokenizerName = Literal["whitespace", "characters", "moses"]


def _for_each_side(value: object) -> object:
    return (value, value) if isinstance(value, str) else value


class FromFiles(Seq2Seq, Layout):
    name: str | None = None
    """What tables and records call the corpus, if not its file's name."""
    origin: str | None = None
    """Where the corpus is from, for the record."""

    def layout(self) -> Layout:
        return Layout(**{key: getattr(self, key) for key in Layout.model_fields})


class Dataset(FromFiles):
    path: Files | None = None
    """A file of pairs, or two aligned files."""
    valid: Files | None = None
    """Your validation file. With `path` and `test` it makes an official split, which is kept exactly."""
    test: Files | None = None
    """Your test file. Without `cutoffs`, the cutoff is then the greatest length in training."""
    task: TaskName | None = None
    """A task that generates the pairs, in place of `path`."""
    task_options: dict[str, Any] = {}
    """The task's sizes and lengths."""
    models: Some[str] = ["lstm"]
    tokenizer: Annotated[tuple[TokenizerName, TokenizerName], BeforeValidator(_for_each_side)] = (
        "whitespace",
        "whitespace",
    )
    """How text is cut into tokens: `whitespace`, `characters` or `moses`, or a list of the source's
    and the target's. A pretrained model uses its own way instead."""
    languages: tuple[str, str] | None = None
    """The source's and the target's, such as `[de, en]`. `moses` needs them, and BLEU heeds the second."""
    drop_final_punctuation: bool = False
    """Whether to take a last punctuation mark, which would stand in for EOS, off each target. `translation`
    always does."""
    drop_final: Annotated[str, Field(min_length=1)] | None = None
    """A marker, such as `$`, to take off the end of each target."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if bool(self.path) == bool(self.task):
            raise ValueError("give either the `path` of a corpus or a `task` that generates one")
        if self.path and self.task_options:
            raise ValueError("`task_options` needs a `task`")
        if self.valid and not (self.path and self.test):
            raise ValueError("`valid` needs `path` and `test` beside it")
        if not self.cutoffs and not self.test:
            raise ValueError("give `cutoffs`, such as [10] or the quantile [0.8], or a `test` file")
        if "moses" in self.tokenizer and not self.languages:
            raise ValueError("`tokenizer: moses` needs `languages`, such as [de, en]")
        return self

    def target_language(self) -> str | None:
        return self.languages[1] if self.languages else None

    def source(self, key: str) -> Source:
        files, checksums = located(self.path or [], f"{key}.path")
        test_files, test_checksums = located(self.test or [], f"{key}.test")
        valid_files, valid_checksums = located(self.valid or [], f"{key}.valid")
        source, target = (
            Tokenizer(kind=kind, language=language if kind == "moses" else None)
            for kind, language in zip(self.tokenizer, self.languages or (None, None), strict=True)
        )
        options = {}
        if self.task:
            options = validated(options_of(self.task), self.task_options, key, "task_options").settings()
        corpus = Corpus(
            source=self.task or "file",
            options=options,
            checksums=checksums,
            valid_checksums=valid_checksums,
            test_checksums=test_checksums,
            layout=self.layout(),
            source_tokenizer=source,
            target_tokenizer=target,
            drop_final_punctuation=self.drop_final_punctuation,
            drop_final=self.drop_final,
            sample=self.sample,
        )
        return Source(
            corpus=corpus,
            name=self.name or self.task or name_of(files[0]),
            origin=self.origin,
            files=files,
            valid_files=valid_files,
            test_files=test_files,
            guess=guess_from(files, target.kind) if files else guess_for(options),
        )
