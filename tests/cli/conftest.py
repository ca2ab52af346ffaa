import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support", "connectors")

CORPUS = os.environ.get("WHERRY_CORPUS")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Each test runs in an empty folder, so that its commands read as a user types them."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def corpus(pytestconfig):
    if not CORPUS:
        pytest.skip("WHERRY_CORPUS does not name the folder of public test files")
    return Path(pytestconfig.invocation_params.dir, CORPUS)
