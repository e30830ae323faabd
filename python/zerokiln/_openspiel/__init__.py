"""The games of OpenSpiel (https://github.com/google-deepmind/open_spiel)."""

from __future__ import annotations

import functools
import re
from typing import Any

from .. import _native
from .._adapter import MOST_PLAYERS, Adapter
from .._rules import Rules
from .board import BoardGame
from .game import is_duel
from .listed import ListGame

MAX_ACTIONS = 2**16


def openspiel(name: str) -> Rules:
    """A game of OpenSpiel, such as `"breakthrough(rows=6,columns=6)"`. It needs `pip install open_spiel`.

    Its moves have OpenSpiel's names, with underscores for spaces, and their numbers are read too. A game with hidden
    information, with simultaneous moves or with more than six players raises a ValueError that says so.
    """
    return Rules(_native.Rules.of_python(adapter(name)))


@functools.cache
def adapter(name: str) -> Adapter:
    """In a GAME string, where commas part the options, the game's parameters are parted by semicolons."""
    rules = load(re.sub(r";(?=\w+=)", ",", name))
    game = BoardGame(rules) if has_board(rules) else ListGame(rules)
    return Adapter(game, "openspiel:game=" + str(game.rules).removesuffix("()").replace(",", ";"))


def has_board(rules: Any) -> bool:
    """Whether the observation can be read as planes. That of a duel without chance always is, even as a single cell."""
    is_deterministic = rules.get_type().chance_mode.name == "DETERMINISTIC"
    return is_deterministic and (is_duel(rules) or len(rules.observation_tensor_shape()) >= 3)


def load(name: str) -> Any:
    try:
        import pyspiel
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError("OpenSpiel's games need `pip install open_spiel`") from error

    family = name.partition("(")[0]
    if family not in pyspiel.registered_names():
        raise ValueError(f"OpenSpiel has no game `{family}`; `pyspiel.registered_names()` lists its games")
    try:
        rules = pyspiel.load_game(name)
    except pyspiel.SpielError as error:
        raise ValueError(f"OpenSpiel cannot load `{name}`: {error}") from None

    kind = rules.get_type()
    obstacles = {
        f"it has {rules.num_players()} players, and the most is {MOST_PLAYERS}": rules.num_players() > MOST_PLAYERS,
        "its players do not take turns": kind.dynamics.name != "SEQUENTIAL",
        "it does not state the probabilities of its chance": kind.chance_mode.name == "SAMPLED_STOCHASTIC",
        "it has hidden information": kind.information.name != "PERFECT_INFORMATION",
        "it has no observation tensor for a network to read": not kind.provides_observation_tensor,
        f"it has more than {MAX_ACTIONS} actions": max(rules.num_distinct_actions(), rules.max_chance_outcomes())
        > MAX_ACTIONS,
    }
    if reasons := [reason for reason, applies in obstacles.items() if applies]:
        raise ValueError(f"zerokiln cannot play `{name}`: {', and '.join(reasons)}")
    return rules
