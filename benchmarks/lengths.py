"""How often each design of length model gets a long example's length exactly: see docs/stopping.md.

python benchmarks/lengths.py any,linear scan-22 fillers cogs-train.tsv.gz
"""

import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from eoslab.core.files import read_arrays, sha256
from eoslab.core.specs.data import Corpus, Split
from eoslab.core.specs.runs import Fertility, FertilityRun
from eoslab.data.examples import stream
from eoslab.data.prepare import prepare
from eoslab.data.split import split
from eoslab.models.fertility.network import predicted_lengths
from eoslab.tasks import scan
from eoslab.train import fertility


def with_fillers() -> Iterable[str]:
    """SCAN with up to six filler words before each count."""
    rng = np.random.default_rng(0)
    for command, actions in scan.pairs():
        words = ["exactly " * rng.integers(7) * (w in ("twice", "thrice")) + w for w in command.split()]
        yield f"{' '.join(words)}\t{actions}\n"


def split_of(name: str, folder: Path) -> Split:
    """`name` is `fillers`, `scan-CUTOFF`, or a task or corpus file, which is cut at its 0.8 quantile."""
    file, cutoff = Path(name), 0.8
    if name == "fillers":
        file, cutoff = folder / "fillers.tsv", 22
        file.write_text("".join(with_fillers()))
    elif name.startswith("scan-"):
        name, cutoff = "scan", int(name.removeprefix("scan-"))
    files = [file] * file.is_file()
    corpus = Corpus(source="file" if files else name, checksums=tuple(map(sha256, files)))
    prepare(folder / "corpus.json", corpus, files)
    split(folder / "split.json", spec := Split(corpus=corpus, cutoff=cutoff), folder / "corpus.json")
    return spec


def measure(design: str, data: Split, folder: Path) -> str:
    weights = folder / design / "weights.safetensors"
    weights.parent.mkdir()
    fertility.train(
        weights, FertilityRun(data=data, model=Fertility(counts=design), seed=1), folder / "split.json"
    )
    examples, (arrays, notes) = list(stream(folder / "split.json", "ood")), read_arrays(weights)
    lengths = predicted_lengths(arrays, notes, [example.source.split() for example in examples])
    return f"{np.mean(lengths.round() == [example.length for example in examples]):.3f} ({notes['counts']})"


def main(designs: str, *names: str) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    output = sys.stdout
    for name in names:
        with TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
            data = split_of(name, Path(folder))
            for design in designs.split(","):
                print(name, design, measure(design, data, Path(folder)), sep="\t", file=output, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
