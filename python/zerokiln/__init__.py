"""AlphaZero for board games, with self-play, search and training in Rust.

>>> import zerokiln as zk
>>> run = zk.train("connect4", run="runs/c4", minutes=1)
>>> bot = zk.Bot(run, sims=200)
>>> bot.analyze(["4", "4"]).move
>>> zk.arena(bot, "mcts:rollouts=400", games=100).elo

`zerokiln.torch` turns models into PyTorch modules and back.
"""

import atexit

# The thread that first imports this module counts as the main one, which Python waits for at its exit.
import threading  # noqa: F401

from ._balance import balance
from ._bots import Analysis, Bot, Candidate, MatchGame, MatchResult, arena
from ._commands import Server, benchmark, command, export, import_records, main, puzzles, read_records, serve, tune
from ._data import Dataset, Samples, dataset
from ._game import Game, mirror_symmetries, square_symmetries
from ._native import __version__
from ._native import end_all_work as _end_all_work
from ._openspiel import openspiel
from ._picture import Line, Picture, Piece, Reserve, Target
from ._rules import Rules, State, game
from ._runs import PlayedGame, Run, train
from ._selfplay import SelfPlay
from ._studies import ablate
from ._types import Result

atexit.register(_end_all_work)

__all__ = [
    "Analysis",
    "Bot",
    "Candidate",
    "Dataset",
    "Game",
    "Line",
    "MatchGame",
    "MatchResult",
    "Picture",
    "Piece",
    "PlayedGame",
    "Reserve",
    "Result",
    "Rules",
    "Run",
    "Samples",
    "SelfPlay",
    "Server",
    "State",
    "Target",
    "__version__",
    "ablate",
    "arena",
    "balance",
    "benchmark",
    "command",
    "dataset",
    "export",
    "game",
    "import_records",
    "main",
    "mirror_symmetries",
    "openspiel",
    "puzzles",
    "read_records",
    "serve",
    "square_symmetries",
    "train",
    "tune",
]
