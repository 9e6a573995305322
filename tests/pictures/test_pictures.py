import io
import itertools
import json
import math
import re
import xml.etree.ElementTree as ET
from collections import Counter
from dataclasses import FrozenInstanceError, asdict

import naive
import numpy as np
import pytest
from families import FAMILIES, pattern, rule
from hypothesis import given
from hypothesis import strategies as st
from oracles import answer, cells_of, command, normalised, refusal
from PIL import Image, ImageSequence

import quadrat
from quadrat import load
from quadrat.analysis import cells as arrays
from quadrat.api.draw import draw, plot, watch
from quadrat.hashlife import viewport
from quadrat.hashlife.pattern import tree_of
from quadrat.pictures import glyphs, icons, images, svg, terminal
from quadrat.pictures.sampling import Sampler


def naive_blocks(cells, sample):
    blocks = {}
    for (x, y), state in cells.items():
        blocks.setdefault((y - sample.y >> sample.shrink, x - sample.x >> sample.shrink), []).append(state)
    rows, columns = sample.pixels.shape
    return {(y, x): states for (y, x), states in blocks.items() if 0 <= y < rows and 0 <= x < columns}


def check_sample(sampler, start, cells, box, shrink):
    sample = sampler.sample(start, box, shrink)
    blocks, (rows, columns) = naive_blocks(cells, sample), sample.pixels.shape
    assert sample.x <= box[0] and sample.x + (columns << shrink) >= box[0] + box[2]
    assert sample.y <= box[1] and sample.y + (rows << shrink) >= box[1] + box[3]
    assert set(blocks) == set(zip(*np.nonzero(sample.pixels), strict=True))
    for place, states in blocks.items():
        fade, state = divmod(int(sample.pixels[place]), 256)
        density = len(states) / 4**shrink
        assert state in states and fade == pytest.approx(160 * (1 - min(density / 0.4, 1) ** 0.4), abs=4.01)


@pytest.mark.parametrize("name", ["B3/S23", "QuadLife", "Colour_Polygon40"])
@given(st.integers(0, 99), st.integers(0, 8), st.integers(-(10**20), 10**20), st.integers(1, 60), st.integers(-50, 50))
def test_sampling_agrees_with_the_cells(name, seed, shrink, x, spread, offset):
    cells = {(x + spread * a, b * spread): state for (a, b), state in naive.soup(seed, rule(name).states, 7, 4).items()}
    start, sampler = pattern(name, cells), Sampler()
    assert viewport.state_counts(start) == [list(cells.values()).count(s) for s in range(1, rule(name).states)]
    check_sample(sampler, start, cells, start.bbox, shrink)
    check_sample(sampler, start, cells, (x + offset, -offset, 90, 70), shrink + 1)


@pytest.mark.slow
def test_a_sampler_stays_right_as_nodes_are_collected():
    now, sampler = load("soup:b", rule="B34/S34"), Sampler()
    universe = tree_of(now).universe
    before = universe.collections
    while universe.collections < before + 1:
        now = now.advanced(100, memory="4M", threads=1)
        check_sample(sampler, now, cells_of(now), now.bbox, 5)


def test_a_shrunken_picture_is_shaded_by_density(tmp_path):
    cells = np.zeros((256, 768), int)
    cells[:, :256], cells[::4, 256:512:4], cells[128, 767] = 1, 1, 1
    drawing = draw(quadrat.Pattern.from_numpy(cells), tmp_path / "a.png", size=64)
    greys = np.array(Image.open(tmp_path / "a.png").convert("L"))
    assert (drawing.scale, (drawing.height, drawing.width)) == (16, greys.shape)
    assert 255 == greys[8, 8] > greys[8, 24] > greys[:, 40:].max() > 80


def test_a_region_is_drawn_whole_and_alone(tmp_path):
    assert command("draw", "glider", "-g", 4, "--region", "2,0,4,3").stdout == "....\nO...\n.O..\n"
    for name in ("glider", "etpca-glider"):
        small, large = (draw(load(name), tmp_path / "a.png", region=(0, 0, side, 3)) for side in (1, 9))
        assert small.population < large.population and 2 * small.width < large.width
    with pytest.raises(quadrat.QuadratError, match="region"):
        draw(load("glider"), region=(0, 0, 0, 3))


