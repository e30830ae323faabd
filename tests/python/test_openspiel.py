"""The rules of Go, Othello, Hex and tic-tac-toe against OpenSpiel's, on seeded random games."""

import json
import random
import subprocess

import pyspiel
import pytest

GO_COLUMNS = "abcdefghjklmnopqrst"


def namer(game, size):
    """Turns OpenSpiel's number of an action into a move."""
    columns = GO_COLUMNS if game.startswith("go") else "abcdefghijklmnopqrs"
    extra = "swap" if game.startswith("hex") else "pass"
    return lambda action: extra if action >= size * size else f"{columns[action % size]}{action // size + 1}"


def board_of(state):
    return str(state).split("\n", 1)[1]


def legal_actions(state, boards):
    """OpenSpiel allows a move that repeats a position of Go and calls the game a draw, where superko forbids it."""
    actions = state.legal_actions()
    if boards is None:
        return actions
    *stones, pass_ = actions
    return [stone for stone in stones if board_of(state.child(stone)) not in boards] + [pass_]


def play_randomly(spiel, name, rng, has_superko, share):
    """Yields the moves, the legal moves and the result of a game's last position, and of a `share` of the others."""
    state, moves = spiel.new_initial_state(), []
    boards = {board_of(state)} if has_superko else None
    while not state.is_terminal():
        action = rng.choice(state.legal_actions())
        repeats = has_superko and name(action) != "pass" and board_of(state.child(action)) in boards
        if repeats or rng.random() < share:
            yield list(moves), sorted(map(name, legal_actions(state, boards))), None
        if not repeats:
            state.apply_action(action)
            moves.append(name(action))
            if has_superko:
                boards.add(board_of(state))
    yield moves, [], {1: "first", 0: "draw", -1: "second"}[state.returns()[0]]


@pytest.mark.parametrize(
    ("game", "spiel", "size", "games", "share"),
    [
        ("go:size=5,komi=2", "go(board_size=5,komi=2.0,max_game_length=5000)", 5, 2000, 0.2),
        ("go:size=9,komi=7.5", "go(board_size=9,komi=7.5,max_game_length=5000)", 9, 1000, 0.03),
        ("go:size=19,komi=0.5", "go(board_size=19,komi=0.5,max_game_length=5000)", 19, 10, 0.02),
        ("othello", "othello", 8, 2000, 0.2),
        ("hex:size=3", "hex(board_size=3,swap=true)", 3, 2000, 1),
        ("hex:size=11", "hex(board_size=11,swap=true)", 11, 1000, 0.03),
        ("hex:size=19,swap=false", "hex(board_size=19)", 19, 20, 0.03),
        ("tictactoe", "tic_tac_toe", 3, 2000, 1),
    ],
)
def test_legal_moves_and_results_are_openspiels(program, tmp_path, game, spiel, size, games, share):
    spiel, name, rng = pyspiel.load_game(spiel), namer(game, size), random.Random(1)
    cases = [case for _ in range(games) for case in play_randomly(spiel, name, rng, game.startswith("go"), share)]
    path = tmp_path / "positions.jsonl"
    path.write_text("".join(json.dumps({"game": game, "moves": moves}) + "\n" for moves, _, _ in cases))
    lines = subprocess.run([program, "show", path, "--json"], stdout=subprocess.PIPE, check=True).stdout.splitlines()
    for (moves, legal, result), answer in zip(cases, map(json.loads, lines), strict=True):
        assert (sorted(answer["legal"]), answer["result"]) == (legal, result), moves
