import pytest

from fuzzyspark.job.config import Config
from fuzzyspark.job.redaction import Secrets
from fuzzyspark.job.run import start_run


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(classic):
    with start_run(Config(), Secrets()) as started:
        yield started
