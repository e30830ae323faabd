#!/usr/bin/env python3
"""Plays cubeless one-point games against GNU Backgammon at 0 plies, and has it measure the player's errors.

    scripts/backgammon.py backgammon:sims=400 --games 2000

Each two games have the same dice, with the seats swapped. The script runs itself again inside `gnubg`, whose Python
module exists only there. An error is the equity that a turn gives away, where a win is 1 and a loss is -1.
"""

import argparse
import json
import math
import os
import random
import statistics
import subprocess
import sys
from dataclasses import dataclass, field
from typing import Any

# The variable that holds the arguments inside gnubg, which takes none for a script.
ARGUMENTS = "ZEROKILN_BACKGAMMON"

# A side's checkers on its points 1 to 24 and on the bar. gnubg's board is the opponent's list and the mover's.
BAR = 25
START = [{6: 5, 8: 3, 13: 5, 24: 2}.get(point, 0) for point in range(1, BAR + 1)]
PLACES = {"off": 0, "bar": BAR}

Board = tuple[list[int], list[int]]
Roll = tuple[int, int]
Step = tuple[int, int]


def after(board: Board, steps: list[Step]) -> Board:
    """The board with the opponent to roll."""
    other, own = list(board[0]), list(board[1])
    for start, end in steps:
        own[start - 1] -= 1
        if end > 0:
            own[end - 1] += 1
            other[BAR - 1] += other[BAR - 1 - end]
            other[BAR - 1 - end] = 0
    return own, other


def name_of(step: Step) -> str:
    names = {place: name for name, place in PLACES.items()}
    return "/".join(names.get(place, str(place)) for place in step)


def step_of(name: str) -> Step:
    start, end = (PLACES[word] if word in PLACES else int(word) for word in name.split("/"))
    return start, end


class Gnubg:
    def __init__(self, plies: int) -> None:
        import gnubg

        self.module = gnubg
        self.cube = gnubg.cubeinfo(1, -1, 1, 1, (0, 0), 0, 0)
        self.depth = gnubg.evalcontext(0, plies, 1, int(plies > 0), 0.0)

    def best(self, board: Board, roll: Roll) -> list[Step]:
        places = self.module.findbestmove(board, self.cube, self.depth, roll)
        return [(start, end) for start, end in zip(places[::2], places[1::2], strict=True) if start > 0]

    def error(self, board: Board, roll: Roll, steps: list[Step]) -> float:
        best, played = after(board, self.best(board, roll)), after(board, steps)
        return 0.0 if best == played else max(self.equity(played) - self.equity(best), 0.0)

    def equity(self, board: Board) -> float:
        """For the side that is to roll."""
        return float(2 * self.module.evaluate(board, self.cube, self.depth)[0] - 1) if any(board[0]) else -1.0


class Engine:
    def __init__(self, program: str, player: str) -> None:
        command = [program, "engine", player, "--game", "backgammon", "--json", "--quiet", "--threads", "1"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(self, moves: list[str]) -> Any:
        assert self.process.stdin and self.process.stdout
        print(json.dumps({"moves": moves}), file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline() or '{"error": "it has ended"}')
        if "error" in answer:
            raise RuntimeError(f"zerokiln: {answer['error']}")
        return answer

    def turn(self, moves: list[str]) -> tuple[list[Step], bool]:
        """Its steps after a roll, and whether it had a choice."""
        names: list[str] = []
        had_choice = False
        while (answer := self.ask(moves + names))["move"]:
            names.append(answer["move"])
            had_choice |= len(answer["legal"]) > 1
        return [step_of(name) for name in names if name != "pass"], had_choice


@dataclass
class Table:
    engine: Engine
    opponent: Gnubg
    # For each turn of the engine with a choice, in the games that are reviewed.
    errors: list[float] = field(default_factory=list)

    def play(self, seat: int, seed: int, reviewer: Gnubg | None) -> bool:
        """Whether the engine wins from a `seat`. The first seat begins, with a roll that is no double."""
        dice = random.Random(seed)
        board, mover = (START, START), 0
        moves: list[str] = []
        while any(board[0]):
            low, high = sorted([dice.randint(1, 6), dice.randint(1, 6)])
            if low == high and not moves:
                continue
            moves.append(f"{high}-{low}")
            if mover == seat:
                steps, had_choice = self.engine.turn(moves)
                if reviewer and had_choice:
                    self.errors.append(reviewer.error(board, (high, low), steps))
            else:
                steps = self.opponent.best(board, (high, low))
            moves += [name_of(step) for step in steps] or ["pass"]
            board, mover = after(board, steps), 1 - mover
        won = mover != seat
        if self.engine.ask(moves)["returns"][seat] != (1 if won else -1):
            raise RuntimeError(f"the programs disagree about the winner of {' '.join(moves)}")
        return won


def with_interval(values: list[float], unit: float) -> str:
    margin = 1.96 * statistics.stdev(values) / math.sqrt(len(values)) if len(values) > 1 else math.nan
    return f"{unit * statistics.mean(values):.1f} +- {unit * margin:.1f}"


def match(options: argparse.Namespace) -> None:
    table = Table(Engine(options.program, options.player), Gnubg(0))
    reviewer = Gnubg(options.review_plies)
    shares = []
    for pair in range(options.games // 2):
        reviews = 2 * pair < options.reviewed
        shares.append(sum(table.play(seat, options.seed + pair, reviewer if reviews else None) for seat in (0, 1)) / 2)
    print(f"{options.player} has won {with_interval(shares, 100)}% of {2 * len(shares)} games.")
    if table.errors:
        rate = with_interval(table.errors, 1000)
        print(f"Its error is {rate} thousandths in {len(table.errors)} turns, at {options.review_plies} plies.")


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("player")
    parser.add_argument("--games", type=int, default=2000)
    parser.add_argument("--reviewed", type=int, default=100, help="the games whose errors are measured (100)")
    parser.add_argument("--review-plies", type=int, default=2, help="how far gnubg looks ahead for that (2)")
    parser.add_argument("--seed", type=int, default=1, help="of the first two games' dice (1)")
    parser.add_argument("--program", default="zerokiln", help="the program to run (zerokiln)")
    parser.add_argument("--gnubg", default="gnubg", help="the opponent's program (gnubg)")
    options = parser.parse_args(arguments)
    if options.games < 2:
        parser.error("--games must be at least 2")
    return options


if ARGUMENTS in os.environ:
    match(parse(json.loads(os.environ[ARGUMENTS])))
    sys.stdout.flush()
elif __name__ == "__main__":
    inside = [parse(sys.argv[1:]).gnubg, "--tty", "--quiet", "--no-rc", "--python", __file__]
    output = subprocess.check_output(
        inside, stdin=subprocess.DEVNULL, env={**os.environ, ARGUMENTS: json.dumps(sys.argv[1:])}, text=True
    )
    # gnubg begins with its licence, and ends well even if the script has failed.
    if " has won " not in output:
        sys.exit(1)
    print(output.rsplit("\n\n", 1)[-1], end="")
