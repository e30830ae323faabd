#!/usr/bin/env python3
"""Does the value head learn better by cross-entropy or by squared error? `examples/two_losses.py [GAMES] [SEEDS]`"""

import sys
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

import zerokiln as zk
import zerokiln.torch

GAME = zk.game("connect4")
STUDY = "runs/two-losses"
GENERATIONS = 10


def squared_error(logits: Tensor, wdl: Tensor) -> Tensor:
    """AlphaZero's own loss, of the expected result."""
    errors = logits.softmax(1) - wdl
    return (errors[:, 0] - errors[:, 2]).square().mean()


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        planes, height, width = GAME.shape
        convolutions = [nn.Conv2d(planes, 16, 3, padding=1), nn.ReLU(), nn.Conv2d(16, 16, 3, padding=1), nn.ReLU()]
        self.layers = nn.Sequential(*convolutions, nn.Flatten(), nn.Linear(16 * height * width, GAME.actions + 3))

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.layers(planes)
        return outputs[:, :-3], outputs[:, -3:]


def main(games: str = "1000", seeds: str = "4") -> None:
    def experiment(run: Path, seed: int, value_loss: Callable[[Tensor, Tensor], Tensor]) -> None:
        torch.manual_seed(seed)
        network = Network()
        optimiser = torch.optim.AdamW(network.parameters(), lr=3e-3)
        evaluator = zerokiln.torch.evaluator(network, optimiser)
        with zk.SelfPlay(GAME, evaluator, run=run, seed=seed, set={"search.simulations": 16}) as self_play:
            self_play.record()
            for _ in range(GENERATIONS):
                for _ in range(1 + self_play.play(int(games) // GENERATIONS) // 32):
                    batch = self_play.sample(128)
                    planes, legal, policy, wdl = map(torch.tensor, [batch.planes, batch.legal, batch.policy, batch.wdl])
                    policy_logits, wdl_logits = network(planes)
                    loss = cross_entropy(policy_logits.masked_fill(~legal, -1e9), policy) + value_loss(wdl_logits, wdl)
                    optimiser.zero_grad()
                    loss.backward()
                    optimiser.step()
                self_play.record()

    for variant in zk.ablate(experiment, STUDY, vary={"value_loss": [cross_entropy, squared_error]}, seeds=int(seeds)):
        print(variant["variant"], variant["lead_verdict"])
    files = zk.command("plot", STUDY, size="85x60", title="", label=["Cross-entropy", "Squared error"])
    print("The figure is", next(line["file"] for line in files if line["file"].endswith("curves.pdf")))


if __name__ == "__main__":
    main(*sys.argv[1:])
