"""What the Rust side needs to know of a game in Python, found out and checked once."""

from __future__ import annotations

import inspect
import random
import re
from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from ._game import Game
from ._options import KEY, join_name, options_of, split_name, with_options
from ._picture import Picture, to_native
from ._settings import toml_of

if TYPE_CHECKING:
    from . import _native

# The random moves in which `play` is watched, over as many games as they take.
WATCHED_MOVES = 200

MOST_PLAYERS = 6


class Adapter:
    def __init__(self, game: Game[Any], name: str | None = None) -> None:
        """Without a whole GAME string as its `name`, the game gets one that no built-in game can have."""
        self.game = game
        self.name = name or f"py-{game.name}"
        self.title = game.name.partition(":")[0]
        self.about = inspect.cleandoc(type(game).__doc__ or "")
        if not name and not re.fullmatch(rf"[\w-]+(:{KEY}=[^,:]+(,{KEY}=[^,:]+)*)?", game.name):
            raise ValueError(f"a game's name is a word with any options, as in `isola:size=5`, not `{game.name}`")

        if not isinstance(game.settings, Mapping):
            raise ValueError(f"a game's `settings` map config keys to their values, but are {game.settings!r}")
        self.settings = toml_of(game.settings)

        if not isinstance(game.players, int) or not 1 <= game.players <= MOST_PLAYERS:
            raise ValueError(f"a game's `players` is a number from 1 to {MOST_PLAYERS}, not {game.players!r}")

        self.sides = list(game.sides)
        is_named = all(isinstance(side, str) and side.isprintable() and side.strip() for side in self.sides)
        if self.sides and not (is_named and len(set(self.sides)) == len(self.sides) >= game.players):
            raise ValueError(f"a game's `sides` are a name for each of its {game.players} players, not {game.sides!r}")

        # Each key that its GAME strings may have, with the value that its own name states.
        self.options = list({**dict.fromkeys(options_of(game)), **split_name(self.name)[1]}.items())
        self.variants: dict[str, Adapter] = {}

        states = list(self.random_states())
        decisions = [state for state in states if game.turn(state) != "chance"]
        self.has_chance = game.has_chance or len(decisions) < len(states)
        self.has_returns = game.returns(game.start()) is not None
        self.shape = np.shape(game.encode(decisions[0] if decisions else game.start()))
        if len(self.shape) != 3 or 0 in self.shape:
            raise ValueError(f"`encode` must return an array [plane, y, x], but returned the shape {self.shape}")
        self.symmetries = self.find_permutations()

    def variant(self, asked: Sequence[tuple[str, str]]) -> Adapter:
        """The game of the same class with other options. Its name states them, even if the class's own does not."""
        family, stated = split_name(self.name)
        changes = {key: text for key, text in asked if stated.get(key) != text}
        if not self.name.startswith("py-") or not changes.keys() <= options_of(self.game).keys():
            raise ValueError(f"the game that was given is {self.name}")
        label = join_name(family, changes)
        if label not in self.variants:
            game = with_options(self.game, changes)
            self.variants[label] = Adapter(game, join_name(family, stated | changes | split_name(game.name)[1]))
        return self.variants[label]

    def picture(self, state: Any) -> _native.Picture | None:
        if (picture := self.game.picture(state)) is None:
            return None
        if not isinstance(picture, Picture):
            raise ValueError(f"`picture` must return a zerokiln.Picture, but returned {picture!r}")
        return to_native(picture, self.game.players)

    def pieces(self, state: Any) -> list[tuple[int, int, int]] | None:
        """The column, the row and the seat from 0 of each stone that the game's own `pieces` shows."""
        if (given := self.game.pieces(state)) is None:
            return None
        board = np.asarray(given)
        if board.shape != self.shape[1:]:
            raise ValueError(f"`pieces` returned the shape {list(board.shape)}, not {list(self.shape[1:])}")
        if (strays := board[~np.isin(board, range(self.game.players + 1))]).size:
            raise ValueError(
                f"`pieces` returned {strays[0]}, which cannot be drawn: a cell holds 0 or a side's number. "
                "For kinds of pieces, write `picture`"
            )
        return [(int(x), int(y), int(board[y, x]) - 1) for y, x in np.argwhere(board)]

    def viewer(self, state: Any) -> int:
        """The seat from 0 whose pieces the first plane of the input shows."""
        mover = self.game.turn(state)
        return int(mover) - 1 if mover in range(1, self.game.players + 1) else 0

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

    def random_states(self) -> Iterator[Any]:
        """The unfinished states of some random games, in which each move is checked."""
        game = self.game
        generator = random.Random(0)
        state = game.start()
        for _ in range(WATCHED_MOVES):
            if game.result(state) is not None:
                state = game.start()
            if game.result(state) is not None or not (legal := list(game.legal(state))):
                return
            if not all(isinstance(action, Integral) and not isinstance(action, bool) for action in legal):
                raise ValueError(f"`legal` must return the numbers of the legal actions, but returned {legal[0]!r}")
            yield state
            state = self.play_checked(state, generator.choice(legal))

    def play_checked(self, state: Any, action: int) -> Any:
        """Search keeps many states and makes a move many times. It goes wrong in silence unless `play` is pure."""
        before = self.view(state)
        later = self.game.play(state, action)
        if later is None or self.view(state) != before:
            raise ValueError("`play` must return a new state, and leave the one that it is given as it is")
        if self.view(later) != self.view(self.game.play(state, action)):
            raise ValueError("`play` must give the same state for the same move; to roll dice, let `turn` be 'chance'")
        return later

    def view(self, state: Any) -> object:
        """What search sees of a state, in a form that can be compared."""
        if self.game.result(state) is None and self.game.turn(state) == "chance":
            return list(self.game.legal(state))
        return np.asarray(self.game.encode(state), np.float32).tobytes()
