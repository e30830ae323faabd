"""The commands of the command line, run in this process, with their results as Python values."""

import json
import os
import signal
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from . import _native
from ._display import open_display
from ._rules import AnyGame, Rules, State, native_of
from ._rules import game as rules_of
from ._types import Json, Location

# The commands that take no `--game`, because their files name it.
WITHOUT_GAME = ["ablate", "doctor", "inspect", "plot", "serve", "train", "tune", "worker"]


def command(
    name: str,
    *arguments: Location,
    game: AnyGame | None = None,
    quiet: bool = True,
    on_result: Callable[[Json], object] | None = None,
    **options: object,
) -> list[Json]:
    """Runs a command, and returns the lines that it would print under `--json`. `on_result` gets each as it comes.

    Keywords are its options, so `command("inspect openings", "runs/c4", moves=3)` is
    `zerokiln inspect openings runs/c4 --moves 3`. Ctrl-C lets it save its work, and then raises KeyboardInterrupt.
    """
    game = rules_of(game) if game else own_game_among([*arguments, *options.values()])
    rules = native_of(game)
    if rules and not rules.is_python and name.split()[0] not in WITHOUT_GAME:
        options["game"] = rules.name
    results = []
    display = open_display(quiet)

    def take_result(line: str) -> None:
        results.append(json.loads(line))
        if on_result:
            on_result(results[-1])

    listeners = {"result": take_result, "note": display.note, "warning": display.warning, "progress": display.progress}
    words = [*name.split(), *flags(options), "--", *(os.fspath(argument) for argument in arguments)]
    try:
        _native.call(words, rules, launcher(game), lambda kind, text: listeners[kind](text))
    finally:
        display.progress("")
    return results


def own_game_among(arguments: list[object]) -> Rules | None:
    """The game of a `Run`, if it is one that files cannot name."""
    games = (getattr(argument, "game", None) for argument in arguments)
    return next((game for game in games if isinstance(game, Rules) and game._native.is_python), None)


def flags(options: Mapping[str, object]) -> Iterator[str]:
    for key, value in options.items():
        flag = "--" + key.rstrip("_").replace("_", "-")
        if isinstance(value, Mapping):
            yield from (f"{flag}={name}={text}" for name, text in settings(value))
        elif isinstance(value, bool | np.bool_):
            yield from [flag] if value else []
        elif value is not None:
            yield f"{flag}={text_of(value)}"


def settings(values: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    """The keys of a config with their values, as `--set` takes them. A section may be a mapping of its own."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from ((f"{key}.{name}", text) for name, text in settings(value))
        else:
            yield key, text_of(value)


def text_of(value: object) -> str:
    if isinstance(value, list | tuple):
        return json.dumps([str(item) for item in value], ensure_ascii=False)
    # A count may be written as 1e4.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def launcher(game: Rules | None) -> list[str]:
    """How a job on a cluster starts the program. Only the running script knows a game that it has defined."""
    is_own = game is not None and game._own is not None
    return [sys.executable, os.path.abspath(sys.argv[0])] if is_own else [sys.executable, "-m", "zerokiln"]


def main(game: AnyGame | None = None) -> NoReturn:
    """Runs the command line on this process's arguments, and exits. With a game of your own, it is for that game."""
    # Python's own handler would only take note of Ctrl-C until the command has ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    rules = None if game is None else rules_of(game)
    sys.exit(_native.main(sys.argv[1:], native_of(rules), launcher(rules)))


def ablate(study: Location, run: Location | None = None, *, quiet: bool = False, **options: Any) -> list[Json]:
    """Runs the study of a TOML file in the folder `run`, and returns the findings about each variant."""
    return command("ablate", study, run=run, quiet=quiet, **options)


def tune(file: Location, run: Location | None = None, *, quiet: bool = False, **options: Any) -> list[Json]:
    """Runs the tuning of a TOML file in the folder `run`. Returns each trial, and then the `best`."""
    return command("tune", file, run=run, quiet=quiet, **options)


def benchmark(player: Location, **options: Any) -> Json:
    """Plays a PLAYER against the game's baseline, or against another `opponent`."""
    return command("benchmark", player, **options)[0]


def puzzles(player: Location, file: Location, **options: Any) -> Json:
    """Counts the puzzles of a file that a PLAYER solves."""
    return command("puzzles", player, file, **options)[0]


def export(source: Location, out: Location, **options: Any) -> Path:
    """Writes a model as `.onnx` or `.safetensors`, or a run's samples as `.npz`. `force=True` replaces a file."""
    return Path(command("export", source, out=out, **options)[0]["file"])


def import_records(*files: Location, run: Location, **options: Any) -> Json:
    """Turns files of games into training data for a run, and says how many it has taken and skipped."""
    return command("import", *files, run=run, **options)[0]


def read_records(*files: Location, game: AnyGame | None = None, **options: Any) -> list[State]:
    """The last position of each game in PGN, SGF or other records. `command("show", ...)` also has their players."""
    records = command("show", *files, game=game, **options)
    games = {name: rules_of(name) for name in {record["game"] for record in records} if not name.startswith("py-")}
    games |= {} if game is None else {rules_of(game).name: rules_of(game)}
    return [games[record["game"]].start().play(*record["moves"]) for record in records]


def serve(*paths: Location, port: int = 0, **options: Any) -> str:
    """Starts the browser's board and dashboard, which last as long as this process, and returns their address."""
    return str(command("serve", *paths, port=port, **options)[0]["url"])
