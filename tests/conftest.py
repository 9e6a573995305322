import os
import shutil
import signal
from contextlib import ExitStack

import oracles
import pytest
from catalogs import small_catalog
from hypothesis import HealthCheck, settings

import quadrat
from quadrat.hashlife.engine import Engine
from quadrat.hashlife.tuning import Tuning

settings.register_profile(
    "quadrat",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quadrat")


def pytest_configure(config):
    os.environ.setdefault("QUADRAT_CACHE", str(config.rootpath / ".pytest_cache" / "compiled"))
    os.environ.pop("QUADRAT_RULES", None)
    os.environ["QUADRAT_MEMO"] = "off"
    # A shell starts its background jobs with Ctrl-C ignored, and the commands that tests interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _own_catalog(tmp_path, monkeypatch):
    monkeypatch.setenv("QUADRAT_CATALOG", str(tmp_path / "default.db"))


@pytest.fixture(scope="session")
def _new_catalog(tmp_path_factory):
    with small_catalog(tmp_path_factory.mktemp("new") / "new.db") as opened:
        return opened.path


@pytest.fixture
def catalog(tmp_path, _new_catalog):
    with quadrat.open_catalog(shutil.copy(_new_catalog, tmp_path / "test.db")) as opened:
        yield opened


@pytest.fixture
def tuned():
    """Call it with a Tuning's fields, and the rest of the test runs in a new engine that has them."""
    with ExitStack() as engines:
        yield lambda **fields: engines.enter_context(Engine(tuning=Tuning(**fields)))


def _need(present, reason):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def golly():
    """Golly's folder."""
    _need(shutil.which("bgolly") and oracles.GOLLY.is_dir(), "Golly is not installed (apt-get install golly)")
    return oracles.GOLLY


@pytest.fixture(scope="session")
def chromium():
    _need(shutil.which("chromium"), "Chromium is not installed (apt-get install chromium)")
    return shutil.which("chromium")


@pytest.fixture(scope="session")
def shared():
    _need(oracles.SHARED.is_dir(), "other people's files are not in ../shared")
    return oracles.SHARED
