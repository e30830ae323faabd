"""Names for the types that several modules use."""

import os
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float32]
Json: TypeAlias = dict[str, Any]
Location: TypeAlias = str | os.PathLike[str]
Result: TypeAlias = Literal["first", "second", "third", "fourth", "fifth", "sixth", "draw", "scored"]
Turn: TypeAlias = int | Literal["chance"]

# From planes [batch, plane, y, x] to the logits of the policy [batch, action] and of win, draw and loss [batch, 3].
# Unless two players win, draw or lose, the second output is the arcsinh of the returns to come [batch, player].
Network: TypeAlias = Callable[[Floats], tuple[ArrayLike, ArrayLike]]
