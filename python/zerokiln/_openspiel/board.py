"""OpenSpiel's games on a board.

A network learns faster if it knows which cell an action belongs to and which symmetries a game has. OpenSpiel tells
neither, so both are found out from seeded random games. Stored models rely on the cells, which must never change.
"""

from __future__ import annotations

import itertools
import math
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._game import Image, mirror_symmetries, turned
from .._types import Floats
from .game import Move, OpenSpielGame

# Only its end shows that a game such as Hex is not the same when it is turned, so these few are played out.
WHOLE_GAMES = 4
MOST_MOVES = 2000

# The actions belong to cells if at least this share of them changes the cell that their number points to.
LEAST_AGREEMENT = 0.7


class BoardGame(OpenSpielGame):
    """A game without chance whose observation is a picture of a board."""

    def __init__(self, rules: Any) -> None:
        super().__init__(rules)
        self.board_shape = as_planes(rules.observation_tensor_shape())
        moves = list(itertools.chain(*self.random_games))
        self.action_planes, self.to_own = self.find_layout(moves)
        cells = self.board_shape[1] * self.board_shape[2]
        on_board = self.action_planes * cells
        self.extra_actions = len(self.to_own) - on_board
        self.cell_of_action = [action % cells if action < on_board else None for action in self.to_own]
        self.to_theirs = np.argsort(self.to_own).tolist()
        self.piece_planes = [self.find_piece_planes(moves, side) for side in range(1, self.players + 1)]

    def observe(self, state: Any, player: int) -> Floats:
        return super().observe(state, player).reshape(self.board_shape)

    def encode(self, state: Any) -> Floats:
        """Most observations show fixed colours and not who moves. So each mover gets a set of planes of its own.

        Three planes before those mean the same to both: the mover's pieces, the opponent's, and the cells that have a
        legal action. The last also shows what an observation may leave out, such as a piece halfway through its move.
        """
        mover = self.side_to_move(state) - 1
        count, height, width = self.board_shape
        observation = self.observe(state, self.player_of(mover + 1))
        planes = np.zeros((3 + self.players * (count + 1), height, width), np.float32)
        planes[:2] = observation[self.piece_planes[mover]]
        planes[2].put(self.cells_with_actions(state), 1)
        own_set = planes[3 + mover * (count + 1) :]
        own_set[:count] = observation
        own_set[count] = 1
        return planes

    def pieces(self, state: Any) -> NDArray[Any]:
        first, second = self.observe(state, self.first)[self.piece_planes[0]] > 0
        return np.where(first, 1, min(2, self.players) * second)

    def symmetries(self, planes: NDArray[Any], policy: NDArray[Any]) -> Iterator[Image]:
        if self.action_planes != 1 or self.has_returns:
            return
        games = [list(self.random_game(seed, MOST_MOVES)) for seed in range(WHOLE_GAMES)]
        games += self.random_games[WHOLE_GAMES:]
        views = [(planes, policy), *mirror_symmetries(planes, policy)]
        for view, quarter_turns in itertools.product(views, range(4)):
            image = turned(view, quarter_turns)
            if image[0].shape == planes.shape and (order := self.find_plane_order(image, games)) is not None:
                yield image[0][order], image[1]

    def cells_with_actions(self, state: Any) -> list[int]:
        cells = set(map(self.cell_of_action.__getitem__, state.legal_actions()))
        return [cell for cell in cells if cell is not None]

    def change(self, move: Move, player: int) -> Floats:
        """What a move adds to an observation, without the planes that say the same of every cell."""
        change = self.observe(move.after, player) - self.observe(move.before, player)
        change[np.ptp(change, axis=(1, 2)) == 0] = 0
        return change

    def find_layout(self, moves: list[Move]) -> tuple[int, list[int]]:
        """The actions for each cell, and the place of each of OpenSpiel's actions in the policy."""
        actions = np.arange(self.rules.num_distinct_actions())
        cells = self.board_shape[1] * self.board_shape[2]
        planes = len(actions) // cells
        if planes > 0:
            on_board = planes * cells
            by_cell = np.where(actions < on_board, actions % planes * cells + actions // planes, actions)
            changes = [self.change(move, move.before.current_player()).any(axis=0).ravel() for move in moves]
            for places in [actions, by_cell]:
                agreement = [changed[places[move.action] % cells] for move, changed in zip(moves, changes, strict=True)]
                if np.mean(agreement) >= LEAST_AGREEMENT:
                    return planes, places.tolist()
        return 0, actions.tolist()

    def find_piece_planes(self, moves: list[Move], side: int) -> list[int]:
        """In a `side`'s view: the plane in which its moves add more than its opponent's do, and the reverse."""
        lead = np.zeros(self.board_shape[0])
        for move in moves:
            added = (self.change(move, self.player_of(side)) > 0).any(axis=(1, 2))
            lead += added * (1 if self.turn(move.before) == side else -1)
        return [int(lead.argmax()), int(lead.argmin())]

    def find_plane_order(self, image: Image, games: list[list[Move]]) -> NDArray[Any] | None:
        """The order of its planes in which an `image` turns each of the `games` into a legal one with the same course.

        It may have to exchange planes, such as those for the two edges that a stone of Hex can touch.
        """
        sources, places = image[0], image[1].argsort()
        actual, expected = np.zeros((2, len(sources)), np.uint32)
        for game in games:
            state = self.start()
            for move in game:
                if sorted(places[list(self.legal(move.before))]) != sorted(self.legal(state)):
                    return None
                state = self.play(state, places[self.to_own[move.action]])
                if self.result(state) != self.result(move.after):
                    return None
                actual = with_planes(actual, self.encode(state))
                expected = with_planes(expected, self.encode(move.after).ravel()[sources])
        if sorted(actual) != sorted(expected):
            return None
        return expected.argsort(kind="stable")[actual.argsort(kind="stable").argsort()]


def with_planes(checksums: NDArray[Any], planes: Floats) -> NDArray[Any]:
    """Goes on with the checksum of all that each plane has shown."""
    pairs = zip(planes, checksums.tolist(), strict=True)
    return np.array([zlib.crc32(plane.tobytes(), checksum) for plane, checksum in pairs], np.uint32)


def as_planes(shape: list[int]) -> tuple[int, int, int]:
    """An observation's shape as planes, height and width. A plain vector is one cell."""
    match shape:
        case [planes]:
            return planes, 1, 1
        case [planes, cells] if math.isqrt(cells) ** 2 == cells:
            return planes, math.isqrt(cells), math.isqrt(cells)
        case [planes, width]:
            return planes, 1, width
    return math.prod(shape[:-2]), shape[-2], shape[-1]
