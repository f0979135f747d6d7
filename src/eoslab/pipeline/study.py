"""A config's runs as a graph of jobs.

Each output's path holds a hash of the settings, data and code that make it. So an output that exists is
never stale, whatever Snakemake remembers, and going back to earlier settings finds the earlier outputs.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from eoslab.config import corpora
from eoslab.config.load import load
from eoslab.config.runs import Run, Task, expand
from eoslab.models.engines import decoding_module, training_module
from eoslab.pipeline import costs
from eoslab.pipeline.job import Cost, Job, code_of
from eoslab.slugs import slug
from eoslab.specs import Analysis, Decoding, DyckRun, FertilityRun, Seq2SeqRun, Spec, Split, digest

SCAN_TASKS = "results/data/scan/tasks.txt"


@dataclass(frozen=True)
class Outputs:
    """The files from which a run's record is put together."""

    run: Run
    trained: str
    scores: str
    states: str | None = None
    fertility: str | None = None

    def parts(self) -> dict[str, str]:
        return {name: path for name, path in vars(self).items() if isinstance(path, str)}

    def paths(self) -> list[str]:
        return list(self.parts().values())

    def finished(self) -> bool:
        return all(Path(path).exists() for path in self.paths())


class Study:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.config = load(settings)
        self.jobs: dict[str, Job] = {}
        self._with_eos: dict[object, str] = {}
        self.runs = [
            self._seq2seq(run, run.task) if run.task else self._dyck(run) for run in expand(self.config)
        ]
        self.add(
            Job(task="eoslab.data.scan:write_tasks", output=SCAN_TASKS, arguments={}, cost=Cost(disk_mb=4))
        )

    def add(self, job: Job) -> str:
        self.jobs.setdefault(job.output, job)
        return job.output

    def _folder(
        self, stem: str, file: str, spec: Spec, task: str, arguments: dict[str, Any], **job: Any
    ) -> str:
        """Add a job with a folder of its own, `<stem>-<settings>.<code>`; the code includes its data's."""
        upstream = [PurePosixPath(path).parent.suffix for path in job.get("data", ())]
        code = digest([code_of(task, *job.get("uses", ())), upstream])[:6]
        return self.add(
            Job(task=task, output=f"{stem}-{spec.digest()}.{code}/{file}", arguments=arguments, **job)
        )

    def _derived(self, trained: str, stem: str, task: str, arguments: dict[str, Any], **job: Any) -> str:
        """Add a job whose output lies in a run's folder."""
        folder = str(PurePosixPath(trained).parent)
        # The run's own folder and data are left out, so that `eoslab keep` can rename them.
        settings = {key: value for key, value in arguments.items() if key not in ("device", "data")}
        key = digest([code_of(task, *job.get("uses", ())), repr(settings).replace(folder, "")])
        return self.add(Job(task=task, output=f"{folder}/{stem}-{key}.json", arguments=arguments, **job))

    def _device(self, spec: DyckRun | Seq2SeqRun) -> str:
        return "cpu" if getattr(spec.model, "engine", None) == "fused" else self.config.device

    def _train(self, run: Run, spec: DyckRun | Seq2SeqRun, data: str, cost: Cost) -> str:
        setting = "own" if run.setting is None else run.setting
        return self._folder(
            f"results/runs/{slug(run.experiment)}/{slug(run.model)}-{setting}-{spec.condition}-seed{spec.seed}",
            "run.json",
            spec,
            f"eoslab.train.{'seq2seq' if run.task else 'dyck'}:train",
            {"run": spec, "data": data, "device": self._device(spec)},
            uses=[training_module(spec.model)],
            data=[data],
            cost=cost,
        )

    def _dyck(self, run: Run) -> Outputs:
        spec = run.spec
        assert isinstance(spec, DyckRun)
        data = self._folder(
            f"results/data/dyck/m{spec.data.depth}-seed{spec.seed}",
            "strings.safetensors",
            spec.data,
            "eoslab.data.dyck:generate",
            {"data": spec.data},
            cost=costs.dyck_data(spec.data),
        )
        trained = self._train(run, spec, data, costs.dyck_training(spec))
        scores = self._derived(
            trained,
            "scores/dyck",
            "eoslab.score.dyck:score",
            {"run": trained, "data": data},
            uses=[training_module(spec.model)],
            data=[data],
            inputs=[trained],
            cost=costs.dyck_scoring(spec),
        )
        return Outputs(run, trained, scores)

    def _split(self, experiment: str, task: Task, split: Split) -> str:
        source, folder = task.source, f"results/data/{slug(experiment)}"
        arguments: dict[str, Any] = {"corpus": source.corpus}
        job: dict[str, Any] = {"cost": costs.preparing(source)}
        if source.files:
            function = "eoslab.data.prepare_files:prepare_files"
            arguments |= {"files": source.files, "test_files": source.test_files}
        else:
            function, job["uses"] = (
                "eoslab.data.prepare:prepare_generated",
                [f"eoslab.data.{source.corpus.source}"],
            )
        if source.files == (corpora.EUROPARL_FILE,):
            where = {"url": corpora.EUROPARL_URL, "sha256": corpora.EUROPARL_SHA256}
            download = Job(
                task="eoslab.data.download:download",
                output=source.files[0],
                arguments=where,
                cost=Cost(disk_mb=205),
            )
            job["data"] = [self.add(download)]
        corpus = self._folder(f"{folder}/corpus", "corpus.json", source.corpus, function, arguments, **job)
        return self._folder(
            f"{folder}/split-{split.cutoff or 'own'}",
            "split.json",
            split,
            "eoslab.data.split:split",
            {"spec": split, "corpus": corpus, "setting": f"{task.key}.cutoffs"},
            data=[corpus],
            cost=job["cost"].model_copy(update={"seconds": 1 + job["cost"].seconds / 10}),
        )

    def _fertility(self, run: Run, task: Task, spec: Seq2SeqRun, data: str) -> str:
        fertility = FertilityRun(data=spec.data, model=task.settings.fertility, seed=spec.seed)
        return self._folder(
            f"results/runs/{slug(run.experiment)}/fertility/fertility-{run.setting or 'own'}-seed{spec.seed}",
            "run.json",
            fertility,
            "eoslab.train.fertility:train",
            {"run": fertility, "data": data},
            data=[data],
            cost=Cost(
                seconds=4 + 0.003 * fertility.model.steps * (2 * fertility.model.restarts + 1), memory_mb=2000
            ),
        )

    def _seq2seq(self, run: Run, task: Task) -> Outputs:
        spec, settings = run.spec, task.settings
        assert isinstance(spec, Seq2SeqRun)
        data, shape = self._split(run.experiment, task, spec.data), costs.shape(task.source, spec.data)
        trained = self._train(run, spec, data, costs.training(spec, shape))
        fertility = self._fertility(run, task, spec, data) if "fertility" in settings.stops else None
        common = {"run": trained, "data": data, "device": self._device(spec)}
        job = {"uses": [decoding_module(spec.model)], "data": [data]}

        decoded = {}
        for beam in sorted({1, *settings.beams}):
            unusable = {"eos": spec.condition in ("no_eos", "random_cutoff"), "probe": beam > 1}
            stops = tuple(stop for stop in settings.stops if not unusable.get(stop))
            penalty = settings.length_penalty if beam > 1 else 0.0
            decoding = Decoding(
                stops=stops, beam=beam, length_penalty=penalty, max_length=settings.max_length
            )
            past_gold = task.scoring.oracle_window if (task.scoring.metric, beam) == ("bleu", 1) else 0
            decoded[str(beam)] = self._derived(
                trained,
                f"decoded/beam{beam}",
                "eoslab.decode.outputs:decode",
                common | {"decoding": decoding, "past_gold": past_gold, "fertility": fertility},
                inputs=[trained, *filter(None, [fertility])],
                cost=costs.decoding(spec, shape, decoding),
                **job,
            )
        scores = self._derived(
            trained,
            "scores/outputs",
            "eoslab.score.outputs:score",
            {"scoring": task.scoring, "corpus": spec.data.corpus, "data": data, "decoded": decoded},
            data=[data],
            inputs=list(decoded.values()),
            cost=costs.scoring(shape, task.scoring.metric, len(decoded) * len(settings.stops)),
        )

        place = run.experiment, run.model, run.setting, spec.seed
        twin = self._with_eos.get(place)  # `expand` gives +EOS first
        if spec.condition == "eos":
            self._with_eos[place] = trained
        sampled = shape._replace(test=min(shape.test, 2 * settings.state_examples))
        states = self._derived(
            trained,
            "scores/states",
            "eoslab.score.states:analyse",
            common | {"analysis": Analysis(examples=settings.state_examples), "twin": twin},
            inputs=[trained, *filter(None, [twin])],
            cost=costs.decoding(spec, sampled, Decoding(stops=("oracle",))),
            **job,
        )
        return Outputs(run, trained, scores, states, fertility)
