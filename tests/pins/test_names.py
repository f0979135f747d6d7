"""Folder names are pinned, since a changed one would retrain every user's run."""

import json
from pathlib import Path

import pytest
import yaml

from eoslab.pipeline.study import Study

PINNED = json.loads(Path(__file__).with_name("names.json").read_text())


def names(config):
    return [Path(path).name for path in Study.of(yaml.safe_load(config)).folders]


@pytest.mark.parametrize("config", PINNED)
def test_folders_keep_their_names(config):
    assert names(config) == PINNED[config]


@pytest.mark.parametrize(
    ("change", "renames"),
    [
        ("device: cuda", False),
        ("scan: {test_size: 9}", False),
        ("dyck: {test_size: 9, test_lengths: [200, 300]}", False),
        ("dyck: {valid_size: 9}", True),
        ("scan: {model_options: {lstm: {engine: torch}}}", True),
    ],
)
def test_a_runs_name_covers_what_decides_its_weights(change, renames):
    before, after = (
        [one.path for one in Study.of(yaml.safe_load(text)).trained()] for text in ("{}", change)
    )
    assert (before != after) == renames
