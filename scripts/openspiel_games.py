#!/usr/bin/env python3
"""Trains some of OpenSpiel's games with no setting changed, and prints each player's share against plain playouts.

    scripts/openspiel_games.py runs/openspiel
    scripts/openspiel_games.py runs/openspiel "havannah(board_size=5)" --minutes 10

It needs the Python package and `pip install open_spiel`. Runs that are finished already only play their match.
"""

import argparse
import re
from pathlib import Path

import zerokiln as zk

GAMES = [
    "breakthrough(rows=6,columns=6)",
    "clobber",
    "pentago",
    "oware",
    "mancala",
    "nim",
    "havannah(board_size=4)",
    "y(board_size=9)",
    "checkers",
    "amazons(board_size=6)",
]
SIMULATIONS = 100
OPPONENT = "mcts:rollouts=100"


def train_and_play(name: str, options: argparse.Namespace) -> list[str]:
    folder = options.folder / re.sub(r"\W+", "-", name).strip("-")
    run = zk.train(zk.openspiel(name), folder, minutes=options.minutes, device="cpu", quiet=True)
    result = zk.arena(zk.Bot(run, sims=SIMULATIONS), OPPONENT, games=options.games)
    counts = [run.metrics[-1]["games"], result.wins, result.draws, result.losses]
    share = f"{result.share:.0%} ({result.share_low:.0%} to {result.share_high:.0%})"
    return [f"`{name}`", str(run.game.players), *(f"{count:,}" for count in counts), share]


def print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="where the runs go")
    parser.add_argument("names", nargs="*", metavar="GAME", help="other games than the usual ten")
    parser.add_argument("--minutes", type=float, default=3, help="of training for each game (3)")
    parser.add_argument("--games", type=int, default=40, help="in each match (40)")
    options = parser.parse_args()

    headings = ["Game", "Players", "Games of self-play", "Wins", "Draws", "Losses", "Share"]
    print_row(headings)
    print_row(["---"] * len(headings))
    for name in options.names or GAMES:
        print_row(train_and_play(name, options))


if __name__ == "__main__":
    main()
