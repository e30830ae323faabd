"""Self-play and replay around a network of your own."""

from __future__ import annotations

import os
import weakref
from collections.abc import Mapping
from pathlib import Path

from . import _native
from ._data import Samples, samples_of
from ._game import Game
from ._network import input_of, native_network
from ._rules import AnyGame, Rules, rules_from
from ._rules import game as rules_of
from ._settings import assignments
from ._types import Json, Location, Network
from ._weights import Weights


class SelfPlay:
    """Plays games with your `network`, and draws training samples from them.

    The network is any callable that takes a NumPy array of planes `[batch, plane, y, x]`. It returns the logits of the
    policy `[batch, action]` and those of the mover's win, draw and loss `[batch, 3]`. Unless two players win, draw
    or lose, the second output is the `arcsinh` of `Samples.returns` instead. It is called on another thread, one call
    at a time, with up to `batch_size` positions. If it has the attributes `colours`, `history` or `hints`, they choose
    its planes as the keys of those names in `[network]` do.

    `config` is a preset, a TOML file or a game, and `set` changes its keys. `game` is for a TOML file of your own game.
    With a `run`, the games and what `record` measures are written into that folder, as those of an ordinary run.

    A network may have the methods `save_weights(file)` and `load_weights(file)`, as `zerokiln.torch.evaluator` does.
    `record` and `close` then keep its weights in the run, and a later self-play in that folder continues the run.
    """

    def __init__(
        self,
        config: Location | AnyGame,
        network: Network,
        *,
        run: Location | None = None,
        batch_size: int = 256,
        seed: int = 1,
        set: Mapping[str, object] | None = None,
        game: AnyGame | None = None,
    ) -> None:
        given = None if game is None else rules_of(game)
        if isinstance(config, Game | Rules):
            given = rules_of(config)
            config = given.name
        planes = dict(zip(["network.colours", "network.history", "network.hints"], input_of(network), strict=True))
        values = {"seed": seed, **(set or {}), **planes}
        self._weights = Weights(network, None if run is None else Path(run))
        resumes = self._weights.are_saved()
        self._native = _native.SelfPlay(
            os.fspath(config),
            list(assignments(values)),
            None if given is None else given._native,
            native_network(network, batch_size),
            None if run is None else Path(run),
            resumes,
        )
        self._rules = rules_from(self._native.rules(), given)
        try:
            if resumes:
                self._weights.load()
            else:
                self._weights.save()
        except BaseException:
            self._native.close()
            raise
        # It also runs when Python exits, so nothing is lost by not closing.
        self._finalizer = weakref.finalize(self, close, self._native, self._weights)

    @property
    def game(self) -> Rules:
        """The game that it plays."""
        return self._rules

    @property
    def games(self) -> int:
        """The games so far, with those from before the run was continued."""
        return self._native.games()

    def play(self, games: int) -> int:
        """Plays so many games with the network as it is now, and returns how many positions they add to the replay.

        Games that are under way when it returns go on in the next call. An exception of the network
        drops the games of this call.
        """
        return self._native.play(games)

    def sample(self, batch_size: int) -> Samples:
        """Draws an augmented batch from the replay window. Each call counts as a training step."""
        return samples_of(self._native.sample(batch_size))

    def record(self, **numbers: float) -> Json:
        """Saves the games and the weights, benchmarks the raw policy, and adds and returns a line of the run's metrics.

        The keywords go into that line too. `policy_loss` and `value_loss` are drawn in the run's charts.
        """
        line = self._native.record({key: float(number) for key, number in numbers.items()})
        self._weights.save()
        return line

    def close(self) -> None:
        """Saves the games that are left and the weights, ends its threads, and unlocks the run's folder."""
        if self._finalizer.alive:
            close(self._native, self._weights)
            self._finalizer.detach()

    def __enter__(self) -> SelfPlay:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def close(native: _native.SelfPlay, weights: Weights) -> None:
    native.close()
    weights.save()
