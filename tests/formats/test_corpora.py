"""Other people's collections."""

import pytest
from oracles import cells_of, decode_rle, rows

import quadrat

pytestmark = pytest.mark.slow


@pytest.mark.filterwarnings("ignore:.*line-puffer-unstable.rle holds 2 patterns")
@pytest.mark.filterwarnings("ignore:.*CY_Lee_computer.rle. line 140. .CXRLE is not at the top")
@pytest.mark.parametrize("row", rows("golly_corpus.csv"), ids=lambda row: row["path"])
def test_gollys_patterns(golly, row):
    path = f"{golly}/Patterns/{row['path']}"
    start = quadrat.load(path)
    assert start.rule.name == ":".join(filter(None, (row["rule"], row["grid"])))
    assert start.generation == int(row["start_gen"])
    for pattern, when in ((start, "0"), (start.advanced(64), "64")):
        box = tuple(int(row[key + when] or 0) for key in ("left", "top", "width", "height"))
        assert (pattern.population, pattern.bbox) == (int(row["pop" + when]), box if box[2] else None)


def test_lifewiki(shared):
    paths = sorted((shared / "public").glob("lifewiki*/*.rle"))
    assert len(paths) == 144 + 72
    assert all(quadrat.load(path).population for path in paths)


def test_a_file_of_779_oscillators(shared):
    patterns = list(quadrat.load_all(shared / "public/b3s23osc/oscillators-head.txt"))
    assert len(patterns) == 779 and all(each.population for each in patterns)
    assert (patterns[1].name, patterns[1].author, patterns[1].year) == ("Tub", "JHC group", 1970)


def test_a_list_of_collisions_without_headers(shared):
    (path,) = (shared / "public/glider-collisions").iterdir()
    expected = [decode_rle(line) for line in path.read_text().split()]
    assert len(expected) == 3634 and list(map(cells_of, quadrat.load_all(path))) == expected
