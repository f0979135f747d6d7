"""Keeps trained runs across an edit to the code that the user knows to be harmless."""

from pathlib import Path

from eoslab.files import read_json
from eoslab.pipeline.study import Study
from eoslab.specs import Spec


def _same(spec: Spec, folder: Path, wanted: Path) -> bool:
    if folder.stem == wanted.stem:
        return True
    # A later release may add a setting, and so change the hash of a spec that means the same.
    return (folder / "run.json").exists() and type(spec).model_validate(
        read_json(folder / "run.json")["spec"]
    ) == spec


def keep(study: Study) -> list[tuple[Path, Path]]:
    """Give each missing folder's name to the newest finished one with the same settings."""
    moves = []
    for job in study.jobs.values():
        output = Path(job.output)
        if (
            output.name not in ("run.json", "strings.safetensors", "corpus.json", "split.json")
            or output.exists()
        ):
            continue
        wanted, spec = (
            output.parent,
            next(value for value in job.arguments.values() if isinstance(value, Spec)),
        )
        finished = wanted.parent.glob(f"{wanted.name.rpartition('-')[0]}-*/{output.name}")
        if earlier := [path for path in finished if _same(spec, path.parent, wanted)]:
            source = max(earlier, key=lambda path: path.stat().st_mtime).parent
            if wanted.exists():  # an unfinished attempt under the new code
                wanted.rename(wanted.with_name(f"unfinished-{wanted.name}"))
            source.rename(wanted)
            moves.append((source, wanted))
    return moves
