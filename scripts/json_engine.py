#!/usr/bin/env python3
"""Lets a bot play itself through `zerokiln engine --json`: a record in, its answer out."""

import json
from subprocess import PIPE, Popen

with Popen(["zerokiln", "engine", "gomoku9:sims=50", "--json"], stdin=PIPE, stdout=PIPE, text=True) as engine:
    assert engine.stdin and engine.stdout
    moves = ["e5"]
    while True:
        print(json.dumps({"moves": moves}), file=engine.stdin, flush=True)
        if (answer := json.loads(engine.stdout.readline()))["result"]:
            break
        moves.append(answer["move"])
print(*moves, answer["result"])
