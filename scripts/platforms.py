#!/usr/bin/env python3
"""Builds the program for Windows and for Linux on Arm, without its GPU backend, and uses it under Wine and QEMU.

    sudo apt-get install wine wine64 gcc-mingw-w64-x86-64 qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    rustup target add x86_64-pc-windows-gnu aarch64-unknown-linux-gnu
    scripts/platforms.py windows arm

On each it trains, is interrupted, continues beside a worker, exports and plays. On Arm it also runs the kernels' tests.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
TINY = "--set game=gomoku:size=6,row=4 --set network.blocks=1 --set network.channels=16 --set train.batch_size=32"
QUICK = "--set evaluation.every_share=1 --set evaluation.rating_share=0 --threads 2"

# Rust asks this library for random numbers, and Debian 12's Wine does not have it.
RANDOM_LIBRARY = """
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T count) { return RtlGenRandom(bytes, count); }
"""


@dataclass
class Platform:
    target: str
    linker: str
    runner: str
    program: str
    # The names of the unit tests that are run on it begin with this.
    tests: str | None = None


PLATFORMS = {
    "windows": Platform("x86_64-pc-windows-gnu", "x86_64-w64-mingw32-gcc", "wine", "zerokiln.exe"),
    "arm": Platform(
        "aarch64-unknown-linux-gnu",
        "aarch64-linux-gnu-gcc",
        "qemu-aarch64 -L /usr/aarch64-linux-gnu",
        "zerokiln",
        "nn::",
    ),
}


def cargo(platform: Platform, *arguments: str) -> None:
    prefix = f"CARGO_TARGET_{platform.target.upper().replace('-', '_')}"
    # Less optimising saves more time in the build than it costs in these short runs.
    settings = {
        f"{prefix}_LINKER": platform.linker,
        f"{prefix}_RUNNER": platform.runner,
        "CARGO_PROFILE_RELEASE_OPT_LEVEL": "1",
    }
    command = ["cargo", *arguments, "--release", "--locked", "--no-default-features", "--target", platform.target]
    subprocess.run(command, cwd=ROOT, env=os.environ | settings, check=True)


def expect(holds: bool, what: str) -> None:
    if not holds:
        raise SystemExit(f"failed: {what}")
    print(f"ok: {what}", flush=True)


class User:
    """Runs the program of a platform in a folder of its own."""

    def __init__(self, platform: Platform, folder: Path) -> None:
        self.platform = platform
        self.folder = folder
        built = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / platform.target / "release"
        shutil.copy(built / platform.program, folder)
        if platform.runner == "wine":
            build = [platform.linker, "-shared", "-x", "c", "-", "-o", "bcryptprimitives.dll"]
            subprocess.run(build, input=RANDOM_LIBRARY, text=True, cwd=folder, check=True)

    def start(self, arguments: str, program: str | None = None) -> "subprocess.Popen[str]":
        command = [*self.platform.runner.split(), f"./{program or self.platform.program}", *arguments.split()]
        environment = os.environ | {"WINEDEBUG": "-all"}
        pipe = subprocess.PIPE
        return subprocess.Popen(command, cwd=self.folder, env=environment, stdin=pipe, stdout=pipe, text=True)

    def text(self, arguments: str, typed: str = "", program: str | None = None) -> str:
        return finish(self.start(arguments, program), typed)

    def json(self, arguments: str) -> dict[str, Any]:
        return last_line(self.text(f"{arguments} --json --quiet"))

    def wait_for(self, pattern: str, process: "subprocess.Popen[str]") -> Path:
        while not (found := sorted(self.folder.glob(pattern))):
            if process.poll() is not None:
                raise SystemExit(f"failed: {process.args!r} has ended before there was {pattern}")
            time.sleep(0.1)
        return found[0]


def finish(process: "subprocess.Popen[str]", typed: str = "") -> str:
    output, _ = process.communicate(typed)
    if process.returncode != 0:
        raise SystemExit(f"failed: {process.args!r} has exited with {process.returncode}")
    return output


def last_line(output: str) -> dict[str, Any]:
    line: dict[str, Any] = json.loads(output.splitlines()[-1])
    return line


def train(user: User) -> None:
    trainer = user.start(f"train --run run {TINY} {QUICK} --set replay.shard_games=20 --minutes 60 --json --quiet")
    user.wait_for("run/replay/main-000002.h5", trainer)
    expect(user.start("train --run run").wait() == 2, "a second trainer is refused")
    trainer.send_signal(signal.SIGINT)
    stopped = last_line(finish(trainer))
    expect(not stopped["finished"] and stopped["steps"] > 0, "Ctrl-C saves a run")

    games = stopped["games"] + 100
    trainer = user.start(f"train --run run --games {games} --set workers.trainer_plays=false --json --quiet")
    user.wait_for("run/workers/weights.safetensors", trainer)
    worker = user.json("worker run --threads 1")
    finished = last_line(finish(trainer))
    expect(finished["games"] == games and finished["steps"] > stopped["steps"], "it continues")
    expect(worker["games"] >= 100, "a worker plays while its weights are replaced")
    expect((user.folder / "run/plots/strength.png").exists(), "it draws its charts")


def export_and_play(user: User) -> None:
    for name in ["model.onnx", "model.safetensors"]:
        user.json(f"export run --out {name}")
    values = [user.json(f"analyze {model}:sims=0 --moves c3")["value"] for model in ["run", "model.safetensors"]]
    expect(values[0] == values[1], "an export is the run's network")

    stored = ROOT / "tests/data/version-3"
    shutil.copytree(stored, user.folder / "stored")
    known = json.loads((stored / "analysis.jsonl").read_text(encoding="utf-8"))
    found = user.json("analyze stored/export.safetensors:sims=0 stored/analysis.jsonl")
    expect(abs(found["value"] - known["value"]) < 1e-4, "a model from Linux on x86-64 gives the same value")

    user.text("play run:sims=8 --quiet", "c3\nsave game.jsonl\nquit\n")
    expect(len(user.json("show game.jsonl")["moves"]) == 2, "it plays in the terminal")

    brain = f"pbrain-{user.platform.program}"
    shutil.copy(user.folder / user.platform.program, user.folder / brain)
    answers = user.text("", "START 15\nINFO timeout_turn 200\nBEGIN\nEND\n", brain).split()
    expect(answers[0] == "OK" and "," in answers[-1], "it is a Gomocup engine")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("platforms", nargs="+", choices=PLATFORMS)
    for name in parser.parse_args().platforms:
        platform = PLATFORMS[name]
        cargo(platform, "build")
        with tempfile.TemporaryDirectory() as scratch:
            user = User(platform, Path(scratch))
            doctor = [json.loads(line) for line in user.text("doctor --json --quiet").splitlines()]
            expect(all(line["ok"] for line in doctor), f"the kernels work: {[line['kernel'] for line in doctor]}")
            train(user)
            export_and_play(user)
        if platform.tests:
            cargo(platform, "test", "--lib", platform.tests)


if __name__ == "__main__":
    main()
