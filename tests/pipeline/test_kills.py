from kill_and_restart import compare


def test_a_killed_and_restarted_pipeline_gives_the_same_metrics(tmp_path):
    unbroken, killed, landed, _ = compare(tmp_path, kills=3)
    assert landed == 3
    assert killed == unbroken
