"""The guide's commands and its Python run in the order in which a reader meets them, with smaller budgets."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted(ROOT.glob("docs/guide/*.md"))

# Each pattern of the guide, and what this test makes of it.
SHORTER = [
    (r"^zerokiln train$", "zerokiln train --minutes 5"),
    (r"(--minutes |minutes=)(\d+)", lambda found: f"{found[1]}{min(int(found[2]), 6) / 200}"),
    (r"(--games |games ?= ?)\d+", r"\g<1>4"),
    (r"^total = \d+", "total = 48"),
    (r"^(max_)?seeds = \d+", r"\1seeds = 2"),
    (r"^\[vary\]", "final_games = 4\n[vary]"),
    (r"range\(\d+\)", "range(1)"),
    (r"( balance \S+)", r"\1 --games 8 --sims 16"),
    (r"^(examples/raid.py balance)", r"\1 --minutes 0.02"),
    (r"\binput\(", "print("),
    (r"^cargo run --release --example isola --", "isola"),
    (r"^examples/", f"{ROOT}/examples/"),
]

# scripts/check-install and scripts/check-wheel install, and `doctor` has a test of its own, as it takes a minute.
ELSEWHERE = ("cargo install", "pip install", "zerokiln doctor")


def shortened(text):
    for pattern, replacement in SHORTER:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text


def blocks(page, language):
    """Each block with the text before it."""
    return re.findall(rf"([^\n]*)\n\n```{language}\n(.*?)```", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def run_commands(block, folder, environment):
    in_background = []
    for line in shortened(block).splitlines():
        if line.startswith(ELSEWHERE):
            continue
        words = shlex.split(line.removesuffix("&"), comments=True)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        process = subprocess.Popen(words, cwd=folder, env=environment, text=True, **pipes)
        if line.endswith("&"):
            in_background.append(process)
        elif "serve" in words:
            assert process.stdout.readline().startswith("http://"), line
            process.kill()
            process.wait()
        else:
            process.communicate("quit\n", timeout=300)
            assert process.returncode == 0, line
    for process in in_background:
        process.communicate(timeout=300)
        assert process.returncode == 0, process.args


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("guide")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_can_be_followed(page, program, folder):
    programs = [Path(program).parent, Path(program).parent / "examples", Path(sys.executable).parent]
    environment = os.environ | {"PATH": os.pathsep.join([*map(str, programs), os.environ["PATH"]])}
    for introduction, block in blocks(page, "toml"):
        if name := re.search(r"Save \w+ as `(.*)`", introduction):
            (folder / name[1]).write_text(shortened(block), encoding="utf-8")
    for _, block in blocks(page, "sh"):
        run_commands(block, folder, environment)
    if script := "\n".join(block for _, block in blocks(page, "python")):
        subprocess.run([sys.executable, "-c", shortened(script)], cwd=folder, check=True, timeout=600)
