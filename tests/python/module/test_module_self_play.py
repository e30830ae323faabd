"""A `SelfPlay` neither hangs nor loses games, whoever calls it and whenever."""

import subprocess
import sys

import numpy as np
import pytest

import zerokiln as zk

PRELUDE = """
import os, sys, threading, time
import numpy as np, zerokiln as zk
network = lambda planes: (np.zeros((len(planes), 9)), np.zeros((len(planes), 3)))
self_play = zk.SelfPlay("tictactoe", network, run="run", set={"search.simulations": 2})
"""


def uniform(planes):
    return np.zeros((len(planes), 9)), np.zeros((len(planes), 3))


def games_after(script, folder):
    subprocess.run([sys.executable, "-c", PRELUDE + script], cwd=folder, check=True, timeout=120)
    return len(list(zk.Run(folder / "run").games()))


def test_a_forked_child_can_neither_play_nor_write(tmp_path):
    script = """
self_play.play(20)
reader, writer = os.pipe()
if os.fork() == 0:
    os.read(reader, 1)
    try:
        self_play.play(1)
    except ValueError as error:
        sys.exit("parent process" not in str(error))
self_play.play(100)
self_play.close()
os.write(writer, b"x")
sys.exit(os.wait()[1] != 0)
"""
    assert games_after(script, tmp_path) == 120


def test_python_exits_while_a_daemon_thread_plays(tmp_path):
    script = """
self_play.play(5)
threading.Thread(target=self_play.play, args=[10**9], daemon=True).start()
time.sleep(0.3)
"""
    assert games_after(script, tmp_path) >= 5


def test_the_network_cannot_draw_samples():
    def network(planes):
        self_play.sample(1)
        return uniform(planes)

    with zk.SelfPlay("tictactoe", network) as self_play, pytest.raises(ValueError, match="within its own network"):
        self_play.play(1)


def test_a_close_that_is_refused_leaves_it_open():
    def network(planes):
        with pytest.raises(ValueError, match="within its own network"):
            self_play.close()
        return uniform(planes)

    with zk.SelfPlay("tictactoe", network) as self_play:
        self_play.play(2)
        assert len(self_play.sample(3).planes) == 3


def test_a_batch_beyond_any_memory_is_refused():
    with zk.SelfPlay("tictactoe", uniform) as self_play:
        self_play.play(2)
        with pytest.raises(ValueError, match="at most"):
            self_play.sample(10**9)
