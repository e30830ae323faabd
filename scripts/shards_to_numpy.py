#!/usr/bin/env python3
"""Turns a run's games into training arrays, as they were played. Needs the Python package.

    scripts/shards_to_numpy.py runs/gomoku9 samples.npz

The arrays are `planes` [N, plane, y, x], `policy` [N, actions], and `result` and `search_value` [N] for the mover; the
latter is NaN for a forced move. The planes are uint8 if they hold only 0 and 1. `zerokiln export --format npz` writes
more arrays, and augments them.
"""

import argparse
from pathlib import Path

import numpy as np

import zerokiln as zk


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", type=Path, help="a run's folder")
    parser.add_argument("out", type=Path, help="the .npz file to create")
    options = parser.parse_args()
    if options.out.exists():
        parser.error(f"{options.out} exists")
    try:
        samples = next(iter(zk.dataset(options.run, batch_size=2**62, shuffle=False, augment=False)), None)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    if samples is None:
        parser.error(f"{options.run} has no games in replay/*.h5")
    planes = samples.planes.astype(np.uint8) if np.isin(samples.planes, [0, 1]).all() else samples.planes
    with options.out.open("xb") as file:
        np.savez_compressed(
            file, planes=planes, policy=samples.policy, result=samples.result, search_value=samples.search_value
        )
    print(f"{len(samples)} positions")


if __name__ == "__main__":
    main()
