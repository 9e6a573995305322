import json
import random
import re
from contextlib import suppress

import naive
import pytest
from families import FAMILIES, rule
from oracles import DATA, bgolly, cells_of, normalised, triples

import quadrat
from quadrat.api.rules import describe_rule, export_rule
from quadrat.rules.lookup import resolve_rule
from quadrat.rules.rulefile import definition, parse_rule_file, section, write_rule_file

SYMMETRIES = {
    "vonNeumann": "none permute rotate4 rotate4reflect reflect_horizontal",
    "Moore": "none permute rotate4 rotate4reflect reflect_horizontal rotate8 rotate8reflect",
    "hexagonal": "none permute rotate2 rotate3 rotate6 rotate6reflect",
    "oneDimensional": "none permute reflect",
}
IDLE = "@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:rotate4\n"
KINDS = [(name, symmetry) for name, symmetries in SYMMETRIES.items() for symmetry in symmetries.split()]


def random_table(neighbourhood, symmetry, states, count):
    """Overlapping rows, with bound variables whose values are in no order."""
    draw, size = random.Random(f"{neighbourhood}{symmetry}"), len(naive.RINGS[neighbourhood])
    variables = {name: draw.sample(range(states), states - 1) for name in "zab"}
    variables |= {f"any{i}": list(range(states)) for i in range(size + 1)}
    rows = []
    while len(rows) < count:
        row = [f"any{i}" for i in range(size + 1)]
        for i in draw.sample(range(size + 1), min(size + 1, 4)):
            row[i] = draw.choice(["z", "a", "b", draw.randrange(states), draw.randrange(states)])
        if not all(0 in variables.get(entry, [entry]) for entry in row):
            rows.append(
                [
                    *row,
                    draw.choice([draw.randrange(states), *(entry for entry in row if entry in ("z", "a", "b"))]),
                ]
            )
    lines = [
        "@RULE Random",
        "@TABLE",
        f"n_states:{states}",
        f"neighborhood:{neighbourhood}",
        f"symmetries:{symmetry}",
    ]
    lines += [f"var {name}={{{','.join(map(str, values))}}}" for name, values in variables.items()]
    lines += [",".join(map(str, row)) for row in rows]
    return "\n".join(lines) + "\n", naive.table_rule(neighbourhood, symmetry, variables, rows)


@pytest.mark.slow
@pytest.mark.parametrize(("neighbourhood", "symmetry"), KINDS)
def test_tables_match_the_naive_reading(neighbourhood, symmetry):
    text, transition = random_table(neighbourhood, symmetry, 4, 7)
    cells = naive.soup(1, 4, 9, 9)
    for saved in (text, re.sub(r"(?<!Random)\n", " ", text)):
        start = quadrat.Pattern.from_cells(triples(cells), parse_rule_file(saved))
        assert cells_of(start.advanced(3)) == naive.run(transition, cells, 3)


@pytest.mark.slow
@pytest.mark.parametrize(("neighbourhood", "symmetry"), KINDS)
def test_tables_match_golly(golly, tmp_path, neighbourhood, symmetry):
    (tmp_path / "Random.rule").write_text(random_table(neighbourhood, symmetry, 4, 7)[0])
    start = quadrat.Pattern.from_cells(triples(naive.soup(2, 4, 30, 30)), tmp_path / "Random.rule")
    quadrat.save(start, tmp_path / "start.rle")
    assert normalised(cells_of(start.advanced(11))) == bgolly(tmp_path / "start.rle", 11, "RuleLoader", tmp_path)[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("neighbourhood", "states", "count"), [("vonNeumann", 9, 60), ("Moore", 7, 6), ("vonNeumann", 20, 9)]
)
def test_the_table_kernel_matches_the_naive_reading(neighbourhood, states, count):
    text, transition = random_table(neighbourhood, "rotate4", states, count)
    start = quadrat.Pattern.from_cells(triples(cells := naive.soup(1, states, 6, 6)), parse_rule_file(text))
    assert describe_rule(start.rule).kernel == "table"
    assert cells_of(start.advanced(5)) == naive.run(transition, cells, 5)


@pytest.mark.slow
@pytest.mark.parametrize("name", FAMILIES)
def test_a_tree_that_behaves_like_a_built_in_rule_is_that_rule(name):
    original = rule(name)
    # A figure given by its edges can only be known by its name.
    loaded = parse_rule_file(write_rule_file(original, name if "Edges" in name else "Copy"))
    assert (loaded, loaded.palette) == (original, original.palette)
    assert describe_rule(loaded).built_in is not None
    assert describe_rule(loaded).kernel == describe_rule(original).kernel
    assert len(describe_rule(loaded).interchangeable_states) == len(describe_rule(original).interchangeable_states)


