"""Outside engines. GNU Go and GRhino must count the finished games as the program does."""

import json
import shutil
import subprocess
import sys

import pytest

GNU_GO = "gnugo --mode gtp --level 1 --chinese-rules --capture-all-dead --positional-superko --never-resign"

# It suggests the first empty point, answers PLAY as the protocol says, and ends its lines with CR.
SUGGESTER = """
import sys

taken = set()
for line in sys.stdin:
    command, _, argument = line.strip().partition(" ")
    if command[0].isdigit() or command in ("TURN", "PLAY"):
        taken.add(tuple((argument or command).split(",")[:2]))
    x, y = next(((x, y) for y in "01234" for x in "01234" if (x, y) not in taken), "00")
    answers = {"START": "OK", "TURN": f"SUGGEST {x},{y}", "DONE": f"SUGGEST {x},{y}", "PLAY": argument}
    if command in answers:
        print(answers[command], end="\\r", flush=True)
"""


def final_score(command, record, setup):
    """What an engine says after the moves of a record. GRhino passes by itself."""
    moves = [(side, move) for side, move in zip("bw" * len(record["moves"]), record["moves"], strict=False)]
    plays = [f"play {side} {move}" for side, move in moves if move != "pass" or "rhino" not in command[0]]
    script = "\n".join([*setup, "clear_board", *plays, "final_score", "quit", ""])
    answers = subprocess.run(command, input=script, capture_output=True, text=True, check=True).stdout
    assert "?" not in answers
    return answers.split("=")[-2].strip().removesuffix(".0")


@pytest.mark.parametrize(
    ("game", "engine", "setup"),
    [("go:size=7,komi=8.5", GNU_GO, ["boardsize 7", "komi 8.5"]), ("othello", "gtp-rhino --level=1", [])],
)
def test_arena_finishes_its_games_and_the_engine_agrees_on_the_scores(zerokiln, program, tmp_path, game, engine, setup):
    if not shutil.which(engine.split()[0]):
        pytest.skip(f"needs {engine.split()[0]}")
    path = tmp_path / "games.jsonl"
    arguments = ["--game", game, "--games", 6, "--engine-margin", 60_000, "--save", path]
    assert zerokiln("arena", "mcts:rollouts=100", f"engine:{engine}", *arguments)["games"] == 6
    for record in map(json.loads, path.read_text().splitlines()):
        assert record["result"] and "reason" not in record
        ours = final_score([program, "engine", "random", "--game", game], record, setup)
        assert final_score(engine.split(), record, setup) == ours


@pytest.mark.parametrize(
    "game", ["go:size=5", "othello:size=4", "hex:size=3", "connect4", "gomoku:rows=5,cols=7,row=4"]
)
@pytest.mark.parametrize("flag", ["", "--json"])
def test_the_program_is_an_engine_to_itself(zerokiln, program, tmp_path, game, flag):
    path = tmp_path / "games.jsonl"
    engine = f"engine:'{program}' engine mcts:rollouts=20 --game {game} {flag}"
    zerokiln("arena", "random", engine, "--game", game, "--games", 30, "--engine-margin", 60_000, "--save", path)
    records = [json.loads(line) for line in path.read_text().splitlines()]
    assert len(records) == 30 and all(record["result"] and "reason" not in record for record in records)


def test_a_gomocup_engine_may_suggest_its_moves_and_end_its_lines_with_cr(zerokiln, tmp_path):
    (tmp_path / "engine.py").write_text(SUGGESTER)
    engine, path = f"engine:'{sys.executable}' '{tmp_path}/engine.py'", tmp_path / "games.jsonl"
    zerokiln("arena", "random", engine, "--game", "gomoku:size=5", "--games", 4, "--save", path)
    assert all("reason" not in json.loads(line) for line in path.read_text().splitlines())


def test_a_gtp_engine_follows_a_game_in_which_moves_are_taken_back(program):
    command = [program, "play", f"engine:'{program}' engine alphabeta --game hex", "--game", "hex:size=5,swap=false"]
    screen = subprocess.run(
        command, input="a1\na2\nundo\nundo\ne5\n", capture_output=True, text=True, check=True
    ).stdout
    assert screen.count("after 2 moves") == 3
