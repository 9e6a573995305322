import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import quadrat
from quadrat.jit.sources import imports_of, source_digest

PACKAGE = Path(quadrat.__file__).parent
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


@pytest.mark.slow
def test_imports_are_found_as_pythons_parser_finds_them():
    for module, path in MODULES.items():
        parsed = set()
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                parsed |= {alias.name for alias in node.names} - {"quadrat"}
            if isinstance(node, ast.ImportFrom):
                parsed |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        assert parsed & MODULES.keys() <= imports_of(module) <= MODULES.keys(), module


def test_a_digest_changes_with_what_is_imported_and_with_nothing_else(tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "quadrat", ignore=shutil.ignore_patterns("__pycache__"))

    def digest_after_editing(name):
        with (copy / name).open("a") as file:
            file.write("# An edit.\n")
        code = "from quadrat.jit.sources import *; print(source_digest('quadrat.hashlife.native.engine'))"
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).strip()

    unedited = source_digest("quadrat.hashlife.native.engine")
    assert digest_after_editing("web/app.py") == unedited
    assert digest_after_editing("jit/intrinsics.py") != unedited


def test_a_module_that_has_moved_is_not_hashed_as_empty():
    with pytest.raises(FileNotFoundError, match="moved"):
        source_digest("quadrat.hashlife.moved")


def test_a_kernels_key_covers_every_family_of_rules():
    found = {"quadrat.rules.lookup"}
    while new := set().union(*map(imports_of, found)) - found:
        found |= new
    families = {module for module, path in MODULES.items() if "def circuit(" in path.read_text()}
    assert "quadrat.rules.lifelike" in families and families <= found


@pytest.mark.slow
def test_stamps_notice_an_edit_that_keeps_the_size_and_the_date(tmp_path):
    copy = shutil.copytree(PACKAGE / "jit", tmp_path / "quadrat" / "jit")
    for name in ("errors.py", "counts.py", "files.py"):
        shutil.copy(PACKAGE / name, copy.parent)
    code = "from quadrat.jit.cache import _source_digest; print(_source_digest('quadrat.jit.compiler'))"
    (copy.parent / "__init__.py").touch()

    def digest():
        environment = os.environ | {"QUADRAT_CACHE": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment)

    first, edited = digest(), copy / "compiler.py"
    assert digest() == first and len(list((tmp_path / "cache").iterdir())) == 1
    before = edited.stat()
    edited.write_bytes(edited.read_bytes().replace(b"Turning", b"turning"))
    os.utime(edited, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert digest() != first
