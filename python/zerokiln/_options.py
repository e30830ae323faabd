"""The arguments of a game's class as the options of its GAME strings, as in `py-raid:raiders=9`."""

from __future__ import annotations

import ast
import contextlib
import inspect
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._game import Game

KEY = "[a-z_][a-z0-9_]*"


def split_name(name: str) -> tuple[str, dict[str, str]]:
    family, _, options = name.partition(":")
    return family, dict(option.split("=", 1) for option in options.split(",") if option)


def join_name(family: str, options: Mapping[str, str]) -> str:
    return ":".join(filter(None, [family, ",".join(f"{key}={value}" for key, value in options.items())]))


def bound_arguments(game: Game[Any]) -> inspect.BoundArguments:
    """What its class was called with, and the defaults of the rest."""
    positional, keywords = game._arguments
    bound = inspect.signature(type(game).__init__).bind_partial(None, *positional, **keywords)
    bound.apply_defaults()
    return bound


def options_of(game: Game[Any]) -> dict[str, Any]:
    """The arguments that a GAME string can name."""
    bound = bound_arguments(game)
    _, *parameters = bound.signature.parameters.values()
    named = (own.name for own in parameters if own.kind not in [own.VAR_POSITIONAL, own.VAR_KEYWORD])
    return {key: bound.arguments.get(key) for key in named if re.fullmatch(KEY, key)}


def changed_options(game: Game[Any]) -> dict[str, str]:
    """The options that do not have their defaults, as far as a GAME string can hold them."""
    parameters = bound_arguments(game).signature.parameters
    texts = {key: text_of(value) for key, value in options_of(game).items()}
    return {key: text for key, text in texts.items() if text is not None and text != text_of(parameters[key].default)}


def with_options(game: Game[Any], options: Mapping[str, str]) -> Game[Any]:
    """A new game of the same class."""
    bound = bound_arguments(game)
    for key, text in options.items():
        bound.arguments[key] = value_of(key, text, like=bound.arguments.get(key))
    return type(game)(*bound.args[1:], **bound.kwargs)


def value_of(key: str, text: str, like: object) -> object:
    if isinstance(like, str):
        return text
    value: object = text
    with contextlib.suppress(ValueError, SyntaxError):
        value = ast.literal_eval(text.capitalize() if text.lower() in ["true", "false", "none"] else text)
    kinds = (int, float) if isinstance(like, float) else type(like)
    if like is not None and not isinstance(value, kinds):
        raise ValueError(f"the option `{key}` is `{text}`, but must be a value such as {like!r}")
    return value


def text_of(value: object) -> str | None:
    """None for a value that a GAME string cannot hold."""
    text = str(value).lower() if isinstance(value, bool | None) else str(value)
    return text if isinstance(value, int | float | str | None) and re.fullmatch(r"[\w.+-]+", text) else None


def distinct_names(games: list[Game[Any]]) -> list[str]:
    """Games of one family state the arguments in which they differ. Those that still share a name get a number."""

    def stated_name(game: Game[Any]) -> str:
        family, options = split_name(game.name)
        own = {key: text_of(value) for key, value in options_of(game).items()}
        relatives = [options_of(other) for other in games if split_name(other.name)[0] == family]
        differing = [key for key in own if any(text_of(other.get(key)) != own[key] for other in relatives)]
        return join_name(family, {key: text for key in differing if (text := own[key])} | options)

    def numbered(place: int, name: str) -> str:
        family, options = split_name(name)
        return join_name(family, options | {"variant": str(names[: place + 1].count(name))})

    names = list(map(stated_name, games))
    return [numbered(place, name) if names.count(name) > 1 else name for place, name in enumerate(names)]