def test_each_commands_json_is_the_librarys_result(tmp_path):
    def plain(result):
        return json.loads(json.dumps(asdict(result)))

    gun = load("gosper-gun")
    for suffix in ("png", "svg", "gif"):
        out = tmp_path / f"a.{suffix}"
        printed, written = answer("draw", "gosper-gun", "-g", 9, "-o", out, "--size", 99), out.read_bytes()
        assert printed == plain(draw(gun, out, generations=9, size=99)) and written == out.read_bytes()
    assert answer("draw", "gosper-gun", "--region", "0,0,9,9") == plain(draw(gun, region=(0, 0, 9, 9)))
    assert answer("watch", "gosper-gun", "-g", 3, "--step", 2) == [plain(each) for each in watch(gun, 3, step=2)]
    assert answer("plot", "gosper-gun", "-g", 30) == plain(plot(gun, 30))
    with pytest.raises(FrozenInstanceError):
        plot(gun, 1).output = None


def test_a_vast_pattern_is_drawn_from_its_quadtree():
    image = np.array(Image.open(io.BytesIO(images.picture([load("gosper-gun").advanced(10**60)], 200).png())))
    ys, xs = np.nonzero(image.any(axis=2))
    assert max(image.shape) <= 200 and len(set(xs)) > 90 and abs(xs - ys).max() <= 4


