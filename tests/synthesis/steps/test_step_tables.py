"""iso-shinjuku's tables of steps."""

import pytest
from catalogs import empty_catalog
from families import rule
from oracles import ROOT

from quadrat import QuadratError
from quadrat.synthesis.steps import gliders, step_files

RUNS = "3bo$4bo$2b3o7$2o$b2o$o!"
ROW = f"xs0_0,{RUNS},2,xs4_33"


def test_a_table_is_imported(tmp_path):
    with empty_catalog(tmp_path / "empty.db") as catalog:
        report = catalog.import_steps(ROOT / "tests/data/steps/syntheses.csv", rule="B36/S23", workers=1)
        assert (report.added, report.skipped) == (1, ())
        assert [(entry.apgcode, entry.cost) for entry in catalog.query(rule="B36/S23")] == [("xs4_33", 2)]


@pytest.mark.parametrize(
    "text",
    [
        f"input,rle,cost,output\r\n{ROW},\r\n",
        f"{ROW}\n",
        f'My syntheses\n\n"Output";"Cost";"Note";"RLE";"Input"\n;;;;\n"XS4_33";2;"new, nice";"{RUNS}";xs0_0\n',
        f"input\trle\tcost\toutput\n# A block\n{ROW.replace(',', chr(9))}\ninput\trle\tcost\toutput\n",
    ],
)
def test_a_table_is_read_however_it_was_saved(text):
    assert [line for _, line in step_files.lines_in(text)] == [ROW]


@pytest.mark.parametrize("text", ["apgcode,occurrences\nxs4_33,5\n", f"x = 5, y = 12\n{RUNS}\n", ""])
def test_other_texts_have_no_steps(text):
    assert step_files.lines_in(text) == []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"xs0_0,{RUNS},3,xs4_33", "cost is given as 3"),
        (f"xs4_33,{RUNS},2,xs4_33", "input is nothing, not xs4_33"),
        (f"xs0_0,{RUNS},2,xs6_696", "makes xs4_33, not xs6_696"),
        ("xs0_0,999999o!,2,xs4_33", "at most 10,000 cells"),
        ("xs0_0,3b!,,xs4_33", "from 1 to 1,000 gliders"),
    ],
)
def test_a_row_must_be_what_it_says(line, message):
    with pytest.raises(QuadratError, match=message):
        step_files.from_line(line, gliders.observer_for(rule("B36/S23")), "")
