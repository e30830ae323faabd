"""A Python callable as the evaluator of a search."""

import numpy as np

from . import _native
from ._types import Floats, Network


def input_of(network: Network) -> tuple[str, int, int]:
    """The `network.colours`, `network.history` and `network.hints` of the planes that it wants."""
    return getattr(network, "colours", "relative"), getattr(network, "history", 0), getattr(network, "hints", 0)


def native_network(network: Network, batch_size: int | None) -> _native.Network:
    def evaluate(
        numbers: bytearray, shape: tuple[int, int, int, int], actions: int, values: int
    ) -> tuple[Floats, Floats]:
        policy, value = network(np.frombuffer(numbers, np.float32).reshape(shape))
        logits = np.asarray(policy, np.float32), np.asarray(value, np.float32)
        found = [array.shape for array in logits]
        wanted = [(shape[0], actions), (shape[0], values)]
        if found != wanted:
            raise ValueError(f"the network must return logits of the shapes {wanted}, but returned {found}")
        return logits

    if hasattr(network, "named_parameters"):
        raise TypeError("a network gets NumPy arrays; wrap a module of PyTorch in `zerokiln.torch.evaluator`")
    if batch_size is not None and batch_size < 1:
        raise ValueError(f"`batch_size` is {batch_size}, but must be at least 1")
    return _native.Network(evaluate, batch_size, *input_of(network))
