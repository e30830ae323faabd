#!/usr/bin/env python3
"""Turns a run's replay shards into training arrays. Needs `pip install h5py numpy`.

    scripts/shards_to_numpy.py runs/gomoku9 samples.npz

The arrays are `planes` [N, 3, size, size] as uint8, `policy` [N, actions], and `result` and `search_value` [N] for the
mover; the latter is NaN for a forced move. Gomoku only: a shard holds moves, and the planes are made here.
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

Sample = tuple[NDArray[np.uint8], NDArray[np.float32], np.float32, np.float32]


def samples(path: Path) -> Iterator[Sample]:
    with h5py.File(path) as file:
        game, shard = file.attrs["game"].decode(), {key: dataset[:] for key, dataset in file.items()}
    if not (match := re.match(r"gomoku:size=(\d+)", game)):
        raise SystemExit(f"{path} holds {game}, not Gomoku")
    if "variants" in shard or "start=" in game:
        raise SystemExit(f"{path} holds games that do not begin on the empty board")
    size, offsets = int(match[1]), shard["move_offsets"].tolist()
    for number, result in enumerate(shard["results"]):
        stones = np.zeros((2, size * size), np.uint8)
        for ply, move in enumerate(range(offsets[number], offsets[number + 1])):
            mover, sign = ply % 2, (-1) ** ply
            entries = slice(*shard["policy_offsets"][move : move + 2])
            if entries.stop > entries.start:
                policy = np.zeros(size * size, np.float32)
                policy[shard["policy_actions"][entries]] = shard["policy_probabilities"][entries]
                planes = np.stack([stones[mover], stones[1 - mover], np.ones_like(stones[0])]).reshape(3, size, size)
                yield planes, policy / policy.sum(), np.float32(sign * result), sign * shard["values"][move]
            stones[mover, shard["actions"][move]] = 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", type=Path, help="a run's folder")
    parser.add_argument("out", type=Path, help="the .npz file to create")
    options = parser.parse_args()
    if options.out.exists():
        parser.error(f"{options.out} exists")
    found = [sample for path in sorted(options.run.glob("replay/*.h5")) for sample in samples(path)]
    if not found:
        parser.error(f"{options.run} has no games in replay/*.h5")
    planes, policy, result, search_value = map(np.stack, zip(*found, strict=True))
    with options.out.open("xb") as file:
        np.savez_compressed(file, planes=planes, policy=policy, result=result, search_value=search_value)
    print(f"{len(found)} positions")


if __name__ == "__main__":
    main()
