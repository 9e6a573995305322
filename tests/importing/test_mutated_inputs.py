"""The catalog's own parsers give a result or a QuadratError for damaged text, and nothing else."""

import contextlib
import random

import pytest
from catalogs import empty_catalog, exported

import quadrat
from quadrat import counts
from quadrat.synthesis.steps import gliders, step_files

PIECES = [
    "",
    "9" * 25,
    "9" * 5000,
    "-1",
    "1e999",
    "null",
    "[]",
    "{}",
    "true",
    "²",
    "٣",
    "\0",
    *'019$!#.,;:/=(){}[]>"-_@+ ',
]


def mutants(sample, rounds):
    draw = random.Random(sample)
    for _ in range(rounds):
        text = sample
        for _ in range(draw.randrange(1, 3)):
            start, other = draw.randrange(len(text) + 1), draw.randrange(len(text) + 1)
            piece = draw.choice([draw.choice(PIECES), draw.choice(PIECES), text[other : other + 8]])
            text = text[:start] + piece + text[start + draw.choice([0, 1, 1, 2]) :]
        yield text


def refusals(parse, sample, rounds=200):
    parse(sample)
    refused = 0
    for text in mutants(sample, rounds):
        try:
            parse(text)
        except quadrat.QuadratError:
            refused += 1
        except Exception as error:
            raise AssertionError(text[:500]) from error
    return refused


@pytest.mark.parametrize(
    "line",
    ["xs19_0j9cz0haak8z121>9 -1/-3 3//@0L-4 11>xs20_259ak8z069pz032", "xs8_6996;xs4_252;0;;;;-7,-50;-6,2,1,0,0,1"],
)
def test_lines_of_steps(line):
    life = gliders.observer_for(quadrat.load_rule("Life"))
    assert refusals(lambda text: step_files.from_line(text, life, ""), line)


@pytest.mark.parametrize(
    ("parse", "sample"),
    [(counts.parse_count, "2.5e10"), (counts.parse_size, "1.5GiB"), (counts.parse_duration, "1.5min")],
)
def test_numbers(parse, sample):
    assert refusals(parse, sample)


@pytest.mark.parametrize(
    ("field", "sample"),
    [
        ("period", "3..1e6"),
        ("heat", "0.5..7"),
        ("speed", "(2,1)c/6"),
        ("displacement", "2,0"),
        ("sort", "-period,name"),
        ("parts", "xs4_33"),
    ],
)
def test_filters(catalog, field, sample):
    assert refusals(lambda text: catalog.query(limit=1, **{field: text}), sample, 80)


@pytest.mark.slow
def test_an_export_and_whatever_is_taken_from_it(catalog, tmp_path):
    """Its entries are taken on trust, so nonsense that is well formed must not trip up what reads them later."""
    header, *lines = exported(catalog, shape="xs4_33", colours=2, limit=1).splitlines()
    lines += exported(catalog, apgcode="xs6_696", rule="Life").splitlines()[1:]
    for number, line in enumerate(lines):
        rule = lines[number // 2 * 2]
        mutated = [f"{rule}\n{text}" if number % 2 else f"{text}\n{lines[number + 1]}" for text in mutants(line, 40)]
        for place, text in enumerate(mutated[:: 1 if number % 2 else 4]):
            (tmp_path / "a.jsonl").write_text(f"{header}\n{text}\n")
            with empty_catalog(tmp_path / f"{number}.db") as new:
                report = new.import_files(tmp_path / "a.jsonl", workers=1)
                assert report.added + len(report.skipped), (place, text)
                with contextlib.suppress(quadrat.QuadratError):
                    new.check()
                if report.id:
                    new.undo(report.id)
