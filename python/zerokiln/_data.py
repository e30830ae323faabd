"""Training samples as NumPy arrays."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._rules import AnyGame
from ._runs import Run
from ._types import Floats, Location


@dataclass(frozen=True, repr=False, eq=False)
class Samples:
    """A batch for training. Values are those of the side to move."""

    planes: Floats
    """`[sample, plane, y, x]`: the network's input."""
    legal: NDArray[np.bool_]
    """`[sample, action]`"""
    policy: Floats
    """`[sample, action]`: the probabilities that the policy should learn."""
    wdl: Floats
    """`[sample, 3]`: the chances of a win, a draw and a loss that the value head should learn.

    It has no columns in a game that has `returns` instead."""
    result: Floats
    """`[sample]`: the mover's return, such as 1 if the game was won, 0 if it was drawn and -1 if it was lost."""
    search_value: Floats
    """`[sample]`: what the search expected, or NaN for a move that was not searched."""
    ownership: Floats | None = None
    """`[sample, y, x]`: who held each cell at the end, under `network.ownership`."""
    score: Floats | None = None
    """`[sample]`: the lead at the end as `tanh(lead / sqrt(cells))`, under `network.score`."""
    returns: Floats | None = None
    """`[sample, player]`: what each will earn from here on, the mover first, unless two players win, draw or lose."""

    def __len__(self) -> int:
        return len(self.planes)

    def __repr__(self) -> str:
        return f"<{len(self)} samples with planes {self.planes.shape[1:]} and {self.policy.shape[1]} actions>"


def samples_of(arrays: _native.Arrays) -> Samples:
    fields = {name: np.frombuffer(numbers, np.float32).reshape(shape) for name, (shape, numbers) in arrays.items()}
    fields.setdefault("wdl", np.zeros((len(fields["planes"]), 0), np.float32))
    return Samples(legal=fields.pop("legal") > 0, **fields)


class Dataset:
    """The batches that `dataset` returns. Each loop over it is an epoch, with another order and other symmetries.

    One that is pickled reads the same positions from its run's folder again.
    """

    def __init__(self, run: Run, batch_size: int, shuffle: bool, augment: bool, seed: int) -> None:
        self._native = run._native.dataset(augment)
        self._run = run
        self._augment = augment
        self._batch_size = batch_size
        self._shuffle = shuffle
        self._seeds = np.random.default_rng(seed)

    @property
    def positions(self) -> int:
        """The samples of an epoch."""
        return len(self._native)

    def __len__(self) -> int:
        return len(range(0, self.positions, self._batch_size))

    def __iter__(self) -> Iterator[Samples]:
        epoch = self._native.epoch(int(self._seeds.integers(2**63)), self._shuffle)
        for start in range(0, self.positions, self._batch_size):
            yield samples_of(epoch.batch(start, start + self._batch_size))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_native": self.positions}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)
        positions = fields["_native"]
        self._native = self._run._native.dataset(self._augment).take(positions)
        if self.positions < positions:
            raise ValueError(f"{self._run} has lost games since this dataset was made")

    def __repr__(self) -> str:
        return f"<dataset of {self.positions} positions in batches of {self._batch_size}>"


def dataset(
    run: Location,
    batch_size: int = 256,
    *,
    shuffle: bool = True,
    augment: bool = True,
    seed: int = 1,
    game: AnyGame | None = None,
) -> Dataset:
    """Every position that a run can learn from, in batches of `Samples`. The last batch may be smaller.

    With `augment`, each sample is turned and mirrored at random, as the run's `[augment]` allows.
    """
    if batch_size < 1:
        raise ValueError(f"`batch_size` is {batch_size}, but must be at least 1")
    opened = run if isinstance(run, Run) else Run(run, game)
    opened._warn_of_losses()
    return Dataset(opened, batch_size, shuffle, augment, seed)