def test_a_png_has_each_cell_in_its_colour(tmp_path):
    assert command("draw", "AB$.D!", "--rule", "QuadLife", "-o", tmp_path / "a.png").returncode == 0
    image, palette = Image.open(tmp_path / "a.png"), rule("QuadLife").palette
    seen = [image.getpixel((image.width * x // 8, image.height * y // 8)) for y in (3, 5) for x in (3, 5)]
    assert seen == [palette[state] for state in (1, 2, 0, 4)]


def test_triangles_are_equilateral_and_a_turn_of_the_pattern_turns_its_picture():
    shapes = glyphs.glyphs_for(rule("ETPCA-0347"))
    for _, corners in (polygon for polygon in shapes.states[63] if len(polygon[1]) == 3):
        assert [math.dist(a, b) for a, b in itertools.combinations(corners, 2)] == pytest.approx([0.94] * 3)

    def particles(start):
        dots = (
            (shapes.at(x, y), np.mean(p, axis=0))
            for x, y, s in start.cells()
            for _, p in shapes.states[s]
            if len(p) > 3
        )
        return [complex(*np.add(place, dot)) for place, dot in dots]

    gun, turn = load("etpca-gun").advanced(30), complex(0.5, math.sqrt(3) / 2)
    assert len(particles(gun)) == sum(state.bit_count() for _, _, state in gun.cells())
    assert all(min(abs(dot * turn - other) for other in particles(gun.rotated(60))) < 1e-9 for dot in particles(gun))


def test_a_squares_particle_points_the_way_that_it_moves():
    for across, down, bit in glyphs.spots_of(rule("ESPCA-02c5bf")):
        ((x, y, _),) = pattern("ESPCA-02c5bf", {(0, 0): bit}).advanced(1).cells()
        assert (round(3 * (across - 0.5)), round(3 * (down - 0.5))) == (x, y)
    drawn = ET.fromstring(images.picture([load("O!", rule="ESPCA-02c5bf")], 300).svg())
    assert sum(path.get("d", "").count("M") for path in drawn) == 1 + 4


def test_a_hexagons_six_neighbours_are_equally_far():
    shapes = glyphs.glyphs_for(rule("B2/S34H"))
    assert [math.hypot(*shapes.at(*offset)) for offset in naive.RINGS["hexagonal"]] == pytest.approx([1] * 6)
    drawn = ET.fromstring(images.picture([load("2o$bo!", rule="B2/S34H")], 300).svg())
    assert [1 + sum(map(outline.count, "lhv")) for outline in drawn[1].get("d").split("M")[1:]] == [6] * 3


@pytest.mark.parametrize("name", ["B3/S23", "23/3/256", "ETPCA-0347"])
def test_stored_cells_need_no_engine(name):
    cells = normalised(naive.soup(1, rule(name).states))
    stored = arrays.to_rle(arrays.of_pattern(pattern(name, cells)), rule(name))
    assert {(x, y): state for x, y, state in svg.stored_cells(stored)} == cells


def test_a_gif_has_a_frame_for_each_phase(tmp_path):
    assert command("draw", "pulsar", "-o", tmp_path / "a.gif").returncode == 0
    frames = [
        np.array(frame.convert("L"))[12::24, 12::24] > 128
        for frame in ImageSequence.Iterator(Image.open(tmp_path / "a.gif"))
    ]
    assert [frame.sum() for frame in frames] == [48, 56, 72]


def test_icons(tmp_path, golly):
    head = "@RULE Iconic\n@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:none\n100002\n"
    head += "@COLORS\n1 200 0 0\n2 0 0 100\n@ICONS\n"
    (tmp_path / "Iconic.rule").write_text(head + 'XPM\n"2 2 2 1"\n". c #000000"\n"A c #FFFFFFFFFFFF"\n"A."\n".A"\n')
    assert icons.icons_of(quadrat.load_rule(tmp_path / "Iconic.rule"))[1:, 0].tolist() == [
        [[200, 0, 0], [0, 0, 0]],
        [[0, 0, 100], [0, 0, 0]],
    ]
    (tmp_path / "Iconic.rule").write_text(head + 'XPM\n"2 2 2 1"\n')
    assert "well-formed" in refusal(
        "draw", "A!", "--rule", tmp_path / "Iconic.rule", "--icons", "-o", tmp_path / "a.png"
    )
    files = [
        path
        for path in sorted((golly / "Rules").glob("*.rule"))
        if "@ICONS" in path.read_text() and path.stat().st_size < 40_000
    ]
    for each in map(quadrat.load_rule, files[::6]):
        assert len(icons.icons_of(each)) == each.states and files


def test_the_terminal():
    assert command("draw", "glider").stdout == ".O.\n..O\nOOO\n"
    assert "each mark is" in command("draw", "gosper-gun", "-g", "1e9").stdout
    watched = command("watch", "blinker", "-g", 5, "--step", 2).stdout
    assert re.findall(r"generation (\d+)", watched) == ["0", "2", "4", "5"] and watched.count("OOO") == 3
    for lines in (3, 30):
        drawn = terminal.draw(np.array([[1, 0], [0, 2]]), [(0, 0, 0), (1, 2, 3), (4, 5, 6)], 80, lines, coloured=True)
        assert Counter(re.findall(r";2;([\d;]+)m", "".join(drawn))) == {"0;0;0": 14, "1;2;3": 1, "4;5;6": 1}


@pytest.mark.slow
def test_a_plots_figures_are_the_naive_ones(tmp_path):
    for suffix in ("csv", "svg"):
        assert (
            command(
                "plot", "soup:a", "--rule", "QuadLife", "-g", 10, "--points", 4, "-o", tmp_path / f"a.{suffix}"
            ).returncode
            == 0
        )
    rows = [list(map(int, line.split(","))) for line in (tmp_path / "a.csv").read_text().splitlines()[1:]]
    assert [row[0] for row in rows] == [0, 4, 8, 10] and "state 4" in (tmp_path / "a.svg").read_text()
    for generation, *counts in rows:
        states = list(naive.run(FAMILIES["QuadLife"], cells_of(load("soup:a", rule="QuadLife")), generation).values())
        assert counts == [len(states), *map(states.count, range(1, 5))]
    assert "must be one of" in refusal("plot", "glider", "-g", 1, "-o", tmp_path / "a.bmp")


def test_jupyter(catalog):
    assert Image.open(io.BytesIO(load("glider")._repr_png_())).size == (120, 120)
    assert Image.open(io.BytesIO(load("!")._repr_png_())).format == "PNG"
    catalog.add(load("xs8_33yzw33").described(name="<script>odd"))
    table = catalog.query(name="odd")._repr_html_()
    assert "&lt;script&gt;odd" in table and "<svg" in table and "<script" not in table


def _linear(colour):
    return np.array([(c / 255) ** 2.2 for c in colour])


# Machado, Oliveira and Fernandes's matrices for protanopia, deuteranopia and tritanopia.
@pytest.mark.parametrize(
    "eyes",
    [
        [(0.152, 1.053, -0.205), (0.115, 0.786, 0.099), (-0.004, -0.048, 1.052)],
        [(0.367, 0.861, -0.228), (0.280, 0.673, 0.047), (-0.012, 0.043, 0.969)],
        [(1.256, -0.077, -0.179), (-0.078, 0.931, 0.148), (0.005, 0.691, 0.304)],
    ],
)
def test_default_palettes_suit_colour_blind_eyes(eyes):
    etpca = rule("ETPCA-0347").palette
    for palette in (rule("OctLife").palette, rule("WireWorld").palette, [etpca[0], etpca[7], etpca[56]]):
        seen = [255 * np.clip(eyes @ _linear(colour), 0, 1) ** (1 / 2.2) for colour in palette]
        assert min(math.dist(a, b) for a, b in itertools.combinations(seen, 2)) > 30
