"""What an importer needs: the members of a container, one at a time."""

import gzip
import pickle
import zipfile

import pytest
from oracles import DATA

from quadrat.formats.containers import read_each
from quadrat.formats.detect import read_text
from quadrat.formats.source import Source

DRIFT = (DATA / "messy/rules/DriftEast.rule").read_text()


def write_zip(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def patterns_in(path, skip):
    """As a worker would get them: each reading crosses a pickle."""
    for text, source in read_each(path, Source("all"), skip):
        for reading in read_text(text, source):
            yield source.name, pickle.loads(pickle.dumps(reading))()


def test_a_reading_takes_its_rule_file_to_another_process(tmp_path):
    inner = write_zip(tmp_path / "inner.zip", {"c.cells": "OO\nOO\n"}).read_bytes()
    contents = {
        "a/drift.rle": "x = 1, y = 1, rule = DriftEast\nB!",
        "b.rle.gz": gzip.compress(b"3o!"),
        "inner.zip": inner,
        **{"rules/DriftEast.rule": DRIFT, "script.lua": "", "__MACOSX/b.rle": "", "folder/": ""},
    }
    found = patterns_in(write_zip(tmp_path / "all.zip", contents), pytest.fail)
    assert [(name, each.rule.name, each.population) for name, each in found] == [
        ("all!a/drift.rle", "DriftEast", 1),
        ("all!b.rle.gz", "B3/S23", 3),
        ("all!inner.zip!c.cells", "B3/S23", 4),
    ]


def test_members_are_unpacked_in_turn_and_a_damaged_one_spoils_no_other(tmp_path):
    path = write_zip(tmp_path / "a.zip", {"a.rle": "o!", "b.rle": "3o!", "c.rle": "2o$2o!"})
    path.write_bytes(path.read_bytes().replace(b"3o!", b"4o!"))
    skipped = []
    found = patterns_in(path, skipped.append)
    assert (next(found)[0], skipped) == ("all!a.rle", [])
    assert (next(found)[0], skipped) == ("all!c.rle", [("all!b.rle", "the zip is damaged or cut short")])
