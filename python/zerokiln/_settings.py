"""Python's values as those of a config or of a command."""

import json
import os
from collections.abc import Iterator, Mapping

import numpy as np


def plain(value: object) -> object:
    """The value as a string, a number, a bool, None or a list of those."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    # A count may be written as 1e4.
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if value is None or isinstance(value, int | float) else str(value)


def dotted(values: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    """The keys of a config with their values. A section may be a mapping of its own."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from ((f"{key}.{name}", inner) for name, inner in dotted(value))
        else:
            yield key, value


def assignments(values: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    """The keys of a config with their values, as `--set` takes them."""
    return ((key, text_of(value)) for key, value in dotted(values))


def toml_of(values: Mapping[str, object]) -> str:
    # JSON writes strings, numbers, bools and lists as TOML does.
    return "".join(f"{key} = {json.dumps(plain(value), ensure_ascii=False)}\n" for key, value in dotted(values))


def text_of(value: object) -> str:
    if isinstance(value, list | tuple):
        return json.dumps([str(item) for item in value], ensure_ascii=False)
    return str(plain(value))
