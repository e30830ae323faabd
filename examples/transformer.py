#!/usr/bin/env python3
"""A whole AlphaZero around a transformer: `examples/transformer.py [GAME] [GENERATIONS]`. It uses CUDA if it can."""

import sys

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

import zerokiln as zk
import zerokiln.torch

WIDTH = 48
GAMES = 100
BATCH_SIZE = 128
REPLAY_RATIO = 4


class Transformer(nn.Module):
    """Each cell is a token, which also sees its neighbours."""

    def __init__(self, game: zk.Rules) -> None:
        super().__init__()
        planes, height, width = game.shape
        self.embed = nn.Conv2d(planes, WIDTH, 3, padding=1)
        self.places = nn.Parameter(0.1 * torch.randn(height * width, WIDTH))
        layer = nn.TransformerEncoderLayer(WIDTH, 2, 2 * WIDTH, dropout=0, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, 2)
        self.policy = nn.Linear(height * width * WIDTH, game.actions)
        self.wdl = nn.Linear(WIDTH, 3)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        tokens = self.encoder(self.embed(planes).relu().flatten(2).transpose(1, 2) + self.places)
        return self.policy(tokens.flatten(1)), self.wdl(tokens.mean(1))


def main(name: str = "connect4", generations: str = "20") -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    game = zk.game(name)
    network = Transformer(game).to(device)
    optimiser = torch.optim.AdamW(network.parameters(), lr=1e-3)

    with zk.SelfPlay(game, zerokiln.torch.evaluator(network, optimiser), run="runs/transformer") as self_play:
        self_play.record()
        for _ in range(int(generations)):
            positions = self_play.play(GAMES)
            for _ in range(1 + REPLAY_RATIO * positions // BATCH_SIZE):
                batch = self_play.sample(BATCH_SIZE)
                arrays = [batch.planes, batch.legal, batch.policy, batch.wdl]
                planes, legal, policy, wdl = (torch.from_numpy(array).to(device) for array in arrays)
                policy_logits, wdl_logits = network(planes)
                policy_loss = cross_entropy(policy_logits.masked_fill(~legal, -1e9), policy)
                value_loss = cross_entropy(wdl_logits, wdl)
                optimiser.zero_grad()
                (policy_loss + value_loss).backward()
                optimiser.step()
            line = self_play.record(policy_loss=policy_loss.item(), value_loss=value_loss.item())
            print(f"After {line['games']} games the raw policy wins {line['win_rate']:.0%} against {line['opponent']}")


if __name__ == "__main__":
    main(*sys.argv[1:])
