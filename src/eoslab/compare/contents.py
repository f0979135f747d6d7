"""What a set of tables is made from."""

from typing import Any

from eoslab.config.run import Label
from eoslab.core.specs.base import Spec


class Listed(Spec):
    label: Label
    parts: dict[str, str]  # the files of the run's record that exist, or will


class Contents(Spec):
    runs: list[Listed] = []  # of a study
    records: dict[str, str] = {}  # of the published record: each file with its checksum
    config: dict[str, Any] = {}  # to show in the report
    titles: list[str] = []  # of plug-ins' parts, so that a new one renews the tables
