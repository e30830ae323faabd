"""The commands of the command line, run in this process, with their results as Python values."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from . import _native
from ._display import open_display
from ._rules import AnyGame, Rules, State, native_of
from ._rules import game as rules_of
from ._settings import assignments, plain
from ._types import Json, Location

# The commands that take no `--game`, because their files name it.
WITHOUT_GAME = ["ablate", "balance", "doctor", "inspect", "plot", "serve", "train", "tune", "worker"]

# The fields of each command's request that its positional arguments fill. One with a star takes all that are left.
POSITIONAL = {
    "ablate": ["study"],
    "analyze": ["player", "*files"],
    "arena": ["*players"],
    "balance": ["*subjects"],
    "benchmark": ["player"],
    "export": ["model"],
    "import": ["*sources"],
    "inspect": ["run"],
    "plot": ["*runs"],
    "puzzles": ["player", "file"],
    "serve": ["*paths"],
    "show": ["*files"],
    "train": ["config"],
    "tune": ["file"],
    "worker": ["run"],
}

# The options that the command line takes several times, and a request as a list.
REPEATED = ["label", "set"]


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
    results = []

    def take_result(line: Json) -> None:
        results.append(line)
        if on_result:
            on_result(line)

    stream(name, arguments, game, quiet, take_result, options)
    return results


def stream(
    name: str,
    arguments: Sequence[Location],
    game: AnyGame | None,
    quiet: bool,
    on_result: Callable[[Json], object],
    options: dict[str, object],
) -> _native.Server | None:
    """Does the work of `command`, and keeps none of its results."""
    words = name.split()
    if words[0] in ["completions", "engine", "play"]:
        raise ValueError("this command needs standard input and output, so it runs only as a program")
    game = rules_of(game) if game else own_game_among([*arguments, *options.values()])
    rules = native_of(game)
    if rules and not rules.is_python and words[0] not in WITHOUT_GAME:
        options["game"] = rules.name
    return answer(request_of(words, arguments, options), [game], quiet, on_result)


def answer(
    request: Json, games: list[Rules | None], quiet: bool, on_result: Callable[[Json], object]
) -> _native.Server | None:
    """Has Rust carry out a `request`, which may name some `games`. Among them, None stands for the built-in ones."""
    display = open_display(quiet)
    try:
        natives = [native_of(game) for game in games]
        return _native.answer(request, natives, launcher(games[0]), on_result, display)
    finally:
        display.progress("")


def own_game_among(arguments: list[object]) -> Rules | None:
    """The game of a `Run`, if it is one that files cannot name."""
    games = (getattr(argument, "game", None) for argument in arguments)
    return next((game for game in games if isinstance(game, Rules) and game._native.is_python), None)


def request_of(words: list[str], arguments: Sequence[object], options: Mapping[str, object]) -> Json:
    """What Rust's `Request` reads. The `words` are a command and any subcommand."""
    fields = {key.rstrip("_"): field_of(key, value) for key, value in options.items() if value is not None}
    common = {key: fields.pop(key) for key in ["seed", "threads", "device"] if key in fields}
    fields |= positional_fields(words[0], arguments)
    for word in reversed(words):
        fields = {word: fields}
    return {"command": fields, "options": common}


def field_of(key: str, value: object) -> object:
    if isinstance(value, Mapping):
        return [f"{name}={text}" for name, text in assignments(value)]
    return [value] if key in REPEATED and isinstance(value, str) else plain(value)


def positional_fields(name: str, arguments: Sequence[object]) -> dict[str, object]:
    fields: dict[str, object] = {}
    left = [plain(argument) for argument in arguments]
    for key in POSITIONAL.get(name, []):
        if left and key.startswith("*"):
            return fields | {key[1:]: left}
        if left:
            fields[key] = left.pop(0)
    if left:
        raise ValueError(f"`{name}` has no use for the argument {left[0]!r}")
    return fields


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
    """Writes a model as `.html`, `.wasm`, `.onnx` or `.safetensors`, or a run's samples as `.npz`.

    `force=True` replaces a file.
    """
    return Path(command("export", source, out=out, **options)[0]["file"])


def import_records(*files: Location, run: Location, **options: Any) -> Json:
    """Turns files of games into training data for a run, and says how many it has taken and skipped."""
    return command("import", *files, run=run, **options)[0]


def read_records(*files: Location, game: AnyGame | None = None, **options: Any) -> list[State]:
    """The last position of each game in PGN, SGF or other records. `command("show", ...)` also has their players."""
    rules = None if game is None else rules_of(game)
    games = {} if rules is None else {rules.name: rules}
    states = []

    def take(record: Json) -> None:
        name = record["game"]
        if name not in games:
            games[name] = rules_of(name)
        states.append(games[name].start().play(*record["moves"]))

    stream("show", files, rules, options.pop("quiet", True), take, options)
    return states


class Server(str):
    """A server that `serve` has started. As a string it is its address."""

    _native: _native.Server | None = None

    @property
    def url(self) -> str:
        """Its address, with the token that a browser needs."""
        return str(self)

    def stop(self) -> None:
        """Ends it, and frees its port."""
        if self._native:
            self._native.stop()

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def __reduce__(self) -> tuple[object, ...]:
        return str, (self.url,)


def serve(*paths: Location, port: int = 0, game: AnyGame | None = None, **options: Any) -> Server:
    """Starts the browser's board and dashboard. They last until `stop`, the end of a `with`, or that of the process."""
    results: list[Json] = []
    native = stream("serve", paths, game, options.pop("quiet", True), results.append, options | {"port": port})
    server = Server(results[0]["url"])
    server._native = native
    return server
