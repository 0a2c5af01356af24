"""Installed outside the checkout, the package runs the job."""

import sys

import pytest

from tests.cluster.conftest import ROOT, execute, write_job, written_pairs

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installed_package(origin, tmp_path):
    if origin == "wheel":
        execute(sys.executable, "-m", "build", "--wheel", "--outdir", "dist", ROOT)
        [package] = tmp_path.glob("dist/*.whl")
    else:
        package = f"git+{ROOT.as_uri()}"
    execute(sys.executable, "-m", "venv", "venv")
    execute("venv/bin/pip", "install", "--quiet", package)
    assert str(tmp_path) in execute("venv/bin/python", "-c", "import fuzzyspark; print(fuzzyspark)").stdout
    expected = write_job(300)
    execute("venv/bin/fuzzyspark", "run", "job.toml")
    assert written_pairs() == expected
