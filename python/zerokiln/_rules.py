"""Games and their positions."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import numpy as np

from . import _boxes, _native
from ._adapter import Adapter
from ._drawing import draw
from ._game import Game
from ._picture import Picture, from_native
from ._types import Floats, Result, Turn


class Rules:
    """A game with its options chosen, as `game` and `openspiel` return it."""

    def __init__(self, native: _native.Rules, own: Game[Any] | None = None) -> None:
        self._native = native
        self._own = own

    @property
    def name(self) -> str:
        """Its GAME string."""
        return self._native.name

    @property
    def shape(self) -> tuple[int, int, int]:
        """The planes, the height and the width of a network's input."""
        return self._native.shape

    @property
    def actions(self) -> int:
        """The length of a network's policy."""
        return self._native.actions

    @property
    def players(self) -> int:
        """The number of players."""
        return self._native.players

    def start(self) -> State:
        """The position in which every game begins."""
        return State(self, self._native.start())

    def check(self, games: int = 100) -> None:
        """Plays random games, and raises a ValueError that names the first law which the rules break."""
        self._native.check(games)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rules) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        return named, (self.name, self._own)

    def __repr__(self) -> str:
        return f"<game {self.name}>"

    def __str__(self) -> str:
        return self.name


AnyGame: TypeAlias = str | Game[Any] | Rules


def game(name: AnyGame) -> Rules:
    """The rules of a GAME string such as `gomoku:size=9`, or of an instance of your own `Game`."""
    if isinstance(name, Rules):
        return name
    if isinstance(name, Game):
        return Rules(_native.Rules.of_python(Adapter(name)), name)
    if isinstance(name, str):
        return Rules(_native.Rules(name))
    raise TypeError(f"expected a GAME string or an instance of a zerokiln.Game, but got {name!r}")


def named(name: str, own: Game[Any] | None) -> Rules:
    """The rules of a GAME string, which may be a variant of a game of one's `own`."""
    return Rules(_native.Rules(name, native_of(own)), own)


def native_of(rules: AnyGame | None) -> _native.Rules | None:
    return None if rules is None else game(rules)._native


def rules_from(native: _native.Rules, given: AnyGame | None) -> Rules:
    """The rules that a file has named, which was read with a `given` game."""
    return Rules(native, None if given is None else game(given)._own)


class State:
    """A position, with the moves that led to it. It never changes: `play` returns a new one."""

    def __init__(self, rules: Rules, native: _native.Position) -> None:
        self._rules = rules
        self._native = native

    @property
    def game(self) -> Rules:
        """Its rules."""
        return self._rules

    @property
    def moves(self) -> list[str]:
        """The moves that led here."""
        return self._native.moves()

    @property
    def legal(self) -> list[str]:
        """The legal moves, as people write them, or the outcomes of chance. There are none once the game is over."""
        return self._native.legal()

    @property
    def legal_actions(self) -> list[int]:
        """The places of the same moves in a network's policy."""
        return self._native.legal_actions()

    @property
    def probabilities(self) -> list[float]:
        """At a turn of chance, the probability of each of the `legal` outcomes. At any other there are none."""
        return self._native.probabilities()

    @property
    def turn(self) -> Turn | None:
        """The number of the side to move, from 1, or `"chance"`. It is None once the game is over."""
        return self._native.turn()

    @property
    def result(self) -> Result | None:
        """The winner, as `"first"`, `"second"` and so on, or `"draw"`. It is None while the game goes on.

        A game for one ends as `"scored"`, and so does one whose win only some players share.
        """
        return self._native.result()

    @property
    def returns(self) -> list[float] | None:
        """What each player has got from a finished game, such as 1 for a win, or its score."""
        return self._native.returns()

    @property
    def score(self) -> tuple[int, ...] | None:
        """The points of each side, in a game that counts some."""
        points = self._native.score()
        return None if points is None else tuple(points)

    @property
    def picture(self) -> Picture:
        """The board as people see it, with its pieces, lines and dice."""
        return from_native(self._native.picture())

    @property
    def edges(self) -> list[bool]:
        """In Dots and Boxes: whether each edge has been drawn. An edge's number is the name of its move."""
        return _boxes.edges(self._picture_of_boxes())

    @property
    def boxes(self) -> list[list[int]]:
        """In Dots and Boxes: the top, left, right and bottom edge of each box, row by row."""
        return _boxes.boxes(self._picture_of_boxes())

    @property
    def owners(self) -> list[int | None]:
        """In Dots and Boxes: the side that has taken each box, or None."""
        return _boxes.owners(self._picture_of_boxes())

    def _picture_of_boxes(self) -> Picture:
        picture = self.picture
        if picture.grid != "boxes":
            raise AttributeError(f"{self.game} has no edges and boxes; see `picture`")
        return picture

    @property
    def planes(self) -> Floats:
        """A network's input `[plane, y, x]`."""
        return self.encode()

    def encode(
        self, colours: Literal["relative", "absolute", "sided"] = "relative", history: int = 0, hints: int = 0
    ) -> Floats:
        """The input of a network with these values of `network.colours`, `network.history` and `network.hints`."""
        _, height, width = self._rules.shape
        return np.frombuffer(self._native.planes(colours, history, hints), np.float32).reshape(-1, height, width)

    def play(self, *moves: str | int) -> State:
        """The position after one move or several, written as in `legal`. An illegal one raises a ValueError."""
        return State(self._rules, self._native.play([str(move) for move in moves]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, State) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[object, ...]:
        return (self.game, *self._native.actions())

    def __reduce__(self) -> tuple[Any, ...]:
        return replay, (self.game, self.moves)

    def __repr__(self) -> str:
        return f"<{self.game} after {self.moves}>"

    def __str__(self) -> str:
        return self._native.text()

    def _repr_svg_(self) -> str:
        return draw(self._native.picture())


def replay(rules: Rules, moves: list[str]) -> State:
    return rules.start().play(*moves)
