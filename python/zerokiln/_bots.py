"""Players, their analyses and their matches."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import _native
from ._network import native_network
from ._rules import AnyGame, Rules, State, native_of, rules_from
from ._rules import game as rules_of
from ._runs import Run
from ._settings import text_of
from ._types import Location, Network


@dataclass(frozen=True)
class Candidate:
    """A move that a search has tried. `prior` is the network's probability, and the rest is as in `Analysis`."""

    move: str
    visits: int
    prior: float
    value: float
    mate: int | None
    line: list[str]
    lead: float | None = None


@dataclass(frozen=True)
class Analysis:
    """What a bot thinks of a position, from the view of the side to move."""

    move: str
    """The move that it plays."""
    value: float | None
    """The expected result, if the bot has an opinion: from -1 to 1, or in the units of the game's returns."""
    wdl: tuple[float, float, float] | None
    """The chances of a win, a draw and a loss."""
    mate: int | None
    """If the result is proven: the most plies until the end, which are negative if the mover loses."""
    line: list[str]
    """The best play for both sides, as far as the search has looked."""
    simulations: int
    policy: dict[str, float] = field(repr=False)
    """The probability of every legal move."""
    candidates: list[Candidate] = field(repr=False)
    """Proven wins come first, and then the most visited moves."""
    lead: float | None = None
    """In Go: the points by which the mover is expected to win, komi included."""
    ownership: list[list[float]] | None = field(default=None, repr=False)
    """In Go: who will own each point, as `[y][x]`, from 1 for the mover to -1."""
    returns: list[float] | None = None
    """The expected result of each player, the first side's first, unless two players win, draw or lose."""


class Bot:
    """A player of one game, which keeps its search tree from move to move.

    `player` is a PLAYER string such as `"gomoku15:sims=200"` or `"mcts:rollouts=400"`, a run or a model's file. It may
    also be a network of your own, as `SelfPlay` describes it, which then gets batches of up to `batch_size`. Without
    that, a short search hands it one position at a time, which plays best but is slow on a GPU. Further keywords are a
    PLAYER's options, such as `sims=200`. Without a `game`, a model plays the one that it has learned. It runs on
    the `device`: `cpu`, `gpu`, `gpu:N`, or `auto` for the faster.

    A pickled bot takes its weights along, but not its tree.
    """

    def __init__(
        self,
        player: Location | Network,
        game: AnyGame | None = None,
        *,
        seed: int = 1,
        batch_size: int | None = None,
        device: str = "cpu",
        **options: object,
    ) -> None:
        if game is None and isinstance(player, Run):
            game = player.game
        rules = None if game is None else rules_of(game)
        text = ",".join(f"{key}={text_of(value)}" for key, value in options.items() if value is not None)
        if isinstance(player, str | os.PathLike):
            self._name = _native.with_options(os.fspath(player), text)
            native = _native.Bot.load(self._name, native_of(rules), device, None)
        elif not callable(player):
            raise TypeError(f"expected a PLAYER string, a run or a network, but got {player!r}")
        elif rules is None:
            raise ValueError("a network does not say which game it plays; give the bot a `game`")
        elif device != "cpu":
            raise ValueError("`device` is for zerokiln's models; a network of your own runs wherever you have put it")
        else:
            self._name = _native.with_options("a network", text)
            native = _native.Bot.of_network(rules._native, native_network(player, batch_size), text)
        self._native = native.with_seed(seed)
        self._rules = rules or rules_from(native.rules(), None)
        self._seed = seed
        self._device = device
        self._own_network = (player, batch_size, text) if callable(player) else None

    @property
    def game(self) -> Rules:
        """The game that it plays."""
        return self._rules

    def analyze(self, position: State | Iterable[str | int] = ()) -> Analysis:
        """Searches a state, or the position after some moves. It raises a ValueError unless a player is to move."""
        if not isinstance(position, State):
            position = self.game.start().play(*moves_in(position))
        fields = self._native.analyze(position._native)
        fields["candidates"] = [Candidate(**candidate) for candidate in fields["candidates"]]
        return Analysis(**fields)

    def with_seed(self, seed: int) -> Bot:
        """The same player with an empty tree and other random choices. The two share their network."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), _native=self._native.with_seed(seed), _seed=seed)
        return other

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_native": self._native.model()}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)
        if self._own_network:
            network, batch_size, options = self._own_network
            native = _native.Bot.of_network(self.game._native, native_network(network, batch_size), options)
        else:
            native = _native.Bot.load(self._name, self.game._native, self._device, fields["_native"])
        self._native = native.with_seed(self._seed)

    def __repr__(self) -> str:
        return f"<bot {self._name} for {self.game}>"


def moves_in(moves: Iterable[str | int]) -> Iterable[str | int]:
    return moves.split() if isinstance(moves, str) else moves


@dataclass(frozen=True)
class MatchGame:
    """One game of a match. The match's first player had the `side` of this number, and its `outcome` is 1, 0 or -1."""

    moves: list[str]
    side: int
    outcome: int
    forfeit: str | None
    """Why the loser has forfeited, if it is an outside engine that crashed, was too slow or moved illegally."""
    returns: list[float]
    """Of each side, the first side's first."""


