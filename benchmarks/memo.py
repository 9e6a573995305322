"""Time what results on disk gain and cost on the large machines, and check that kills and damage change no population.

Each time is the `step_seconds` of a process of its own, and each gain is over the run from nothing with the memo off.
The ratios are of the median times of a few rounds.
"""

import argparse
import csv
import json
import os
import random
import shutil
import signal
import statistics
import sys
import tempfile
import time
from pathlib import Path

from measure import HERE, QUADRAT, geometric_mean, machine, measure, print_heading, print_row
from run import SHARED, Workload

import quadrat
from quadrat.hashlife.memo import costs

# How far to the right of the machine a block is put down.
DISTANCES = {"10^4": 10**4, "10^6": 10**6, "10^10": 10**10}
# A time grows with the generations if twice as many take at least so many times as long.
_GROWING = 1.5
# Short runs vary most. So a workload has up to so many rounds, for as long as it has taken under so many seconds.
_ROUNDS, _PATIENCE = 4, 12
# Gliders leave the acorn's ash, whose population then stays the same. LifeWiki gives it.
_ACORN_GENERATIONS, _ACORN_POPULATION = 2**40 - 2, 633
_FAR = 2**42


def timed(path: Path, generations: int, memo: Path | str, population: int | None = None) -> dict:
    """Return the JSON of a run, whose population is checked if one is given."""
    command = (*QUADRAT, "run", path, "-g", generations, "--explain", "--json")
    answer = json.loads(measure(command, {"QUADRAT_MEMO": str(memo)}).output)
    if population not in (None, answer["population"]):
        sys.exit(f"{path.name} gave population {answer['population']} after {generations}, not {population}")
    return answer