@pytest.mark.parametrize("name", ["Life", "WireWorld", "LifeHistory", "BriansBrain", "StarWars"])
def test_built_in_rules_are_gollys(golly, name):
    assert quadrat.load_rule(golly / "Rules" / f"{name}.rule") == rule(name)


def test_a_table_and_a_tree_of_one_rule_agree(golly):
    text = (golly / "Rules/Evoloop.rule").read_text()
    assert parse_rule_file(text) == parse_rule_file(text.replace("@TABLE", "@UNUSED"))
    assert describe_rule(parse_rule_file(text)).symmetries == ("identity", "rotate90", "rotate180", "rotate270")


def test_colours_and_gradients():
    table = "@RULE C\n@TABLE\nn_states:4\nneighborhood:Moore\nsymmetries:none\n@COLORS\n"
    loaded = parse_rule_file(table + "0 0 200 100 0 0 blue to red\n# note\n0 9 9 9 grey\n7 1 1 1\n")
    assert loaded.palette == ((9, 9, 9), (0, 0, 200), (50, 0, 100), (100, 0, 0))


def test_a_file_of_colours_alone_colours_the_rule_of_its_name(tmp_path, monkeypatch):
    (tmp_path / "WireWorld.rule").write_text("@RULE WireWorld\n@COLORS\n1 255 0 0\n@NAMES\n1 electron head\n")
    (tmp_path / "wire.rle").write_text("x = 5, y = 1, rule = WireWorld\nBA3C!")
    wire = quadrat.load(tmp_path / "wire.rle")
    assert cells_of(wire.advanced(1)) == naive.run(naive.wireworld, cells_of(wire), 1)
    for found in (wire.rule, quadrat.load_rule(tmp_path / "WireWorld.rule")):
        assert (found, found.palette[1:3]) == (rule("WireWorld"), ((255, 0, 0), rule("WireWorld").palette[2]))
        for named in (found, parse_rule_file(export_rule(found).text)):
            assert describe_rule(named).state_names == (None, "electron head", None, None)

    (tmp_path / "Own.rule").write_text("@RULE Own\n@COLORS\n2 1 2 3\n")
    with pytest.raises(quadrat.QuadratError, match="no @TABLE or @TREE section, and no other rule has that name"):
        quadrat.load_rule("Own", rules=tmp_path)
    (tmp_path / "standing").mkdir()
    (tmp_path / "standing/Own.rule").write_text(f"@RULE Own\n{IDLE}@COLORS\n2 9 9 9\n")
    monkeypatch.setenv("QUADRAT_RULES", str(tmp_path / "standing"))
    own = quadrat.load_rule("Own", rules=tmp_path)
    assert own.palette[2] == parse_rule_file(definition(own)).palette[2] == (1, 2, 3)


def test_a_shared_file_gives_what_a_rule_lacks(tmp_path):
    (tmp_path / "Foo-a-shared.rule").write_text(f"@RULE Foo-a-shared\n{IDLE}@COLORS\n1 1 2 3\n@ICONS\ncircles\n")
    (tmp_path / "Foo-a-1.rule").write_text(f"@RULE Foo-a-1\n{IDLE}")
    (tmp_path / "Foo-a-2.rule").write_text(f"@RULE Foo-a-2\n{IDLE}@COLORS\n1 7 8 9\n")
    for name, colour in (("Foo-a-1", (1, 2, 3)), ("Foo-a-2", (7, 8, 9))):
        by_name, by_path = quadrat.load_rule(name, rules=tmp_path), quadrat.load_rule(tmp_path / f"{name}.rule")
        for found in (by_name, by_path, parse_rule_file(definition(by_name))):
            assert (found.palette[1], section(found, "ICONS").strip()) == (colour, "circles")


def test_moritas_package_has_its_shared_colours(shared):
    assert quadrat.load(shared / "public/morita/basic_objects.rle").rule.palette[1] == (0, 128, 96)


def test_a_rule_file_wins_over_a_nickname(tmp_path, monkeypatch):
    (tmp_path / "Coral.rule").write_text(f"@RULE Coral\n{IDLE}")
    assert quadrat.load_rule("Coral").name == "B3/S45678"
    monkeypatch.setenv("QUADRAT_RULES", str(tmp_path))
    assert quadrat.load_rule("Coral").states == 3


