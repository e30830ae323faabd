import json
import os
import subprocess

import pytest


@pytest.fixture(scope="session")
def program():
    return os.environ.get("ZEROKILN", "zerokiln")


@pytest.fixture(scope="session")
def zerokiln(program):
    """Runs a command on the CPU and returns its last line of JSON."""

    def call(*arguments):
        command = [program, *map(str, arguments), "--json", "--device", "cpu"]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1])

    return call


@pytest.fixture(scope="session")
def run(zerokiln, tmp_path_factory):
    """A 9x9 run that is just long enough to win some games."""
    folder = tmp_path_factory.mktemp("run")
    zerokiln("train", "--run", folder, "--games", 900, "--set", "network.blocks=1", "--set", "replay.shard_games=400")
    return folder
