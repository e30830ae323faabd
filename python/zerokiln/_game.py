"""Games that are written in Python."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._options import changed_options, join_name
from ._picture import Picture
from ._types import Result, Turn

S = TypeVar("S")

Image: TypeAlias = tuple[NDArray[Any], NDArray[Any]]


class Game(ABC, Generic[S]):
    """The rules of a game for one to six players, in which nothing is hidden. Write its six abstract methods.

    A state is any object. The sides are 1, 2 and so on, and they need not alternate. An action is a number:
    `(plane * height + y) * width + x` for those that belong to a cell, and then the extra ones.

    The docstring of your class is shown as the rules. The arguments of its constructor are the game's options.
    """

    players: int = 2
    """From 1 to 6."""

    sides: Sequence[str] = ()
    """What the sides are called. One that is named Black, White, Red, Blue, Green or Yellow has that colour."""

    has_chance: bool = False
    """Set it if chance moves so seldom that 200 random moves may not show it."""

    action_planes: int = 1
    """The actions for each cell. It is 0 if no action belongs to a cell."""

    extra_actions: int = 0
    """The actions that belong to no cell, such as a pass."""

    max_moves: int | None = None
    """An unfinished game ends after so many moves, rolls included: by default 20 for each cell, and at least 500."""

    settings: Mapping[str, object] = {}
    """What training should do differently in this game, such as `{"search.simulations": 64}`. `set` overrides it."""

    _arguments: tuple[tuple[Any, ...], dict[str, Any]] = ((), {})

    def __new__(cls, *positional: Any, **keywords: Any) -> Self:
        # From these a GAME string with other options makes another game of the class.
        game = super().__new__(cls)
        if (positional or keywords) and cls.__init__ is object.__init__:
            raise TypeError(f"{cls.__name__}() takes no arguments")
        object.__setattr__(game, "_arguments", (positional, keywords))
        return game

    @functools.cached_property
    def name(self) -> str:
        """What runs and models know the game by. Options follow a colon, as in `isola:size=5`.

        By default it is the name of the class, with the constructor's arguments that differ from their defaults.
        """
        return join_name(type(self).__name__.lower(), changed_options(self))

    @abstractmethod
    def start(self) -> S:
        """The state in which every game begins."""

    @abstractmethod
    def turn(self, state: S) -> Turn:
        """Whose turn it is: a side's number, or `"chance"` for a roll of dice or a draw of tiles."""

    @abstractmethod
    def result(self, state: S) -> Result | None:
        """The winner, as `"first"`, `"second"` and so on, or `"draw"`. It is None while the game goes on.

        A game with `returns` may simply end as `"scored"`.
        """

    @abstractmethod
    def legal(self, state: S) -> Iterable[int]:
        """The legal actions of an unfinished game, of which there is at least one.

        At a turn of chance they are its outcomes, which may have any numbers up to 65,535.
        """

    @abstractmethod
    def play(self, state: S, action: int) -> S:
        """A new state after a legal action. The old one must stay as it is."""

    @abstractmethod
    def encode(self, state: S) -> ArrayLike:
        """The network's input `[plane, y, x]`, from the view of the side whose turn it is.

        It shows the other players in the order of their seats after that side.
        """

    def probabilities(self, state: S) -> Iterable[float] | None:
        """At a turn of chance, how likely each `legal` outcome is. With None, all are equally likely."""
        return None

    def returns(self, state: S) -> Iterable[float] | None:
        """What each player has earned so far, in a game whose result is more than who has won.

        Each tries to end with as much as it can. Give numbers for every state, or None for every state.
        """
        return None

    def action_name(self, state: S, action: int) -> str:
        """How people write a legal action, as one word. By default it is the action's number."""
        return str(action)

    def parse_action(self, state: S, text: str) -> int | None:
        """The action that a `text` stands for, if it is not the name of a legal one. By default there is none."""
        return None

    def picture(self, state: S) -> Picture | None:
        """The board that people see and click on. Training does not need it.

        By default it has square cells with the stones of `pieces`, and an action is clicked on its cell.
        """
        return None

    def pieces(self, state: S) -> ArrayLike | None:
        """The stones `[y, x]` of the default picture: a side's number, or 0 for an empty cell.

        By default the first plane of the input is taken for the mover's stones, and the next for the next side's.
        """
        return None

    def symmetries(self, planes: NDArray[Any], policy: NDArray[Any]) -> Iterable[Image]:
        """The images of an input and of a policy `[action]` under the transformations that change no result.

        They multiply the samples of each game. Most games can return `square_symmetries` or `mirror_symmetries`.
        """
        return []


def square_symmetries(planes: NDArray[Any], policy: NDArray[Any]) -> Iterator[Image]:
    """The eight turns and mirror images of a square board, for a game with one action for each cell."""
    for image in [(planes, policy), *mirror_symmetries(planes, policy)]:
        for quarter_turns in range(4):
            yield turned(image, quarter_turns)


def mirror_symmetries(planes: NDArray[Any], policy: NDArray[Any]) -> Iterator[Image]:
    """The left-right mirror image, for a game with one action for each cell."""
    board, extras = split_policy((planes, policy))
    yield planes[..., ::-1], np.append(board[:, ::-1], extras)


def turned(image: Image, quarter_turns: int) -> Image:
    board, extras = split_policy(image)
    return np.rot90(image[0], quarter_turns, axes=(1, 2)), np.append(np.rot90(board, quarter_turns), extras)


def split_policy(image: Image) -> Image:
    """The policy's cells as a board, and its extra actions."""
    planes, policy = image
    cells = planes[0].size
    return policy[:cells].reshape(planes[0].shape), policy[cells:]
