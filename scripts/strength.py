#!/usr/bin/env python3
"""Trains a config from scratch with several seeds, one after the other, and prints how strong each run ended.

    scripts/strength.py runs/strength gomoku9 --minutes 1.5

Whatever follows the folder goes to `zerokiln train`. Runs that are finished already are only reported.
"""

import argparse
import json
import statistics
import subprocess
from pathlib import Path

# Each column's heading, its key in metrics.jsonl and its format.
COLUMNS = [
    ("Seconds", "seconds", ".0f"),
    ("Games", "games", ",.0f"),
    ("Wins", "wins", ".0f"),
    ("Draws", "draws", ".0f"),
    ("Losses", "losses", ".0f"),
    ("Win rate", "win_rate", ".1%"),
    ("FIAL", "fial", ".2f"),
]


def train(program: str, run: Path, seed: int, arguments: list[str]) -> dict[str, float]:
    """The figures of the run's last checkpoint."""
    command = [program, "train", *arguments, "--run", str(run), "--seed", str(seed)]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    last = json.loads((run / "metrics.jsonl").read_text(encoding="utf-8").splitlines()[-1])
    return {key: last[key] for _, key, _ in COLUMNS}


def print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--program", default="zerokiln", help="the program to run (zerokiln)")
    parser.add_argument("--seeds", type=int, default=3, help="train with the seeds from 1 to this (3)")
    parser.add_argument("folder", type=Path, help="where the runs go")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="the arguments of `zerokiln train`")
    options = parser.parse_args()

    rows = {
        str(seed): train(options.program, options.folder / f"seed-{seed}", seed, options.arguments)
        for seed in range(1, options.seeds + 1)
    }
    rows["Median"] = {key: statistics.median(row[key] for row in rows.values()) for _, key, _ in COLUMNS}
    print_row(["Seed", *(heading for heading, _, _ in COLUMNS)])
    print_row(["---"] * (1 + len(COLUMNS)))
    for name, row in rows.items():
        print_row([name, *(format(row[key], form) for _, key, form in COLUMNS)])


if __name__ == "__main__":
    main()
