"""An independent referee, which plays the benchmark over the Gomocup protocol, counts what `benchmark` counts."""

import json
import os
import subprocess
import sys

import pytest

REFEREE = os.environ.get("ZEROKILN_REFEREE")


@pytest.mark.skipif(not REFEREE, reason="ZEROKILN_REFEREE names no referee")
@pytest.mark.parametrize(("player", "size"), [("{run}:sims=0", 9), ("{run}:sims=20", 9), ("alphabeta:depth=2", 12)])
def test_the_referee_agrees(program, zerokiln, run, player, size):
    player = player.format(run=run)
    command = [sys.executable, REFEREE, "--size", str(size), "--", program, "engine", player, "--device", "cpu"]
    judged = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    own = zerokiln("benchmark", player, "--game", f"gomoku:size={size}")
    assert judged.pop("illegal") == 0
    assert judged == {key: own[key] for key in judged}
    assert own["wins"] > 0