@dataclass(frozen=True)
class MatchResult:
    """The results of a match's first player. `elo` is its lead, with a 95% interval if there are enough games."""

    wins: int
    draws: int
    losses: int
    elo: float
    elo_low: float | None
    elo_high: float | None
    forfeits: int
    """Its losses by forfeit."""
    opponent_forfeits: int
    distinct_games: int
    """Games that repeat others do not narrow the interval."""
    as_first: tuple[int, int, int]
    """Its wins, draws and losses as the first side."""
    as_second: tuple[int, int, int]
    games: list[MatchGame] = field(repr=False)
    share: float
    """Its part of the wins, with a 95% interval. Among equals it is one over the number of seats."""
    share_low: float
    share_high: float
    mean_score: float | None
    """In a game for one, where it wins by scoring more than the opponent with the same dice."""
    opponent_mean_score: float | None

    @property
    def score(self) -> float:
        """Its share of the points, where a draw is half of one."""
        return (self.wins + self.draws / 2) / len(self.games)


def arena(
    player: Bot | Location,
    opponent: Bot | Location,
    games: int = 100,
    *,
    game: AnyGame | None = None,
    seed: int = 1,
    opening_moves: int | None = None,
    openings: Sequence[Iterable[str | int]] = (),
    device: str = "cpu",
) -> MatchResult:
    """Plays a match on all cores. The player has each side once in each opening, with the same dice.

    The opponent takes all other seats. The `device` is for players that are given by name; a `Bot` has its own.

    The `openings` are lists of moves. Without any, each has `opening_moves` random moves, or the game's own number.
    """
    if games < 1:
        raise ValueError(f"a match needs at least one game, not {games}")
    rules = game_of([player, opponent]) if game is None else rules_of(game)
    first, second = (bot if isinstance(bot, Bot) else Bot(bot, rules, device=device) for bot in [player, opponent])
    if rules and rules != first.game:
        raise ValueError(f"{first!r} does not play {rules}")
    positions = [first.game.start().play(*moves_in(moves))._native for moves in openings]
    fields = first._native.play_match(second._native, games, seed, opening_moves, positions)
    fields["games"] = [MatchGame(**played) for played in fields["games"]]
    return MatchResult(**fields)


def game_of(players: list[Bot | Location]) -> Rules | None:
    """The game of the first bot or run among the players, or else of the first model."""
    for player in players:
        if isinstance(player, Bot | Run):
            return player.game
    for player in players:
        # A player that is wrong raises its error again when it is made for the match.
        with contextlib.suppress(ValueError):
            return Bot(str(player)).game
    return None