@pytest.mark.parametrize("body", ["var two = {2]\n1,0,0,0,0,two", "#\n1,0,0,0,0,2;"])
def test_stray_punctuation_after_a_state_is_passed_over_with_a_warning(tmp_path, body):
    (tmp_path / "Typo.rule").write_text(f"@RULE Typo\n{IDLE}{body}\n")
    (tmp_path / "typo.rle").write_text("x = 1, y = 1, rule = Typo\nA!")
    with pytest.warns(quadrat.QuadratWarning, match="in rule Typo, line [67] has '2.', which is read as 2"):
        assert cells_of(quadrat.load(tmp_path / "typo.rle").advanced(1)) == {(0, 0): 2}


def test_where_rule_files_are_looked_for(tmp_path, monkeypatch):
    def folder(name, states, rule_name):
        (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / name / f"{rule_name}.table").write_text(f"n_states:{states}\nneighborhood:Moore\nsymmetries:none")
        return tmp_path / name

    def states(rule_name, **options):
        (tmp_path / "own").mkdir(exist_ok=True)
        (tmp_path / "own/p.rle").write_text(f"x = 1, y = 1, rule = {rule_name}\no!")
        return quadrat.load(tmp_path / "own/p.rle", **options).rule.states

    monkeypatch.setenv("QUADRAT_RULES", str(folder("standing", 10, "Mapper")))
    assert states("Mapper") == states("mapper") == 10
    assert states("Mapper", rules=[folder("given", 11, "Mapper")]) == 11
    folder("own", 12, "Mapper")
    assert states("Mapper", rules=[tmp_path / "given"]) == 12
    assert (states("QuadLife"), states("QuadLife", rules=folder("given", 13, "QuadLife"))) == (5, 13)
    with pytest.raises(quadrat.QuadratError, match="not found"):
        states("../given/QuadLife")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("RowTooShort", "line 6: the row has 5 entries, but vonNeumann needs 6"),
        ("RowTooLong", "line 6: the row has 10 entries, but vonNeumann needs 6"),
        ("UnboundOutput", "line 7: output variable a is not among the inputs"),
        ("WrongSymmetry", "line 5: symmetry 'rotate8' does not exist for vonNeumann"),
        ("TreeForward", "line 7: refers to node 3 before it is defined"),
    ],
)
def test_bad_rule_files(name, cause):
    assert f"{name}.rule" in json.loads((DATA / "bad/expected.json").read_text())
    with pytest.raises(quadrat.QuadratError, match=re.escape(f"{name}.rule: {cause}")):
        quadrat.load_rule(DATA / "bad" / f"{name}.rule")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("0,0,0,0,0,1", "turns an empty neighbourhood into state 1"),
        ("0,{1,2},0,0,0,1", "needs a name"),
        ("0,1,0,0,0,256", "outside 0..255"),
        ("0,q,0,0,0,1", "neither a state nor a variable"),
        ("0,1,0,0,0,1,0,2,0,0,0,1", "12 entries"),
        ("neighborhood:Margolus", "not supported"),
        (
            f"var a={{{','.join(map(str, range(256)))}}}\nvar b={{a}}\nvar c={{a}}\na,a,b,b,c,c",
            "more than 1,000,000 rows",
        ),
    ],
)
def test_bad_tables(body, cause):
    with pytest.raises(quadrat.QuadratError, match=re.escape(cause)):
        parse_rule_file(f"n_states:256\nneighborhood:vonNeumann\nsymmetries:none\n{body}")


@pytest.mark.slow
def test_mutated_rule_files_give_a_rule_or_an_error(tmp_path):
    draw, refused = random.Random(0), 0
    samples = [random_table("vonNeumann", "rotate4", 3, 4)[0], write_rule_file(rule("12/2/3V"), "Tree")]
    samples.append("@RULE WireWorld\n@NAMES\n1 head\n@COLORS\n1 255 0 0\n0 0 0 9 9 9\n")
    for _ in range(400):
        text = list(draw.choice(samples))
        for _ in range(draw.randrange(1, 4)):
            text[draw.randrange(len(text))] = draw.choice(["", "9", "0", ",", " ", "\n", "{", "}", "=", "@", "a", "²"])
        refused += 1
        with suppress(quadrat.QuadratError):
            (tmp_path / "Mutant.rule").write_text("".join(text), "utf-8")
            export_rule(resolve_rule(tmp_path / "Mutant.rule"))
            refused -= 1
    assert 0 < refused < 400
