"""Timing whole processes, and what the benchmarks share."""

import json
import math
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
GOLLY = Path(os.environ.get("GOLLY_HOME", "/usr/share/golly"))
QUADRAT = (sys.executable, "-m", "quadrat")
# An installed package has its bytecode. A checkout that may not keep any would be compiled again at every start.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# Every benchmark imports this module. With results on disk, a repeated run would measure only the reading of a file.
os.environ["QUADRAT_MEMO"] = "off"


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: float
    output: str
    finished: bool = True
    """If not, it was stopped, and would have needed more time and perhaps more memory."""

    @property
    def population(self) -> int:
        """From Quadrat's JSON, or the last number that bgolly or a lifelib script printed."""
        if self.output.startswith("{"):
            return int(json.loads(self.output)["population"])
        return int(re.findall(r"[0-9][0-9,]*", self.output)[-1].replace(",", ""))


def measure(
    command: Sequence[object], environment: dict[str, str] | None = None, timeout: float | None = None
) -> Measurement:
    """Wall time and peak resident memory. This process stays small, since a child's peak starts at its parent's."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=output, stderr=errors, env=os.environ | (environment or {}))
        alarm = threading.Timer(timeout, os.kill, (process.pid, signal.SIGKILL)) if timeout else None
        if alarm:
            alarm.daemon = True
            alarm.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if alarm:
            alarm.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        was_stopped = bool(timeout and seconds >= timeout and process.returncode == -signal.SIGKILL)
        if process.returncode and not was_stopped:
            sys.exit(f"{' '.join(words)} failed:\n{errors.read().decode(errors='replace')[-2000:]}")
        unit = 1 if sys.platform == "darwin" else 1024
        return Measurement(seconds, usage.ru_maxrss * unit / 2**20, output.read().decode(), not was_stopped)


def median(measurements: Iterable[Measurement]) -> Measurement:
    ordered = sorted(measurements, key=lambda measurement: measurement.seconds)
    return ordered[(len(ordered) - 1) // 2]


def interleaved(commands: dict[str, Sequence[object]], repeats: int) -> dict[str, list[Measurement]]:
    """Taking turns spreads the machine's slow spells over all the programs."""
    results: dict[str, list[Measurement]] = {name: [] for name in commands}
    for _ in range(repeats):
        for name, command in commands.items():
            results[name].append(measure(command))
    return results


def geometric_mean(ratios: Sequence[float]) -> float:
    return math.exp(sum(map(math.log, ratios)) / len(ratios))


def need_golly() -> None:
    if not shutil.which("bgolly") or not (GOLLY / "Patterns").is_dir():
        sys.exit("Golly is needed: apt-get install golly, or put bgolly on PATH and its folder in GOLLY_HOME")


def machine() -> str:
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    model = re.search(r"model name\s*: (.*)", text)
    vectors = "AVX-512" if "avx512bw" in text else "AVX2" if "avx2" in text else "no AVX2"
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, {vectors}"


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(*titles: str) -> None:
    print_row(*titles)
    print_row("---", *["---:"] * (len(titles) - 1))
