"""zerokiln's network in PyTorch, and the timing of both."""

import json
import subprocess
import timeit
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn


class Shape(NamedTuple):
    size: int
    blocks: int
    channels: int

    def __str__(self) -> str:
        return f"{self.size}×{self.size}, {self.blocks}×{self.channels}"


def layer(inputs: int, outputs: int, batch_norm: bool) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=not batch_norm)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs)) if batch_norm else convolution


class Block(nn.Module):
    def __init__(self, channels: int, batch_norm: bool) -> None:
        super().__init__()
        self.first = layer(channels, channels, batch_norm)
        self.second = layer(channels, channels, batch_norm)

    def forward(self, x: Tensor) -> Tensor:
        change: Tensor = self.second(self.first(x).relu_())
        return change.add_(x).relu_()


class Tower(nn.Module):
    def __init__(self, shape: Shape, batch_norm: bool) -> None:
        super().__init__()
        self.stem = layer(3, shape.channels, batch_norm)
        self.blocks = nn.Sequential(*(Block(shape.channels, batch_norm) for _ in range(shape.blocks)))
        self.policy = nn.Conv2d(shape.channels, 1, 1)
        self.value = nn.Linear(shape.channels, 3)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        x = self.blocks(self.stem(x).relu_())
        return self.policy(x).flatten(1), self.value(x.mean((2, 3)))

    def loss(self, planes: Tensor, labels: Tensor) -> Tensor:
        policy, value = self(planes)
        return nn.functional.cross_entropy(policy, labels) + nn.functional.cross_entropy(value, labels)


def boards(shape: Shape, count: int, layout: torch.memory_format = torch.contiguous_format) -> Tensor:
    return torch.randint(2, (count, 3, shape.size, shape.size)).float().contiguous(memory_format=layout)


def per_second(positions: int, work: Callable[[], object]) -> float:
    """From the fastest call in about a second, after one that warms up."""
    work()
    calls = max(3, round(1 / timeit.timeit(work, number=1)))
    return positions / min(timeit.repeat(work, number=1, repeat=calls))


def json_lines(program: str, *arguments: str) -> list[dict[str, Any]]:
    output = subprocess.run([program, *arguments, "--json", "--quiet"], stdout=subprocess.PIPE, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def own_speed(program: str, shape: Shape, *options: str) -> dict[str, Any]:
    network = f"--game gomoku:size={shape.size} --blocks {shape.blocks} --channels {shape.channels}"
    plain_input = ["--set=network.hints=0", "--set=network.first_kernel=5"]
    return json_lines(program, "speed", *network.split(), *plain_input, *options)[-1]
