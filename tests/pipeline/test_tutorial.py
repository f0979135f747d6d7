import re

import pytest
from support import ROOT, execute, rows

pytestmark = pytest.mark.study


def test_the_tutorials_commands_work(tmp_path):
    blocks = re.findall(r"```bash\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    check, _, run, translate, score = (execute(tmp_path, "bash", "-ec", block).stdout for block in blocks)
    assert '"pairs": 4000' in check
    assert "## runs: exact match" in run
    assert translate == "c c c a a\n"
    assert '"value": 0.5' in score
    metrics = rows(tmp_path / "results/quick/metrics.csv")
    learned = [r for r in metrics if (r["stop"], r["domain"], r["metric"]) == ("oracle", "id", "exact_match")]
    assert [float(row["value"]) > 0.9 for row in learned] == [True, True]
    assert "Without an oracle" in (tmp_path / "results/quick/report.html").read_text()
