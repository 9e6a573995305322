"""Patterns given by their names in the catalog."""

import subprocess
import sys

import pytest
from oracles import answer, refusal

import quadrat

HOOK = "2o$obo$bobo$3bo$2bo$bo$o$obo$bobo$2b2o!"


@pytest.fixture
def usual(catalog, monkeypatch, tmp_path):
    monkeypatch.setenv("QUADRAT_CATALOG", str(catalog.path))
    monkeypatch.chdir(tmp_path)
    return catalog


def code_of(pattern):
    return quadrat.dumps(pattern, format="apgcode").strip()


def test_any_name_or_id(usual):
    entry = usual.add(quadrat.load(HOOK).described(name="Sample c/0 hook 1.5"))
    for text in ("Sample c/0 hook 1.5", "SAMPLE C/0 HOOK 1.5", f"id:{entry.id}"):
        assert code_of(quadrat.load(text)) == entry.apgcode
    assert answer("run", "sample c/0 hook 1.5", "-g", 3)["population"] == 16
    assert quadrat.load("sample c/0 hook 1.5", rule="HighLife").rule.name == "B36/S23"


def test_a_file_and_then_a_built_in_name_win(usual, tmp_path):
    usual.add(quadrat.load(HOOK).described(name="Acorn"))
    assert quadrat.load("acorn").population == 7
    assert code_of(quadrat.load("long boat")) == "xs7_25ac"
    (tmp_path / "long boat").write_text("3o!")
    assert quadrat.load("long boat").population == 3


def test_a_near_miss(usual):
    assert "did you mean Shillelagh" in refusal("run", "shilelagh", "-g", 1)
    with pytest.raises(quadrat.QuadratError, match=r"did you mean glider\?"):
        quadrat.load("glidr")
    with pytest.raises(quadrat.QuadratError, match="no entry"):
        quadrat.load("id:99999999999999999999999")


def test_a_name_creates_no_catalog(tmp_path):
    assert code_of(quadrat.load("Long boat")) == "xs7_25ac"
    with pytest.raises(quadrat.QuadratError, match="no such file"):
        quadrat.load("no such thing")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_catalog_is_left_alone_unless_it_is_needed():
    program = """
import contextlib, sys, quadrat
for text in ("glider", "3o!", "xs4_33", "missing.rle", "./missing", "missing.zip!a"):
    with contextlib.suppress(quadrat.QuadratError):
        quadrat.load(text)
sys.exit("sqlalchemy" in sys.modules or "quadrat.api.stored_patterns" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
