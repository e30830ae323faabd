"""The examples in Python and the notebook, in shortened form."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat

import zerokiln as zk

EXAMPLES = Path(__file__).parents[3] / "examples"


def example(name, *arguments, folder, typed=""):
    command = [sys.executable, EXAMPLES / name, *arguments]
    options = {"cwd": folder, "input": typed, "text": True, "timeout": 600}
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, **options).stdout


def test_a_game_in_python_gets_the_command_line(tmp_path):
    example("domineering.py", "train", "--games=20", "--set=evaluation.every_share=1", "--device=cpu", folder=tmp_path)
    assert "after 2 moves" in example("domineering.py", "play", "runs/py-domineering", typed="a1\n", folder=tmp_path)
    assert json.loads(example("domineering.py", "perft", "--depth=1", "--json", folder=tmp_path))["nodes"] == 30
    assert "domineering.py train" in example("domineering.py", "train", "--slurm", "--dry-run", folder=tmp_path)

    export = [sys.executable, EXAMPLES / "domineering.py", "export", "runs/py-domineering", "--out=bot.html"]
    refusal = subprocess.run(export, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "run in Python" in refusal.stderr
    assert not (tmp_path / "bot.html").exists()


def test_pig_follows_the_laws_of_a_game():
    game = zk.game(runpy.run_path(EXAMPLES / "pig.py")["Pig"]())
    game.check()
    assert game.start().play("roll").probabilities == [1 / 6] * 6
    assert game.start().play("roll", 1).turn == 2


def test_the_transformer_writes_an_ordinary_run(tmp_path):
    example("transformer.py", "tictactoe", "2", folder=tmp_path)
    metrics = zk.Run(tmp_path / "runs/transformer").metrics
    assert [line["games"] for line in metrics] == [0, 100, 200]
    assert metrics[-1]["policy_loss"] > 0


def test_a_script_exits_although_only_other_threads_have_called_its_game(tmp_path):
    assert "random" in example("raid.py", "arena", "random", "random", "--games=2", folder=tmp_path)


def test_the_variants_of_the_raid_get_one_report(tmp_path):
    games = ["py-raid:raiders=1", "py-raid:raiders=7"]
    options = ["--minutes=0.04", "--games=8", "--sims=16", "--device=cpu", "--json"]
    lines = list(map(json.loads, example("raid.py", "balance", *games, *options, folder=tmp_path).splitlines()))
    assert [(line["game"], line["sides"]) for line in lines] == [(game, ["Red", "White"]) for game in games]
    assert (tmp_path / lines[0]["report"]).is_file()


def test_the_two_losses_end_in_a_figure(tmp_path):
    figure = example("two_losses.py", "10", "2", folder=tmp_path).split()[-1]
    assert (tmp_path / figure).read_bytes().startswith(b"%PDF")


def test_the_tutorial_runs_and_shows_its_progress_and_its_boards(tmp_path):
    notebook = nbformat.read(EXAMPLES / "tutorial.ipynb", as_version=4)
    (parameters,) = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])]
    parameters.source = "MINUTES = 0.05\nSTUDY_GAMES = 10"
    nbclient.execute(notebook, cwd=tmp_path, timeout=600)
    shown = [output.data for cell in notebook.cells for output in cell.get("outputs", []) if "data" in output]
    assert sum("image/svg+xml" in data for data in shown) == 2
    assert sum("win rate (95%)" in data["text/plain"] for data in shown) == 2


def test_the_scripts_measure_pig_and_2048(tmp_path):
    text = example("../scripts/pig_solution.py", "run", "--minutes=0.02", "--games=4", folder=tmp_path)
    assert "the first side wins 53.06%" in text  # Neller and Presser 2004
    assert "16384 is reached in 0.0%" in example("../scripts/twenty48.py", "random", "--games=2", folder=tmp_path)
