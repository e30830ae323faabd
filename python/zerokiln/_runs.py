"""Training, and what it leaves in a run's folder."""

from __future__ import annotations

import base64
import tomllib
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from . import _native
from ._commands import command, own_game_among
from ._game import Game
from ._rules import AnyGame, Rules, rules_from
from ._rules import game as rules_of
from ._types import Json, Location, Result


@dataclass(frozen=True)
class PlayedGame:
    """A game of a run. Each move after the first `opening_length` was searched, and has a policy and a value."""

    game: str
    moves: list[str]
    result: Result
    opening_length: int
    policies: list[dict[str, float]] = field(repr=False)
    """The search's probabilities for the likely moves. One that is empty is not trained on."""
    values: list[float | None] = field(repr=False)
    """The search's value for the side to move."""
    returns: list[float] = field(repr=False)
    """Of each side, the first side's first."""


class Run:
    """A run's folder, which may be in training meanwhile. It serves wherever a path or a model is wanted.

    Only the run of a game of your own needs its `game`.
    """

    def __init__(self, path: Location, game: AnyGame | None = None) -> None:
        game = game or own_game_among([path])
        given = None if game is None else rules_of(game)
        self.path = Path(path).absolute()
        self._native = _native.Run(self.path, None if given is None else given._native)
        self._rules = rules_from(self._native.rules(), given)
        is_variant = given and given._own and self.game.name.startswith(f"{given.name}:")
        if given and given != self.game and not is_variant:
            raise ValueError(f"{path} is a run of {self.game}, not of {given}")

    @property
    def game(self) -> Rules:
        """Its rules."""
        return self._rules

    @property
    def config(self) -> Json:
        """All its settings, by section."""
        return tomllib.loads(self._native.config())

    @property
    def metrics(self) -> list[Json]:
        """What was measured at each checkpoint: `games`, `win_rate`, `elo`, `policy_loss` and more."""
        return self._native.metrics()

    @property
    def checkpoints(self) -> list[Path]:
        """The files of its checkpoints, the oldest first. Each is a model."""
        return self._native.checkpoints()

    def games(self) -> Iterator[PlayedGame]:
        """Its games, the oldest first. It warns of each shard that is missing."""
        self._warn_of_losses()
        return (PlayedGame(**fields) for fields in self._native.games())

    def _warn_of_losses(self) -> None:
        for loss in self._native.losses():
            warnings.warn(loss, stacklevel=3)

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return str(self.path)

    def __reduce__(self) -> tuple[object, ...]:
        return Run, (self.path, self.game)

    def __repr__(self) -> str:
        totals = [f", {line['games']} games, {strength_in(line)}" for line in self.metrics[-1:]]
        return f"<run {self} of {self.game}{''.join(totals)}>"

    def _repr_html_(self) -> str:
        charts = [self.path / "plots" / f"{name}.png" for name in ["strength", "losses"]]
        encoded = {chart.stem: base64.b64encode(chart.read_bytes()).decode() for chart in charts if chart.exists()}
        images = [f'<img alt="{name}" width="460" src="data:image/png;base64,{png}">' for name, png in encoded.items()]
        return f"<p>{escape(repr(self)[1:-1])}</p>{''.join(images)}"


def train(
    config: Location | AnyGame | None = None,
    run: Location | None = None,
    *,
    minutes: float | None = None,
    games: int | None = None,
    seed: int | None = None,
    set: Mapping[str, object] | None = None,
    start_from: Location | None = None,
    game: AnyGame | None = None,
    on_metrics: Callable[[Json], object] | None = None,
    quiet: bool = False,
    **options: object,
) -> Run:
    """Trains a network by self-play, or continues the `run` that is there, until it has had the `minutes` or `games`.

    `config` is a preset, a TOML file or a game. `set` changes its keys, as in `{"network.blocks": 2}`. `game` is for a
    TOML file or a run of a game of your own. `on_metrics` hears of each checkpoint. Further keywords are those of
    `zerokiln train`, such as `threads` and `device`. Ctrl-C saves the run, and then raises KeyboardInterrupt.
    """
    if isinstance(config, Run):
        run = config
        config = None
    game = game or own_game_among([run, start_from])
    if isinstance(config, Game | Rules | type):
        game = rules_of(config)
        config = game.name
    rules = None if game is None else rules_of(game)
    if rules and rules._native.is_python:
        run = run or Path("runs", rules._native.title)
    elif rules:
        set = {"game": rules.name, **(set or {})}
        rules = None

    def take_result(line: Json) -> None:
        if on_metrics and "checkpoint" in line:
            on_metrics(line)

    options |= {"run": run, "minutes": minutes, "games": games, "seed": seed, "set": set, "from": start_from}
    arguments = [] if config is None else [config]
    summary = command("train", *arguments, game=rules, quiet=quiet, on_result=take_result, **options)[-1]
    return Run(run or summary["run"], rules)


def strength_in(line: Json) -> str:
    return f"scores {line['mean_score']:.4g}" if "mean_score" in line else f"wins {line['win_rate']:.0%}"
