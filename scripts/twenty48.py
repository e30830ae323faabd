#!/usr/bin/env python3
"""Lets a player play 2048 from the start, and prints its mean score and how often it reaches each tile.

    scripts/twenty48.py 2048:sims=100

It needs the Python package.
"""

import argparse
import math
import statistics

import numpy as np

import zerokiln as zk

# Plane `n` of the network's input has the tiles 2 ** n, and the last of these also has all greater ones.
POWERS = range(10, 15)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("player")
    parser.add_argument("--games", type=int, default=200, help="(200)")
    parser.add_argument("--seed", type=int, default=1, help="of the new tiles (1)")
    options = parser.parse_args()
    if options.games < 2:
        parser.error("--games must be at least 2")

    bot = zk.Bot(options.player, "2048")
    games = zk.arena(bot, "random", options.games, seed=options.seed, opening_moves=0).games
    scores = [game.returns[0] for game in games]
    margin = 1.96 * statistics.stdev(scores) / math.sqrt(len(scores))
    print(f"The mean score of {len(games)} games is {statistics.mean(scores):,.0f} +- {margin:,.0f}.")

    ends = np.stack([bot.game.start().play(*game.moves).planes for game in games])
    for power in POWERS:
        reached = ends[:, power : POWERS.stop].any(axis=(1, 2, 3))
        print(f"{2**power:>6} is reached in {reached.mean():.1%}.")


if __name__ == "__main__":
    main()
