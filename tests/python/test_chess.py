"""The UCI engine under python-chess, and Stockfish as an opponent."""

import shutil
import time

import chess
import chess.engine
import chess.pgn
import pytest


@pytest.fixture
def engine(program):
    with chess.engine.SimpleEngine.popen_uci([program, "engine", "chess:sims=100000", "--device", "cpu"]) as engine:
        yield engine


def test_python_chess_plays_a_whole_game(engine):
    board = chess.Board()
    limits = [chess.engine.Limit(nodes=20), chess.engine.Limit(white_clock=1, black_clock=1, remaining_moves=20)]
    while not board.is_game_over():
        answer = engine.play(board, limits[board.turn], info=chess.engine.INFO_ALL)
        assert answer.move in board.legal_moves
        board.push(answer.move)
    assert board.ply() > 10


def test_an_endless_analysis_reports_until_it_is_stopped(engine):
    with engine.analysis(chess.Board("rnb1kbnr/pppp1ppp/8/4p3/4P2q/5N2/PPPP1PPP/RNBQKB1R w KQkq - 0 3")) as analysis:
        nodes = [info["nodes"] for info, _ in zip(analysis, range(3), strict=False)]
        time.sleep(0.1)
        analysis.stop()
        assert analysis.wait().move == chess.Move.from_uci("f3h4")
    assert nodes == sorted(set(nodes)) and analysis.info["score"].white().score() > 0


def test_the_options_of_a_bot_account_are_obeyed(program):
    with chess.engine.SimpleEngine.popen_uci([program, "engine", "chess", "--device", "cpu"]) as engine:
        engine.configure(
            {"Move Overhead": 100, "Threads": 4, "Hash": 512, "SyzygyPath": "./syzygy/", "UCI_ShowWDL": True}
        )
        lines = engine.analyse(chess.Board(), chess.engine.Limit(nodes=900), multipv=3)
        assert len({line["pv"][0] for line in lines}) == 3
        assert lines[0]["nodes"] == 900 and lines[0]["wdl"].white().total() == 1000

        engine.configure({"Hash": 1})
        assert engine.analyse(chess.Board(), chess.engine.Limit(nodes=10**8), game=2)["nodes"] < 5000

        board = chess.Board()
        for _ in range(3):
            answer = engine.play(board, chess.engine.Limit(nodes=200), ponder=True, game=3)
            board.push(answer.move)
            board.push(answer.ponder)

        mate = engine.analyse(chess.Board("7k/8/8/8/8/8/RR6/K7 w - - 0 1"), chess.engine.Limit(nodes=2000), game=4)
        assert mate["score"].white().mate() == 2


@pytest.mark.skipif(not shutil.which("stockfish"), reason="needs Stockfish")
def test_arena_plays_stockfish_and_python_chess_reads_the_games(zerokiln, tmp_path):
    path = tmp_path / "games.pgn"
    match = zerokiln("arena", "chess:sims=0", "engine:stockfish", "--games", 2, "--engine-time", 20, "--save", path)
    assert match["losses"] == 2
    with path.open() as file:
        for side in ["Black", "White"]:
            game = chess.pgn.read_game(file)
            assert game.headers[side] == "engine:stockfish" and game.end().board().is_checkmate() and not game.errors
