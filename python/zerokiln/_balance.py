"""Whether a game is fair."""

import os
from collections.abc import Iterable
from typing import Any

from . import _native
from ._adapter import Adapter
from ._commands import answer, request_of
from ._game import Game
from ._options import distinct_names
from ._rules import AnyGame, Rules
from ._rules import game as rules_of
from ._runs import Run
from ._types import Json, Location


def balance(
    subjects: AnyGame | Location | Iterable[AnyGame | Location],
    /,
    *,
    minutes: float | None = None,
    game: AnyGame | None = None,
    quiet: bool = False,
    **options: Any,
) -> list[Json]:
    """Measures how fair a game is, or each of a list of games, runs or models. It trains for `minutes` where it must.

    Each dict has the seats' `shares`, the `draws` and the `length` with their intervals, the `openings`, a `verdict`,
    and the path of the `report`. `game` is for paths and GAME strings of a game of your own. Further keywords are those
    of `zerokiln balance`, such as `games`, `sims` and `run`.
    """
    listed = [subjects] if isinstance(subjects, str | os.PathLike | Game | Rules) else list(subjects)
    if not listed:
        raise ValueError("there is no game to measure")
    # The rules of a user's game are named anew, like the game itself. OpenSpiel's have distinct names already.
    listed = [item._own or item if isinstance(item, Rules) and item.name.startswith("py-") else item for item in listed]
    own = [subject for subject in listed if isinstance(subject, Game)]
    names = iter(distinct_names(own))

    texts: list[str] = []
    known: list[Rules | None] = [] if game is None else [rules_of(game)]
    for subject in listed:
        if isinstance(subject, Game):
            subject = Rules(_native.Rules.of_python(Adapter(subject, f"py-{next(names)}")), subject)
        if isinstance(subject, Rules | Run):
            known.append(subject if isinstance(subject, Rules) else subject.game)
        elif game is None:
            known.append(None)
        texts.append(subject.name if isinstance(subject, Rules) else os.fspath(subject))

    results: list[Json] = []
    answer(request_of(["balance"], texts, options | {"minutes": minutes}), known, quiet, results.append)
    return results
