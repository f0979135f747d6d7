"""`eoslab run` outside the checkout. Dependencies are borrowed from this environment, to save minutes."""

import shutil
import sys
import sysconfig
from pathlib import Path

import pytest
from support import ROOT, execute, rows


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_package_runs_the_smoke_study(tmp_path, route):
    source = tmp_path / "source"
    for name in execute(
        ROOT, "git", "ls-files", "-co", "--exclude-standard", ":!results"
    ).stdout.splitlines():
        if (ROOT / name).exists():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name)
    if route == "wheel":
        execute(source, sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path)
        (package,) = tmp_path.glob("*.whl")
    else:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for words in (["init"], ["add", "."], [*identity, "commit", "-m", "Test"]):
            execute(source, "git", *words)
        package = f"git+{source.as_uri()}"

    venv, work = tmp_path / "venv", tmp_path / "some folder"
    execute(tmp_path, sys.executable, "-m", "venv", "--without-pip", venv)
    site = Path(sysconfig.get_path("purelib", vars={"base": venv}))
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    execute(tmp_path, venv / "bin/python", "-m", "pip", "install", *offline, package)
    shutil.rmtree(source)
    work.mkdir()
    assert (
        str(site) in execute(work, venv / "bin/python", "-c", "import eoslab; print(eoslab.__file__)").stdout
    )

    assert "## Table 6." in execute(work, venv / "bin/eoslab", "run", "--config", "scale=smoke").stdout
    assert len(rows(work / "results/smoke/runs.csv")) == 11
    assert (work / "results/smoke/report.html").exists()
