"""OpenSpiel's games whose observation is a list of numbers."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._types import Floats
from .game import OpenSpielGame

# A shorter row with a single 1 is more likely a choice among kinds than a count.
LEAST_COUNTER = 12


class ListGame(OpenSpielGame):
    """A game for a network of dense layers."""

    action_planes = 0

    def __init__(self, rules: Any) -> None:
        super().__init__(rules)
        self.extra_actions = rules.num_distinct_actions()
        self.row_length: int = rules.observation_tensor_shape()[-1]
        states = [move.before for move in itertools.chain(*self.random_games) if not move.before.is_chance_node()]
        rows = np.stack([self.observe(state, state.current_player()) for state in states]).reshape(-1, self.row_length)
        is_one_hot = np.isin(rows, [0, 1]).all() and (rows.sum(axis=1) == 1).all()
        self.has_counters = bool(is_one_hot) and self.row_length >= LEAST_COUNTER

    def encode(self, state: Any) -> Floats:
        """The observation comes once for all movers, and once in the mover's own part of the input.

        The first suits an observation from the mover's view, and the second one with fixed seats.
        """
        side = self.side_to_move(state)
        features = self.features(state, self.player_of(side))
        parts = np.zeros((1 + self.players if self.players > 1 else 1, len(features) + 1), np.float32)
        parts[0, :-1] = features
        if self.players > 1:
            parts[side] = parts[0]
            parts[side, -1] = 1
        return parts.reshape(-1, 1, 1)

    def features(self, state: Any, player: int) -> NDArray[Any]:
        """Large numbers are shrunk. A count that is written as a single 1 becomes a ramp, so near counts look alike."""
        numbers = self.observe(state, player)
        if not self.has_counters:
            return np.arcsinh(numbers)
        counts = numbers.reshape(-1, self.row_length).argmax(axis=1)
        steps = np.linspace(0, self.row_length, LEAST_COUNTER, endpoint=False)
        return np.ravel(np.clip((counts[:, None] - steps) / steps[1], 0, 1))
