"""Opens results from Python. Each function imports what it needs, so that `import eoslab` is quick."""

from pathlib import Path
from typing import TYPE_CHECKING

from eoslab.core.errors import EoslabError

if TYPE_CHECKING:
    import pandas as pd

    from eoslab.decode.opened import OpenedDyckRun, OpenedRun


def load(folder: str | Path) -> "OpenedRun | OpenedDyckRun":
    """Open a finished run of any release. `results/<scale>/runs.csv` lists the folders."""
    from eoslab.decode.opened import open_run

    return open_run(Path(folder))


def metrics(folder: str | Path) -> "pd.DataFrame":
    """The `metrics.csv` of a folder such as `results/quick`. Where nothing is decoded, `stop` is ""."""
    import pandas as pd

    from eoslab.compare.csv_files import METRICS, read_csv

    path = Path(folder) if Path(folder).is_file() else Path(folder, "metrics.csv")
    if not path.is_file():
        raise EoslabError(
            f"{path} does not exist. Give the folder of a finished study, such as results/quick."
        )
    return pd.DataFrame(read_csv(path), columns=METRICS).astype({"setting": int, "seed": int, "value": float})
