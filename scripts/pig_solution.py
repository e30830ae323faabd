#!/usr/bin/env python3
"""Trains the Pig of examples/pig.py with no setting changed, and plays it against the game's exact solution.

    scripts/pig_solution.py runs/pig

The solution comes from value iteration (Neller and Presser 2004). It also knows the chance of winning that each move
gives away, and their sum tells the player's expected result with far less luck than its wins do.
It needs the Python package. A run that is finished already only plays its match.
"""

import argparse
import math
import random
import runpy
import statistics
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import zerokiln as zk

EXAMPLE = runpy.run_path(str(Path(__file__).parents[1] / "examples/pig.py"))
GOAL: int = EXAMPLE["GOAL"]
FACES = 6
TOLERANCE = 1e-10

# The mover's chance of winning after each move, by its banked points, its opponent's and those at stake.
Solution = dict[str, NDArray[np.float64]]


def solve() -> Solution:
    after = {move: np.zeros((GOAL, GOAL, GOAL)) for move in ["roll", "hold"]}
    best = np.ones((GOAL, GOAL, GOAL + FACES))
    at_start = np.full((GOAL, GOAL), 0.5)
    while True:
        passed_on = 1 - at_start.T
        for stake in reversed(range(GOAL)):
            unfinished = slice(GOAL - stake)
            rolled = best[unfinished, :, stake + 2 : stake + FACES + 1].sum(axis=2)
            after["roll"][unfinished, :, stake] = (passed_on[unfinished] + rolled) / FACES
            after["hold"][unfinished, :, stake] = passed_on[stake:] if stake else 0
            best[unfinished, :, stake] = np.maximum(*(chances[unfinished, :, stake] for chances in after.values()))
        if np.abs(best[:, :, 0] - at_start).max() < TOLERANCE:
            return after
        at_start = best[:, :, 0].copy()


def play(bot: zk.Bot, seat: int, solution: Solution, dice: random.Random) -> tuple[bool, float]:
    """Whether the bot wins from a `seat`, and the chance of winning that it has given away."""
    game = EXAMPLE["Pig"]()
    state, position = game.start(), bot.game.start()
    given_away = 0.0
    while position.result is None:
        if state.is_rolling:
            name = str(dice.randint(1, FACES))
        else:
            place = state.banked[state.mover], state.banked[1 - state.mover], state.at_stake
            chances = {move: float(after[place]) for move, after in solution.items()}
            name = bot.analyze(position).move if state.mover == seat else max(chances, key=chances.__getitem__)
            given_away += max(chances.values()) - chances[name]
        state = game.play(state, position.legal_actions[position.legal.index(name)])
        position = position.play(name)
    return state.mover == seat, given_away


def with_interval(shares: list[float]) -> str:
    margin = 1.96 * statistics.stdev(shares) / math.sqrt(len(shares))
    return f"{statistics.mean(shares):.2%} +- {100 * margin:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", type=Path, help="where the run goes")
    parser.add_argument("--minutes", type=float, default=5, help="of training (5)")
    parser.add_argument("--sims", type=int, default=0, help="of the player's search (0)")
    parser.add_argument("--games", type=int, default=20_000, help="in the match (20,000)")
    options = parser.parse_args()
    if options.games < 4:
        parser.error("--games must be at least 4")

    bot = zk.Bot(zk.train(EXAMPLE["Pig"](), options.run, minutes=options.minutes, quiet=True), sims=options.sims)
    solution = solve()
    rounds = [[play(bot, seat, solution, random.Random(seed)) for seat in (0, 1)] for seed in range(options.games // 2)]
    wins = [statistics.mean(won for won, _ in games) for games in rounds]
    expected = [0.5 - statistics.mean(given_away for _, given_away in games) for games in rounds]
    print(f"With best play the first side wins {solution['roll'][0, 0, 0]:.2%}.")
    print(f"The player has won {with_interval(wins)} of {2 * len(rounds):,} games.")
    print(f"By its errors it can expect {with_interval(expected)}.")


if __name__ == "__main__":
    main()
