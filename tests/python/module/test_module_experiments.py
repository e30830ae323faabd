"""Studies of a function, runs that are continued, and objects that go to other processes."""

import pickle
import socket
import subprocess
import sys
from functools import partial
from urllib.parse import urlsplit
from urllib.request import urlopen

import numpy as np
import pytest

import zerokiln as zk

HEX = "hex:size=3,swap=false"


class Biased:
    """A network whose only weight is its liking for the middle."""

    def __init__(self, bias=0.0, game="tictactoe"):
        self.bias = bias
        self.actions = zk.game(game).actions

    def __call__(self, planes):
        return np.tile(self.bias * np.eye(self.actions)[4], (len(planes), 1)), np.zeros((len(planes), 3))

    def save_weights(self, file):
        pickle.dump(self.bias, file)

    def load_weights(self, file):
        self.bias = pickle.load(file)


def test_self_play_continues_with_its_games_and_its_weights(tmp_path):
    with zk.SelfPlay("tictactoe", Biased(3.0), run=tmp_path) as self_play:
        self_play.play(10)
        self_play.record()
    network = Biased()
    with zk.SelfPlay("tictactoe", network, run=tmp_path) as self_play:
        assert (network.bias, self_play.games) == (3.0, 10)
        assert len(self_play.sample(4).planes) == 4
        self_play.play(5)
        self_play.record()
    assert [line["games"] for line in zk.Run(tmp_path).metrics] == [10, 15]
    assert len(list(zk.Run(tmp_path).games())) == 15


def test_the_study_of_a_function_makes_only_the_runs_that_are_missing(tmp_path):
    calls = []

    def experiment(run, seed, bias):
        calls.append((bias, seed))
        with zk.SelfPlay(HEX, Biased(bias, HEX), run=run, seed=seed) as self_play:
            self_play.play(2)
            self_play.record()

    def study(**design):
        return zk.ablate(experiment, tmp_path, vary={"bias": [-9, 9]}, quiet=True, **design)

    assert study(seeds=2)[1]["lead"] > 0
    assert sorted(calls) == [(-9, 1), (-9, 2), (9, 1), (9, 2)]
    assert study(seeds=3)[1]["seeds"] == 3
    assert sorted(calls[4:]) == [(-9, 3), (9, 3)]
    assert (tmp_path / "report/report.html").is_file()


def test_seeds_are_added_while_a_functions_question_is_open(tmp_path):
    def experiment(run, seed, lucky):
        with zk.SelfPlay(HEX, Biased(9 if seed % 2 == lucky else -9, HEX), run=run, seed=seed) as self_play:
            self_play.play(1)
            self_play.record()

    design = {"seeds": 2, "max_seeds": 4, "margin": 0.01}
    variants = zk.ablate(experiment, tmp_path, vary={"lucky": [0, 1]}, quiet=True, **design)
    assert (variants[1]["seeds"], variants[1]["lead_verdict"]) == (4, "no clear difference")


def test_a_study_says_when_an_argument_has_changed_since_its_runs(tmp_path):
    def experiment(run, seed, network):
        with zk.SelfPlay(HEX, network(), run=run, seed=seed) as self_play:
            self_play.play(1)
            self_play.record()

    def study(bias):
        networks = {"plain": partial(Biased, 0, HEX), "biased": partial(Biased, bias, HEX)}
        variants = {name: {"network": network} for name, network in networks.items()}
        zk.ablate(experiment, tmp_path, variants=variants, seeds=2, quiet=True)

    study(1)
    with pytest.warns(RuntimeWarning, match="edited since 2 of the runs"):
        study(2)


def test_a_function_that_cannot_be_called_or_leaves_no_run_is_refused(tmp_path):
    with pytest.raises(ValueError, match="cannot be called"):
        zk.ablate(lambda run, seed: None, tmp_path / "a", vary={"rate": [1, 2]}, quiet=True)
    with pytest.raises(ValueError, match="no metrics have been left"):
        zk.ablate(lambda run, seed, rate: None, tmp_path / "b", vary={"rate": [1, 2]}, quiet=True)


def test_a_stopped_server_frees_its_port():
    with zk.serve(device="cpu") as server:
        assert urlopen(server.url, timeout=60).status == 200
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=60)


@pytest.mark.parametrize("player", ["connect4:sims=30", "alphabeta:depth=2"])
def test_a_pickled_bot_plays_as_the_original(player):
    bot = zk.Bot(player, "connect4", device="cpu")
    assert pickle.loads(pickle.dumps(bot)).analyze(["4"]).policy == bot.analyze(["4"]).policy


def test_a_pickled_dataset_gives_the_same_batches(tmp_path):
    zk.train("tictactoe", run=tmp_path, games=8, device="cpu", quiet=True, set={"evaluation.every_share": 1})
    dataset = zk.dataset(tmp_path, batch_size=8)
    copy = pickle.loads(pickle.dumps(dataset))
    assert np.array_equal(next(iter(copy)).planes, next(iter(dataset)).planes)


def test_ctrl_c_ends_a_game_that_loops():
    script = """
import signal, threading, numpy as np, zerokiln as zk

class Endless(zk.Game):
    start = lambda self: 0
    turn = lambda self, state: 1 + state % 2
    result = lambda self, state: "draw" if state == 4 else None
    legal = lambda self, state: [0, 1]
    encode = lambda self, state: np.full((1, 3, 3), state)

    def play(self, state, action):
        if threading.current_thread() is not threading.main_thread():
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            while True:
                pass
        return state + 1

try:
    zk.arena("random", "random", game=Endless(), games=2)
except KeyboardInterrupt:
    print("ended")
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120).stdout == b"ended\n"
