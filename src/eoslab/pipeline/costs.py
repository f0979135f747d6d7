"""Forecasts what jobs cost, from speeds measured on one core of the machine in docs/performance.md."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from eoslab.config.corpora import EUROPARL_SHA256, Source
from eoslab.data import scan, synthetic
from eoslab.pipeline.job import Cost
from eoslab.specs import Decoding, DyckData, DyckRun, Rnn, Seq2SeqModel, Seq2SeqRun, Split, Transformer

_FLOPS = {"fused": 50e9, "torch": 18e9, "opennmt": 60e9}
_STEP_SECONDS = {"fused": 0.001, "torch": 0.006, "opennmt": 0.015}
_START_SECONDS = {"fused": 3, "torch": 4, "opennmt": 6}
_EPOCHS = 12  # what the plateau schedule usually takes
_GPU_SECONDS = 10 * 3600  # a run longer than this on a core is one for a GPU


class Shape(NamedTuple):
    pairs: int
    train: int
    test: int
    length: float  # of a training target
    test_length: float
    words: int


def dyck_data(data: DyckData) -> Cost:
    size = (
        (data.train_size + data.test_size) * data.train_lengths[1] + data.test_size * data.test_lengths[1]
    ) / 1e6
    return Cost(seconds=1 + 0.03 * size, memory_mb=int(500 + 3.5 * size), disk_mb=size)


def _dyck_token_seconds(run: DyckRun) -> float:
    seconds = 1e-7 + 4.5e-10 * run.model.hidden**2
    return seconds if run.model.engine == "fused" else 2e-6 + 3 * seconds


def dyck_training(run: DyckRun) -> Cost:
    strings = run.model.steps * run.model.batch_size if run.model.steps else _EPOCHS * run.data.train_size
    seconds = 2 + strings * run.data.train_lengths[0] * 1.1 * _dyck_token_seconds(run)
    return Cost(seconds=seconds, memory_mb=dyck_data(run.data).memory_mb)


def dyck_scoring(run: DyckRun) -> Cost:
    tokens = run.data.test_size * (run.data.test_lengths[1] + run.data.train_lengths[1])
    return Cost(
        seconds=3 + tokens * (1e-7 + _dyck_token_seconds(run) / 2), memory_mb=dyck_data(run.data).memory_mb
    )


@cache
def _pairs(source: Source) -> int:
    if source.corpus.checksums == (EUROPARL_SHA256,):
        return 1_800_000
    if source.files:  # at 200 bytes a pair, and a third of that gzipped
        return (
            sum(
                Path(name).stat().st_size * (3 if name.lower().endswith(".gz") else 1)
                for name in source.files
            )
            // 200
        )
    return 20_910 if source.corpus.source == "scan" else synthetic.SIZE


def shape(source: Source, split: Split) -> Shape:
    """A guess at a split that has not been made yet."""
    pairs = min(_pairs(source), source.corpus.sample or 10**12)
    is_scan = source.corpus.source == "scan"
    cutoff = split.cutoff if isinstance(split.cutoff, int) else 15
    share = 0.55 + 0.45 * cutoff / scan.LONGEST if is_scan else min(0.9, 0.025 * cutoff)
    share = split.cutoff if isinstance(split.cutoff, float) else share
    test = min(int(pairs * (1 - share)), split.test_size or pairs) + min(split.held_out_max, pairs // 20)
    words = int(25 * (pairs * share) ** 0.6) if source.files else 100
    return Shape(pairs, int(pairs * share), test, cutoff * (0.5 if is_scan else 0.75), cutoff + 10, words)


def preparing(source: Source) -> Cost:
    pairs = min(_pairs(source), source.corpus.sample or 10**12)
    moses = source.corpus.target_tokenizer.kind == "moses"
    return Cost(seconds=1 + pairs * (3e-4 if moses else 2e-5), memory_mb=1500, disk_mb=pairs * 4e-4)


def _engine(model: Seq2SeqModel) -> str:
    return model.engine if isinstance(model, Rnn) else "opennmt"


def _weights(model: Seq2SeqModel, words: int) -> tuple[int, int]:
    """The weights that a source and a target token pass through, and all of them."""
    width, words = model.hidden, min(words, model.vocabulary)
    if isinstance(model, Transformer):
        body = model.layers * (12 * width**2 + 4 * width * model.feed_forward)
    else:
        layers = (
            model.encoder_layers + model.decoder_layers if isinstance(model, Rnn) else 2 * model.layers + 1
        )
        body = 8 * width * ((layers - 1) * width + model.embedding)
    return body + width * words, body + 3 * width * words


def training(run: Seq2SeqRun, data: Shape) -> Cost:
    model, engine = run.model, _engine(run.model)
    accumulate, (used, weights) = getattr(model, "accumulate", 1), _weights(model, data.words)
    tokens = model.batch_size * (data.length if model.batch_unit == "examples" else 1) * accumulate
    steps = model.steps or _EPOCHS * data.train * data.length / tokens
    step = accumulate * _STEP_SECONDS[engine] + 6 * used * tokens / _FLOPS[engine]
    seconds = _START_SECONDS[engine] + steps * step
    memory = 1500 + weights * 60e-6 + tokens * min(data.words, model.vocabulary) * 16e-6 + data.train * 2e-3
    return Cost(
        seconds=seconds, memory_mb=int(memory), disk_mb=weights * 4e-6, needs_gpu=seconds > _GPU_SECONDS
    )


def decoding(run: Seq2SeqRun, data: Shape, spec: Decoding) -> Cost:
    engine, trained = "opennmt" if _engine(run.model) == "opennmt" else "torch", training(run, data)
    passes = 2 if spec.beam == 1 else spec.beam * len(spec.stops)
    tokens = data.test * data.test_length * passes
    seconds = _START_SECONDS[engine] + tokens * (
        1e-5 + 2 * _weights(run.model, data.words)[0] / _FLOPS[engine]
    )
    disk = data.test * data.test_length * len(spec.stops) * 8e-6
    return Cost(
        seconds=seconds,
        memory_mb=int(trained.memory_mb + 4 * disk),
        disk_mb=disk,
        needs_gpu=trained.needs_gpu,
    )


def scoring(data: Shape, metric: str, stops: int) -> Cost:
    per_output = 4e-4 if metric == "bleu" else 1e-5
    return Cost(seconds=1 + data.test * stops * per_output, memory_mb=int(1000 + data.test * stops * 3e-3))