def with_block(path: Path, distance: int, scratch: Path) -> tuple[Path, int]:
    """Return a file of the pattern with a block beside it, and the block's population."""
    pattern = quadrat.load(path)
    x, y, width, height = pattern.bbox
    block = quadrat.load("block", rule=pattern.rule).shifted(x + width + distance, y + height // 2)
    quadrat.save(pattern | block, scratch / "edited.mc")
    return scratch / "edited.mc", block.population


def one_round(workload: Workload, scratch: Path, is_plain_first: bool) -> dict[str, float]:
    """Return the seconds of each kind of run, with nothing kept from an earlier round."""
    shutil.rmtree(scratch / workload["name"], ignore_errors=True)
    path, generations, population = SHARED / workload["file"], int(workload["generations"]), int(workload["population"])
    half, kept, copy = (scratch / workload["name"] / name for name in ("half", "kept", "copy"))

    def after_first(path: Path, generations: int, population: int | None = None) -> dict:
        shutil.rmtree(copy, ignore_errors=True)
        return timed(path, generations, shutil.copytree(kept, copy), population)

    # Morita's machines explode once they have halted, so "twice as far" is from half of a workload to all of it.
    # The first of these two runs also compiles whatever the others need.
    timed(path, generations // 2, half)
    halfway = timed(path, generations // 2, "off")["step_seconds"]
    # A run is faster in memory that another has just used, so these two take turns to go first.
    order = ["off", kept] if is_plain_first else [kept, "off"]
    runs = {memo: timed(path, generations, memo, population) for memo in order}
    first, plain = runs[kept], runs["off"]["step_seconds"]
    # There is no folder if the result was too large to be worth keeping.
    kept.mkdir(parents=True, exist_ok=True)
    own = sum(use["seconds"] for use in first["steppers"] if use["name"] == "memo")
    seconds = {"halfway": halfway, "first": first["step_seconds"], "plain": plain, "own": own}
    seconds["again"] = after_first(path, generations, population)["step_seconds"]
    for label, distance in DISTANCES.items():
        edited, added = with_block(path, distance, scratch)
        answer = after_first(edited, generations)
        # What the memo gives must be the machine's cells and the block's. Otherwise the two may have met.
        is_recalled = any(use["name"] == "memo" and use["generations"] for use in answer["steppers"])
        if is_recalled and answer["population"] != population + added:
            sys.exit(f"{workload['name']} with a block at {label} gave population {answer['population']}")
        seconds[f"block at {label}"] = answer["step_seconds"]
    return seconds | {"twice": timed(path, generations, half, population)["step_seconds"]}


def compare(workload: Workload, scratch: Path) -> dict[str, float]:
    """Print a workload's row, and return its ratios."""
    began, rounds = time.monotonic(), []
    while len(rounds) < _ROUNDS and time.monotonic() - began < _PATIENCE:
        rounds.append(one_round(workload, scratch, is_plain_first=len(rounds) % 2 == 1))
    seconds = {kind: statistics.median(each[kind] for each in rounds) for kind in rounds[0]}
    first, plain = seconds["first"], seconds["plain"]
    ratios = {"first run": first / plain, "its files": first / (first - seconds["own"])}
    for kind in ("again", *(f"block at {label}" for label in DISTANCES)):
        ratios[kind] = plain / seconds[kind]
    twice, is_growing = seconds["twice"] / plain, plain >= _GROWING * seconds["halfway"]
    figures = [f"{ratio:.2f}" for ratio in ratios.values()]
    print_row(workload["name"], f"{plain:.2f}", *figures, f"{twice:.2f}" if is_growing else f"({twice:.2f})")
    return ratios | ({"twice as far": twice} if is_growing else {})


def speed(names: list[str], scratch: Path) -> None:
    workloads = []
    for name in ("constructions", "machines"):
        with (HERE / f"{name}.csv").open() as file:
            workloads += [row for row in csv.DictReader(file) if not names or row["name"] in names]
    titles = ["first run", "its files", "again", *(f"block at {label}" for label in DISTANCES), "twice as far"]
    print_heading("Workload", "Seconds", *titles)
    rows = [compare(workload, scratch) for workload in workloads]
    columns = [[row[title] for row in rows if title in row] for title in titles]
    print_row("geometric mean", "", *(f"**{geometric_mean(column):.2f}**" if column else "" for column in columns))
    print_row("aim", "", "1.05 or less", "", "10 or more", *["3 or more"] * len(DISTANCES), "0.7 or less")
    print("\nThe first two ratios and the last are shares of the time, and the others are gains.")
    print("The second is the first run over itself less the memo's line in --explain, which is far less noisy.")
    print(f"A time in brackets is left out, since twice the generations take under {_GROWING} times as long.\n")


def run_acorn(far: int = 0) -> bool:
    """Check the acorn's population, with a block so far away if that isn't 0, and return whether the memo helped."""
    with quadrat.Engine(threads=1):
        start = quadrat.load("acorn") | quadrat.load("block").shifted(far, 0) if far else quadrat.load("acorn")
        result = quadrat.run(start, _ACORN_GENERATIONS, explain=True)
    if result.population != _ACORN_POPULATION + (4 if far else 0):
        sys.exit(f"the acorn gave population {result.population}")
    return any(use.name == "memo" and use.generations for use in result.steppers)


def kills(count: int, folder: Path, draw: random.Random) -> None:
    """Kill runs that keep a point after every jump, and so spend much of their time on writing."""
    helped = unfinished = 0
    for _ in range(count):
        quadrat.clear_memo()
        if not (child := os.fork()):
            costs.LONG_SECONDS = 0
            costs.Milestones.pass_one = lambda *_: None
            try:
                while True:
                    run_acorn()
                    quadrat.clear_memo()
            finally:
                os._exit(1)
        time.sleep(draw.uniform(0.01, 0.1))
        os.kill(child, signal.SIGKILL)
        if os.waitpid(child, 0)[1] != signal.SIGKILL:
            sys.exit("a run failed before it was killed")
        unfinished += any(folder.glob("*.part"))
        helped += run_acorn()
    print(f"{count} kills gave no wrong population. {unfinished} cut a file short, and {helped} left one that helped.")


def damage(count: int, folder: Path, draw: random.Random) -> None:
    """Put damaged, cut and foreign files in the place of a sound one."""
    files = []
    for name in ("r-pentomino", "acorn"):
        quadrat.clear_memo()
        with quadrat.Engine():
            quadrat.load(name).advanced(_ACORN_GENERATIONS)
        (path,) = folder.iterdir()
        files.append(path.read_bytes())
    foreign, sound = files
    if not (run_acorn() and run_acorn(_FAR)):
        sys.exit("the sound file was not used, so damaging it would show nothing")
    for _ in range(count):
        place, noise = draw.randrange(draw.choice([200, len(sound)])), draw.randbytes(draw.choice([1, 8, 512]))
        head, flipped = sound[:place], bytes([sound[place] ^ 1 << draw.randrange(8)])
        changes = [flipped + sound[place + 1 :], noise + sound[place + len(noise) :], b"", bytes(len(sound) - place)]
        quadrat.clear_memo()
        path.write_bytes(draw.choice([*(head + change for change in changes), head + foreign[place:], foreign, noise]))
        run_acorn(draw.choice([0, _FAR]))
    print(f"{count} damaged files gave no wrong population.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the workloads to time; by default all 15")
    parser.add_argument("--faults", type=int, default=200, help="how many kills, and how many damaged files")
    parser.add_argument("--only", choices=["speed", "faults"])
    arguments = parser.parse_args()
    print(machine(), end="\n\n")
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.only != "faults":
            speed(arguments.names, Path(scratch))
        if arguments.only != "speed":
            os.environ["QUADRAT_MEMO"] = str(folder := Path(scratch) / "faults")
            # The acorn's runs are so quick, and so many, that the memo would otherwise leave most of them alone.
            costs.LEAST_SECONDS, costs.BYTES_FOR_A_SECOND = 0, 10**12
            costs.looking = costs.keeping = costs.Allowance(share=1, seconds=10**6)
            # This compiles the engine before any child is killed.
            run_acorn()
            kills(arguments.faults, folder, random.Random(1))
            damage(arguments.faults, folder, random.Random(2))


if __name__ == "__main__":
    main()
