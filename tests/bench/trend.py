"""Scores `stepgate trend` on simulated series, and times it on 5,000 runs.

    python3 tests/bench/trend.py build/stepgate [SERIES]

Where apache-otava is installed, it is scored on the same series.
"""

import importlib
import importlib.util
import json
import math
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

RUNS = 100
MARGIN = 10
STEP = 1.05

Noise = Callable[[random.Random], float]
Finder = Callable[[list[list[float]]], list[list[int]]]


def plain(rng: random.Random) -> float:
    return math.exp(rng.gauss(0, 0.02))


def with_outliers(rng: random.Random) -> float:
    off = rng.choice([-1, 1]) * rng.uniform(0.1, 0.4) if rng.random() < 0.05 else 0
    return plain(rng) * math.exp(off)


def two_levels(rng: random.Random) -> float:
    return math.exp(rng.gauss(0, 0.005)) * rng.choice([1, 1.12])


RUNNERS: dict[str, Noise] = {
    "2% noise": plain,
    "and 5% outliers": with_outliers,
    "two levels 12% apart": two_levels,
}


def simulate(rng: random.Random, noise: Noise, step_at: int, runs: int) -> list[float]:
    return [100 * noise(rng) * (STEP if i >= step_at else 1) for i in range(runs)]


def by_stepgate(binary: str, all_series: list[list[float]]) -> list[list[int]]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{i}.csv") for i in range(len(all_series))]
        for path, values in zip(paths, all_series):
            rows = "".join(f"c{i},{value!r}\n" for i, value in enumerate(values))
            path.write_text("commit,value\n" + rows)
        output = subprocess.check_output([binary, "trend", "--format", "json", *paths])
    return [
        [change["index"] for change in series["change_points"]]
        for series in json.loads(output)["series"]
    ]


def by_otava(max_pvalue: float, all_series: list[list[float]]) -> list[list[int]]:
    find = importlib.import_module("otava.analysis").compute_change_points
    return [
        [int(change.index) for change in find(values, 50, max_pvalue, 0.0)[0]]
        for values in all_series
    ]


def score(runner: str, finders: dict[str, Finder], count: int) -> None:
    rng = random.Random(runner)
    places = [rng.randint(MARGIN, RUNS - MARGIN) for _ in range(count)]
    flat = [simulate(rng, RUNNERS[runner], RUNS, RUNS) for _ in places]
    stepped = [simulate(rng, RUNNERS[runner], at, RUNS) for at in places]
    for name, find in finders.items():
        false = sum(bool(found) for found in find(flat))
        placed = sum(
            any(abs(index - at) <= 2 for index in found)
            for at, found in zip(places, find(stepped))
        )
        print(f"{runner:22}{name:26}{false / count:8.1%}{placed / count:8.1%}")


def main() -> None:
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 1000
    finders: dict[str, Finder] = {"stepgate": partial(by_stepgate, sys.argv[1])}
    if importlib.util.find_spec("otava"):
        finders["Otava, p 0.001 (default)"] = partial(by_otava, 0.001)
        finders["Otava, p 0.00001"] = partial(by_otava, 0.00001)
    print(f"{count} simulated series of each kind".ljust(48) + "   false  placed")
    for runner in RUNNERS:
        score(runner, finders, count)

    long_series = simulate(random.Random(0), with_outliers, 2500, 5000)
    start = time.perf_counter()
    found = finders["stepgate"]([long_series])[0]
    print(f"5,000 runs: {time.perf_counter() - start:.2f} s, changes at {found}")


if __name__ == "__main__":
    main()
