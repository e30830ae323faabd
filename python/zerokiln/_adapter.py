"""What the Rust side needs to know of a game in Python, found out and checked once."""

import inspect
import random
import re
from numbers import Integral
from typing import Any

import numpy as np

from ._game import Game

# The random moves in which `play` is watched for changing its state.
WATCHED_MOVES = 20


class Adapter:
    def __init__(self, game: Game[Any], name: str | None = None) -> None:
        """Without a whole GAME string as its `name`, the game gets one that no built-in game can have."""
        self.game = game
        self.name = name or f"py-{game.name}"
        self.title = game.name.partition(":")[0]
        self.about = inspect.cleandoc(type(game).__doc__ or "")
        if not name and not re.fullmatch(r"[\w-]+(:[a-z_]+=[^,:]+(,[a-z_]+=[^,:]+)*)?", game.name):
            raise ValueError(f"a game's name is a word with any options, as in `isola:size=5`, not `{game.name}`")

        self.shape = np.shape(game.encode(game.start()))
        if len(self.shape) != 3 or 0 in self.shape:
            raise ValueError(f"`encode` must return an array [plane, y, x], but returned the shape {self.shape}")
        self.symmetries = self.find_permutations()
        self.check_that_states_stay()

    def find_permutations(self) -> list[tuple[list[int], list[int]]]:
        """For each symmetry but the identity: where it takes each number of the input, and each action."""
        planes = np.arange(np.prod(self.shape)).reshape(self.shape)
        policy = np.arange(self.game.action_planes * planes[0].size + self.game.extra_actions)
        identity = (planes.ravel().tolist(), policy.tolist())
        found = [identity]
        for new_planes, new_policy in self.game.symmetries(planes, policy):
            inputs, actions = np.ravel(new_planes), np.ravel(new_policy)
            if np.shape(new_planes) != self.shape or (sorted(inputs), sorted(actions)) != identity:
                raise ValueError("`symmetries` may only move the numbers of the arrays that it is given")
            permutations = (inputs.argsort().tolist(), actions.argsort().tolist())
            if permutations not in found:
                found.append(permutations)
        return found[1:]

    def check_that_states_stay(self) -> None:
        """Search keeps many states, and would silently go wrong if a move changed the one before it."""
        game = self.game
        generator = random.Random(0)
        state = game.start()
        for _ in range(WATCHED_MOVES):
            if game.result(state) is not None or not (legal := list(game.legal(state))):
                return
            if not all(isinstance(action, Integral) and not isinstance(action, bool) for action in legal):
                raise ValueError(f"`legal` must return the numbers of the legal actions, but returned {legal[0]!r}")
            before = np.array(game.encode(state))
            later = game.play(state, generator.choice(legal))
            if later is None or not np.array_equal(before, game.encode(state), equal_nan=True):
                raise ValueError("`play` must return a new state, and leave the one that it is given as it is")
            state = later
