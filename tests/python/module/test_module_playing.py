"""Games, bots and matches from Python."""

import json
import multiprocessing
import pickle
import subprocess
import sys
import xml.etree.ElementTree

import numpy as np
import pytest

import zerokiln as zk

GAMES = ["gomoku:size=9", "connect4", "dots", "twixt:size=8", "chess", "go", "othello", "hex", "tictactoe"]


def test_a_state_never_changes_and_knows_how_the_game_stands():
    start = zk.game("connect4").start()
    state = start.play("4")
    assert (start.moves, state.moves, state.turn, state.result) == ([], ["4"], 2, None)
    assert state.legal == list("1234567")
    assert state == start.play(4) != start
    assert pickle.loads(pickle.dumps(state)) == state

    won = state.play(*"141414")
    assert (won.turn, won.result, won.legal) == (None, "first", [])
    with pytest.raises(ValueError, match="after the end"):
        won.play("1")


@pytest.mark.parametrize("name", GAMES)
def test_a_state_is_what_the_command_line_shows_and_draws_itself(name):
    state = zk.game(name).start()
    for _ in range(4):
        state = state.play(state.legal[len(state.legal) // 2])
    (shown,) = zk.command("show", game=name, moves=" ".join(state.moves), planes=True)
    assert (state.legal, state.turn) == (shown["legal"], shown["turn"])
    np.testing.assert_allclose(state.planes, shown["planes"], atol=1e-7)
    assert state.planes.shape == state.game.shape
    assert "after 4 moves" in str(state)
    assert len(xml.etree.ElementTree.fromstring(state._repr_svg_())) > 10


def test_a_bot_finds_a_win_and_explains_it():
    bot = zk.Bot("connect4:cpuct=2", sims=100)
    analysis = bot.analyze("4 1 4 1 4 2")
    assert (analysis.move, analysis.mate, analysis.value) == ("4", 1, 1)
    assert analysis.candidates[0].move == "4"

    opening = bot.analyze(["4", "4"])
    assert list(opening.policy) == list("1234567")
    assert sum(opening.policy.values()) == pytest.approx(1)
    assert opening.value == pytest.approx(opening.wdl[0] - opening.wdl[2], abs=1e-6)


def test_a_match_is_that_of_the_command_line():
    result = zk.arena("random", "connect4:sims=8", games=10, seed=3)
    (line,) = zk.command("arena", "random", "connect4:sims=8", games=10, seed=3, device="cpu")
    assert (result.wins, result.losses, result.elo) == (line["wins"], line["losses"], line["elo"])
    assert result.score < 0.2

    chosen = zk.arena(zk.Bot("random", "connect4"), "random", 2, openings=[["1", "7"]])
    assert [(game.moves[:2], game.side) for game in chosen.games] == [(["1", "7"], 1), (["1", "7"], 2)]


def test_keywords_mean_what_the_options_do():
    arguments = ["arena", "random", "alphabeta", "--game", "connect4", "--games", "40", "--sprt", "--seed", "2"]
    printed = subprocess.check_output([sys.executable, "-m", "zerokiln", *arguments, "--json"], text=True)
    (line,) = zk.command("arena", "random", "alphabeta", game="connect4", games=4e1, sprt=True, seed=np.int64(2))
    assert line == json.loads(printed)
    assert line["llr"] < 0


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: zk.game("conect4"), ValueError, "did you mean `connect4`"),
        (lambda: zk.game(4), TypeError, "GAME string"),
        (lambda: zk.Bot("random"), ValueError, "which game"),
        (lambda: zk.Bot("connect4", simms=3), ValueError, "sims"),
        (lambda: zk.Bot("connect4").analyze(zk.game("hex").start()), ValueError, "the bot plays connect4"),
        (lambda: zk.arena("connect4", "gomoku9"), ValueError, "cannot play"),
        (lambda: zk.Run("nowhere"), FileNotFoundError, "nowhere"),
        (lambda: zk.command("play"), ValueError, "only as a program"),
        (lambda: zk.benchmark("gomoku9", sims=3), ValueError, "unknown field `sims`"),
        (lambda: zk.benchmark("gomoku9", random_openings=0), ValueError, "random_openings: 0 is not in 1"),
        (lambda: zk.benchmark("gomoku9", threads="two"), ValueError, "threads"),
        (lambda: zk.command("benchmark", "gomoku9", "random"), ValueError, "no use for the argument 'random'"),
        (lambda: zk.command("show", game="hex", mooves="a1"), ValueError, "unknown field `mooves`"),
        (lambda: zk.command("show", game="hex", force=True), ValueError, "--force needs --out"),
        (lambda: zk.command("plot"), ValueError, "missing field `runs`"),
    ],
)
def test_a_mistake_raises_an_ordinary_exception(call, error, words):
    with pytest.raises(error, match=words):
        call()


def best_move(moves):
    return zk.Bot("tictactoe", sims=20).analyze(moves).move


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_process_can_search_too():
    assert best_move("a1 b2 b1") == "c1"
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(best_move, ["a1 b2 b1"]).get(60) == "c1"


@pytest.mark.parametrize(
    "call",
    [
        "zk.Bot('gomoku15', sims=10**8).analyze()",
        "zk.arena('gomoku15:sims=100000', 'random')",
        "zk.command('perft', game='chess', depth=12)",
        "zk.benchmark('gomoku15:sims=100000', device='cpu')",
    ],
)
def test_long_work_leaves_other_threads_running_and_ends_on_ctrl_c(call):
    script = f"""
import signal, threading, zerokiln as zk
threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
try:
    {call}
except KeyboardInterrupt:
    print("interrupted")
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120) == "interrupted\n"


def test_records_are_read_as_states_with_their_warnings(tmp_path):
    (tmp_path / "-a.pgn").write_text("1. e4 e5 * 1. e4 e4 * 1. d4 *")
    with pytest.warns(RuntimeWarning, match="game 2"):
        states = zk.read_records(tmp_path / "-a.pgn")
    assert [state.moves for state in states] == [["e2e4", "e7e5"], ["d2d4"]]


def test_a_match_of_repeated_games_says_so_and_claims_no_more_than_they_show():
    once, often = (zk.arena("connect4:sims=0", "alphabeta", games, opening_moves=0) for games in [2, 200])
    assert (often.distinct_games, often.elo_low, often.elo_high) == (2, once.elo_low, once.elo_high)
    assert sum(often.as_first) == sum(often.as_second) == 100
