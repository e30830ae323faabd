"""The rules of a game of OpenSpiel, whatever its network sees."""

from __future__ import annotations

import functools
import random
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from .._game import Game
from .._types import Floats, Result, Turn

RANDOM_GAMES = 20
RANDOM_MOVES = 100


def is_duel(rules: Any) -> bool:
    """Whether two players win, draw or lose. Without chance, any lead in their returns counts as a win."""
    kind = rules.get_type()
    is_opposed = rules.num_players() == 2 and kind.utility.name in ["ZERO_SUM", "CONSTANT_SUM"]
    return bool(is_opposed and (kind.chance_mode.name == "DETERMINISTIC" or rules.max_utility() <= 1))


def one_word(name: str) -> str:
    """In a list of moves, spaces part the words, and so do commas outside brackets."""
    tight = re.sub(r",\s+", ",", name.strip())
    return re.sub(r"(\([^()\s]*\))|[\s,]+", lambda match: match[1] or "_", tight)


def is_misleading(name: str, action: int) -> bool:
    """Whether it would be read as nothing, as a comment, as a move's place in a list, or as another action's number."""
    return name != str(action) and re.fullmatch(r"|#.*|\d+\.*", name) is not None


class Move(NamedTuple):
    """A move of a random game, between two of OpenSpiel's states."""

    before: Any
    action: int
    after: Any


class OpenSpielGame(Game[Any]):
    """A game of OpenSpiel."""

    def __init__(self, rules: Any) -> None:
        from open_spiel.python.observation import make_observation

        self.rules = rules
        self.players = rules.num_players()
        self.has_chance = rules.get_type().chance_mode.name != "DETERMINISTIC"
        self.has_returns = not is_duel(rules)
        if self.has_chance or self.has_returns:
            # OpenSpiel ends its games itself.
            self.max_moves = rules.max_history_length() + 1
        # OpenSpiel's number of the first side.
        self.first: int = max(rules.new_initial_state().current_player(), 0)
        self.new_observation = functools.partial(make_observation, rules)
        self.observations: list[Any] = []
        self.last_names: tuple[Any, dict[int, str]] = (None, {})
        # The place of each of OpenSpiel's actions in the policy, and the reverse.
        self.to_own = self.to_theirs = list(range(rules.num_distinct_actions()))
        self.random_games = [list(self.random_game(seed, RANDOM_MOVES)) for seed in range(RANDOM_GAMES)]

    @functools.cached_property
    def name(self) -> str:
        return str(self.rules.get_type().short_name)

    def start(self) -> Any:
        return self.rules.new_initial_state()

    def turn(self, state: Any) -> Turn:
        return "chance" if state.is_chance_node() else self.side_to_move(state)

    def result(self, state: Any) -> Result | None:
        if not state.is_terminal():
            return None
        if self.has_returns:
            return "scored"
        returns = state.returns()
        lead = returns[self.first] - returns[1 - self.first]
        return "first" if lead > 0 else "second" if lead < 0 else "draw"

    def returns(self, state: Any) -> list[float] | None:
        if not self.has_returns:
            return None
        returns: list[float] = state.returns()
        return returns[self.first :] + returns[: self.first]

    def legal(self, state: Any) -> Iterable[int]:
        if state.is_chance_node():
            return [outcome for outcome, probability in state.chance_outcomes() if probability > 0]
        return map(self.to_own.__getitem__, state.legal_actions())

    def probabilities(self, state: Any) -> list[float]:
        return [probability for _, probability in state.chance_outcomes() if probability > 0]

    def play(self, state: Any, action: int) -> Any:
        return state.child(self.their_action(state, action))

    def action_name(self, state: Any, action: int) -> str:
        return self.names(state)[self.their_action(state, action)]

    def parse_action(self, state: Any, text: str) -> int | None:
        """OpenSpiel's number of a move is read too."""
        return next((action for action in self.legal(state) if str(self.their_action(state, action)) == text), None)

    def names(self, state: Any) -> dict[int, str]:
        """OpenSpiel's names of its legal actions, as single words. Where those would be ambiguous, their numbers."""
        named_state, names = self.last_names
        if state is not named_state:
            names = {action: one_word(state.action_to_string(action)) for action in state.legal_actions()}
            are_distinct = len({name.lower() for name in names.values()}) == len(names)
            if not are_distinct or any(is_misleading(name, action) for action, name in names.items()):
                names = {action: str(action) for action in names}
            self.last_names = state, names
        return names

    def their_action(self, state: Any, action: int) -> int:
        return action if self.has_chance and state.is_chance_node() else self.to_theirs[action]

    def side_to_move(self, state: Any) -> int:
        """The first side, if no player is to move."""
        player: int = state.current_player()
        return (player - self.first) % self.players + 1 if player >= 0 else 1

    def player_of(self, side: int) -> int:
        return (side - 1 + self.first) % self.players

    def observe(self, state: Any, player: int) -> Floats:
        # Another thread may be using an observation meanwhile, so each call takes one for itself.
        try:
            observation = self.observations.pop()
        except IndexError:
            observation = self.new_observation()
        observation.set_from(state, player)
        numbers: Floats = observation.tensor.copy()
        self.observations.append(observation)
        return numbers

    def random_game(self, seed: int, most_moves: int) -> Iterator[Move]:
        generator = random.Random(seed)
        state = self.start()
        while not state.is_terminal() and state.move_number() < most_moves:
            legal = state.legal_actions()
            # Python promises the same numbers in every version only for `random`.
            action = legal[int(generator.random() * len(legal))]
            move = Move(state, action, state.child(action))
            yield move
            state = move.after
