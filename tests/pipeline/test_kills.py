import pytest
from kill_and_restart import compare

pytestmark = pytest.mark.study


def test_a_killed_and_restarted_pipeline_gives_the_same_metrics(tmp_path):
    unbroken, killed, landed, _ = compare(tmp_path, kills=3)
    assert landed == 3
    assert killed == unbroken
