"""Models as PyTorch modules, and back. It needs `pip install torch`.

>>> network = zerokiln.torch.load("gomoku9")
>>> policy_logits, wdl_logits = network(planes)
>>> zerokiln.torch.save(network, "mine.safetensors")
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from . import _native
from ._rules import AnyGame, Rules, State, native_of, rules_from
from ._rules import game as rules_of
from ._runs import Run
from ._types import Floats, Json, Location

__all__ = ["Evaluator", "Layer", "Network", "evaluator", "load", "save"]

# A file keeps a convolution's weights as [y, x, input, output], and PyTorch as [output, input, y, x].
FILE_AXES = (2, 3, 1, 0)


class Layer(nn.Module):
    """A convolution that keeps the board's size, then batch norm or a bias, a skip connection and a ReLU."""

    def __init__(self, node: Json, inputs: int) -> None:
        super().__init__()
        size = node["size"]
        # An even kernel has one more row of zeros below the board than above it, and likewise to the right.
        self.pad = nn.Identity() if size % 2 else nn.ZeroPad2d((0, 1, 0, 1))
        self.conv = nn.Conv2d(inputs, node["channels"], size, padding=(size - 1) // 2, bias=not node["norm"])
        self.norm = nn.BatchNorm2d(node["channels"]) if node["norm"] else nn.Identity()
        self.has_relu: bool = node["relu"]

    def forward(self, x: Tensor, skip: Tensor | None = None) -> Tensor:
        output: Tensor = self.norm(self.conv(self.pad(x)))
        if skip is not None:
            output = output + skip
        return output.relu() if self.has_relu else output

    def tensors(self) -> dict[str, Tensor]:
        """Views of its numbers, named and laid out as in a model's file."""
        weight = self.conv.weight.permute(FILE_AXES)
        if not isinstance(self.norm, nn.BatchNorm2d):
            return {"weight": weight, "bias": self.conv.get_parameter("bias")}
        mean, variance = self.norm.get_buffer("running_mean"), self.norm.get_buffer("running_var")
        return {"weight": weight, "bias": self.norm.bias, "scale": self.norm.weight, "mean": mean, "variance": variance}


class Network(nn.Module):
    """A model: planes `[batch, plane, y, x]` in, and the logits of the policy and of win, draw and loss out.

    Unless two players win, draw or lose, the second output is the `asinh` of the returns to come `[batch, player]`.
    Illegal moves are not masked. `layers` has the names of the model's file, with underscores for its dots.
    """

    def __init__(self, game: Rules, graph: Json) -> None:
        super().__init__()
        self.game = game
        self.graph = graph
        self.value_head = "wdl" if game._native.is_duel else "asinh_returns"
        nodes = graph["nodes"]
        self.layers = nn.ModuleDict()
        for node in nodes:
            if node["op"] == "conv":
                self.layers[key_of(node)] = Layer(node, inputs=nodes[node["input"]]["channels"])

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        heads = self.heads(planes)
        return heads["policy"], heads[self.value_head]

    def heads(self, planes: Tensor) -> dict[str, Tensor]:
        """`policy`, and `wdl` or `asinh_returns`. A model may add `ownership` `[batch, y, x]` and `score` `[batch]`."""
        outputs = [planes]
        for node in self.graph["nodes"][1:]:
            outputs.append(self.compute(node, outputs))
        found = {name: outputs[number] for name, number in self.graph["heads"].items()}
        policy = [found[name].flatten(1) for name in ["policy", "extra_policy"] if name in found]
        heads = {"policy": torch.cat(policy, dim=1), self.value_head: found["value"].flatten(1)}
        if "ownership" in found:
            cells = found["ownership"].squeeze(1)
            heads["ownership"] = cells.tanh() if self.graph["network"]["lead"] else cells
        if "score" in found:
            heads["score"] = found["score"].flatten()
        return heads

    def compute(self, node: Json, outputs: list[Tensor]) -> Tensor:
        x = outputs[node["input"]]
        match node["op"]:
            case "conv":
                skip = None if node["skip"] is None else outputs[node["skip"]]
                output: Tensor = self.layers[key_of(node)](x, skip)
                return output
            case "pool":
                return torch.cat([x.mean((2, 3), keepdim=True), x.amax((2, 3), keepdim=True)], dim=1)
            case "add_bias":
                return x + outputs[node["bias"]]
            case "max_pool":
                return functional.max_pool2d(x, 2)
            case "flatten":
                return x.permute(0, 2, 3, 1).flatten(1)[:, :, None, None]
            case "blank":
                return x.index_fill(1, torch.tensor([node["plane"]], device=x.device), 0)
            case "add_lead":
                owners = outputs[node["ownership"]].detach().tanh()
                komi = node["komi_scale"] * outputs[0][:, node["plane"], None, :1, :1]
                lead = owners.sum((2, 3), keepdim=True) + komi
                doubt = (1 + (1 - owners.square()).sum((2, 3), keepdim=True)).sqrt()
                shift = functional.softplus(outputs[node["weight"]]) * lead / doubt
                return x + torch.cat([shift, torch.zeros_like(shift), -shift], dim=1)
            case "orient":
                is_first_to_move = outputs[0][:, node["plane"], None, :1, :1] > 0
                return torch.where(is_first_to_move, x, x.flip(1))
        raise ValueError(f"unknown operation `{node['op']}`")

    def encode(self, *states: State) -> Tensor:
        """The planes that this network expects for some positions, as a batch on its device."""
        options = self.graph["network"]
        planes = np.stack([state.encode(options["colours"], options["history"], options["hints"]) for state in states])
        return torch.from_numpy(planes).to(next(self.parameters()))

    def tensors(self) -> dict[str, Tensor]:
        """Views of all its numbers, named and laid out as in a model's file."""
        tensors: dict[str, Tensor] = {}
        for node in self.graph["nodes"]:
            if node["op"] == "conv":
                layer = self.layers[key_of(node)]
                if not isinstance(layer, Layer):
                    raise TypeError(f"the layer `{key_of(node)}` has been replaced by one that a model cannot hold")
                tensors |= {f"{node['name']}.{part}": tensor for part, tensor in layer.tensors().items()}
        return tensors


def key_of(node: Json) -> str:
    return str(node["name"]).replace(".", "_")


def load(model: Location, game: AnyGame | None = None) -> Network:
    """A built-in model, a model's file or a run's latest checkpoint, on the CPU and in evaluation mode.

    With a `game`, it is for another size of board, or for a game of your own.
    """
    if game is None and isinstance(model, Run):
        game = model.game
    given = None if game is None else rules_of(game)
    rules, graph, arrays = _native.load_model(os.fspath(model), native_of(given))
    network = Network(rules_from(rules, given), graph)
    with torch.no_grad():
        for name, tensor in network.tensors().items():
            shape, numbers = arrays[name]
            tensor.copy_(torch.frombuffer(numbers, dtype=torch.float32).reshape(shape))
    return network.eval()


def save(network: Network, path: Location) -> None:
    """Writes a network that came from `load` as a `.safetensors` file, which every command takes as a MODEL.

    A file of that name is replaced.
    """
    if not isinstance(network, Network):
        raise TypeError("only a network from `load` can be saved; any other plays through `evaluator`")
    if Path(path).suffix.lower() in [".onnx", ".pt", ".pth"]:
        raise ValueError(f"a model is saved as .safetensors, not as {Path(path).suffix}; `zerokiln.export` writes ONNX")
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    arrays = {name: tensor.detach().float().cpu().numpy() for name, tensor in network.tensors().items()}
    _native.save_model(Path(path), network.game._native, network.graph["network"], arrays)


class Evaluator:
    """What `evaluator` returns."""

    def __init__(self, module: nn.Module, *companions: Any) -> None:
        self.module = module
        self.companions = companions
        # `torch.compile`, `DataParallel` and a module of the user's own all hold the network among their parts.
        networks = (part for part in module.modules() if isinstance(part, Network))
        options: Json = next((network.graph["network"] for network in networks), {})
        self.colours: str = options.get("colours", "relative")
        self.history: int = options.get("history", 0)
        self.hints: int = options.get("hints", 0)

    def save_weights(self, file: BinaryIO) -> None:
        """Writes the `state_dict` of the module and of each companion, as a list."""
        torch.save([part.state_dict() for part in [self.module, *self.companions]], file)

    def load_weights(self, file: BinaryIO) -> None:
        """Reads them back. The file can run no code."""
        states = torch.load(file, map_location="cpu", weights_only=True)
        parts = [self.module, *self.companions]
        if len(states) != len(parts):
            raise ValueError(f"the run has kept {len(states) - 1} companions of its module, not {len(parts) - 1}")
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    @torch.no_grad()
    def __call__(self, planes: Floats) -> tuple[Floats, Floats]:
        modes = {part: part.training for part in self.module.modules()}
        self.module.eval()
        try:
            policy, wdl = self.module(torch.from_numpy(planes).to(next(self.module.parameters())))
        finally:
            for part, is_training in modes.items():
                part.training = is_training
        return policy.float().cpu().numpy(), wdl.float().cpu().numpy()


def evaluator(module: nn.Module, *companions: Any) -> Evaluator:
    """Wraps a module that returns both kinds of logits, so that `SelfPlay` and `Bot` can call it.

    It runs on the module's device, in evaluation mode and without gradients. A self-play's run keeps the module's
    weights and the state of any `companions`, such as its optimiser, and restores them when it is continued.
    """
    return Evaluator(module, *companions)
