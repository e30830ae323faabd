"""Studies of a file's keys, or of a function's arguments."""

import contextlib
import hashlib
import inspect
import itertools
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from . import _native
from ._commands import command
from ._display import open_display
from ._game import Game
from ._rules import AnyGame, native_of
from ._settings import plain
from ._types import Json, Location

# The keywords that say what is compared and how. The others are those of `zerokiln ablate`.
DESIGN = ["title", "control", "seeds", "max_seeds", "margin", "measure", "metrics", "final_games", "final_simulations"]


def ablate(
    study: Location | Callable[..., object],
    run: Location | None = None,
    *,
    vary: Mapping[str, Iterable[Any]] | None = None,
    variants: Mapping[str, Mapping[str, Any]] | None = None,
    game: AnyGame | None = None,
    quiet: bool = False,
    **options: Any,
) -> list[Json]:
    """Runs a study in the folder `run`, writes its report there, and returns the findings about each variant.

    The `study` is a TOML file, or a function that is called as `study(run, seed, **arguments)` and leaves a run in the
    folder `run`, as `train` and `SelfPlay` do. `vary` lists the values of each argument, of which every combination is
    a variant. Or `variants` gives each one's name and arguments. The first variant is the control.

    A function's study also takes `seeds`, `max_seeds`, `margin`, `metrics` and the other keys of a file. A second call
    makes only the runs that are missing. `game` is for runs of a game of your own.
    """
    if not callable(study):
        if vary is not None or variants is not None:
            raise ValueError("`vary` and `variants` are for a function; a study's file has its own")
        return command("ablate", study, run=run, game=game, quiet=quiet, **options)

    name = label_of(study).partition("(")[0]
    folder = Path("runs", name.strip("<>")) if run is None else Path(run)
    design = {key: plain(value) for key in DESIGN if (value := options.pop(key, None)) is not None}
    if unknown := options.keys() - {"threads"}:
        raise ValueError(f"the study of a function takes {', '.join(DESIGN)}, but not `{min(unknown)}`")
    arguments = add_variants(design, vary, variants)
    for own in arguments:
        check_call(study, own)

    versions = [version_of(study, *own.values()) for own in arguments]
    experiment = _native.Experiment(folder, name, versions, design, native_of(game))
    display = open_display(quiet)
    with contextlib.closing(experiment):
        while due := experiment.next_run():
            display.note(f"Running {due.name}, seed {due.seed}")
            study(due.folder, due.seed, **arguments[due.variant])
            experiment.finish(due)
    return command("ablate", folder, game=game, quiet=quiet, **options)


def add_variants(
    design: Json, vary: Mapping[str, Iterable[Any]] | None, variants: Mapping[str, Mapping[str, Any]] | None
) -> list[Mapping[str, Any]]:
    """Gives a `design` the labels of the values, and returns each variant's arguments in the same order."""
    if vary and not variants:
        if strays := [
            key for key, values in vary.items() if isinstance(values, str) or not isinstance(values, Iterable)
        ]:
            raise ValueError(f"`{strays[0]}` must list its values, such as [0, 1]")
        axes = {key: list(values) for key, values in vary.items()}
        design["vary"] = {key: list(map(label_of, values)) for key, values in axes.items()}
        if alike := [key for key, labels in design["vary"].items() if len(set(labels)) < len(labels)]:
            raise ValueError(f"two values of `{alike[0]}` have one label; name them in `variants` instead of `vary`")
        return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    if variants and not vary:
        design["variants"] = {name: {key: label_of(own[key]) for key in own} for name, own in variants.items()}
        return list(variants.values())
    raise ValueError('the study of a function needs either `vary`, such as {"entropy": [0, 0.01]}, or `variants`')


def label_of(value: object) -> str:
    """A text that is the same in every process. A function or a class is known by its name."""
    if isinstance(value, partial):
        keywords = (f"{key}={label_of(argument)}" for key, argument in value.keywords.items())
        return f"{label_of(value.func)}({', '.join([*map(label_of, value.args), *keywords])})"
    if isinstance(value, Game):
        return value.name
    text = str(getattr(value, "__name__", value))
    return type(value).__name__ if " at 0x" in text else text


def version_of(*values: object) -> str:
    """A hash of some values, and of the source of the functions and classes among them."""
    texts = (label_of(value) + source_of(value) for value in values)
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:16]


def source_of(value: Any) -> str:
    """Empty where Python does not have it."""
    with contextlib.suppress(OSError, TypeError):
        return inspect.getsource(value.func if isinstance(value, partial) else value)
    return ""


def check_call(function: Callable[..., object], arguments: Mapping[str, Any]) -> None:
    """A mistake in the last variant shows before the first has been trained."""
    try:
        inspect.signature(function).bind(Path(), 1, **arguments)
    except TypeError as error:
        keywords = "".join(f", {key}=..." for key in arguments)
        raise ValueError(f"{label_of(function)}(run, seed{keywords}) cannot be called: {error}") from None
