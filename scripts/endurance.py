#!/usr/bin/env python3
"""Measures what interruptions and length do to a run. Linux only.

    scripts/endurance.py interrupted runs/endurance --games 3000
    scripts/endurance.py long runs/long --games 100000 --set retention.checkpoints=20

`interrupted` trains each seed twice, once undisturbed and once killed ten times. `long` follows the memory of one run,
and then times its next start. Further options go to `zerokiln train`.
"""

import argparse
import json
import random
import subprocess
import time
from pathlib import Path

KILLS = 10


def win_rate(program: str, run: Path) -> float:
    """On 1,000 games, which tell runs apart better than the benchmark's 208."""
    command = [program, "benchmark", f"{run}:sims=0", "--random-openings", "500", "--json", "-q"]
    return float(json.loads(subprocess.check_output(command))["win_rate"])


def interrupted(program: str, folder: Path, seeds: int, arguments: list[str]) -> None:
    print("| Seed | Undisturbed | Killed ten times |\n| --- | --- | --- |")
    for seed in range(1, seeds + 1):
        runs, rng = [folder / f"{kind}-{seed}" for kind in ["whole", "killed"]], random.Random(seed)
        whole, killed = ([program, "train", *arguments, f"--run={run}", f"--seed={seed}", "-q"] for run in runs)
        began = time.monotonic()
        subprocess.run(whole, stdout=subprocess.DEVNULL, check=True)
        life = (time.monotonic() - began) / (KILLS + 1)
        for _ in range(KILLS):
            process = subprocess.Popen(killed, stdout=subprocess.DEVNULL)
            time.sleep(life * rng.uniform(0.5, 1.5))
            if process.poll() is not None:
                raise SystemExit("the run has ended before its last kill")
            process.kill()
            process.wait()
        subprocess.run(killed, stdout=subprocess.DEVNULL, check=True)
        print(f"| {seed} | {' | '.join(f'{win_rate(program, run):.1%}' for run in runs)} |", flush=True)


def long(program: str, run: Path, arguments: list[str]) -> None:
    print("| Games | Window | Resident MB |\n| --- | --- | --- |")
    command = [program, "train", *arguments, f"--run={run}", "--json", "-q"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        for text in process.stdout or []:
            line = json.loads(text)
            if "window" in line:
                status = Path(f"/proc/{process.pid}/status").read_text().split()
                megabytes = int(status[status.index("VmRSS:") + 1]) / 1024
                print(f"| {line['games']:,} | {line['window']:,} | {megabytes:.0f} |", flush=True)
    began = time.monotonic()
    subprocess.run([program, "train", f"--run={run}", "-q"], stdout=subprocess.DEVNULL, check=True)
    print(f"\nStarting again, with the window restored, takes {time.monotonic() - began:.2f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("--program", default="zerokiln", help="the program to run (zerokiln)")
    parser.add_argument("--seeds", type=int, default=3, help="of `interrupted` (3)")
    parser.add_argument("measurement", choices=["interrupted", "long"])
    parser.add_argument("folder", type=Path, help="where the runs go; it must be new")
    options, arguments = parser.parse_known_args()
    if options.folder.exists():
        parser.error(f"{options.folder} exists")
    if options.measurement == "long":
        long(options.program, options.folder, arguments)
    else:
        interrupted(options.program, options.folder, options.seeds, arguments)


if __name__ == "__main__":
    main()
