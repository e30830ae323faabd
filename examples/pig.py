"""A game with dice. Run this file to train a player of Pig for a minute, and to see whether it holds at 18 and at 30.

On your turn, roll a die as often as you dare and add up what it shows. Hold to bank that sum. A 1 loses it.
"""

from typing import Literal, NamedTuple

import zerokiln as zk

GOAL = 100
ROLL, HOLD = range(2)


class State(NamedTuple):
    banked: tuple[int, ...]
    mover: int
    at_stake: int = 0
    is_rolling: bool = False


class Pig(zk.Game[State]):
    """Roll as often as you dare, and hold to bank your sum. A 1 loses it. The first to reach 100 wins."""

    action_planes = 0
    extra_actions = 2
    max_moves = 5000

    def start(self) -> State:
        return State(banked=(0, 0), mover=0)

    def turn(self, state: State) -> int | Literal["chance"]:
        return "chance" if state.is_rolling else state.mover + 1

    def result(self, state: State) -> Literal["first", "second"] | None:
        if state.banked[state.mover] + state.at_stake < GOAL:
            return None
        return "first" if state.mover == 0 else "second"

    def legal(self, state: State) -> list[int]:
        if state.is_rolling:
            return [1, 2, 3, 4, 5, 6]
        return [ROLL, HOLD] if state.at_stake else [ROLL]

    def play(self, state: State, action: int) -> State:
        banked, mover, at_stake, is_rolling = state
        if is_rolling:
            return State(banked, 1 - mover) if action == 1 else State(banked, mover, at_stake + action)
        if action == ROLL:
            return State(banked, mover, at_stake, is_rolling=True)
        return State(tuple(points + at_stake * (side == mover) for side, points in enumerate(banked)), 1 - mover)

    def encode(self, state: State) -> list[list[list[float]]]:
        numbers = [state.banked[state.mover], state.banked[1 - state.mover], state.at_stake]
        return [[[number / GOAL]] for number in numbers]

    def action_name(self, state: State, action: int) -> str:
        return str(action) if state.is_rolling else ["roll", "hold"][action]


if __name__ == "__main__":
    run = zk.train(Pig(), minutes=1)
    bot = zk.Bot(run, sims=0)
    print(bot.analyze("roll 6 roll 6 roll 6").policy)
    print(bot.analyze("roll 6 roll 6 roll 6 roll 6 roll 6").policy)
