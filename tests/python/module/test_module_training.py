"""Runs, their data and studies from Python."""

import os
import shutil
import subprocess
import sys
import urllib.request

import numpy as np
import onnxruntime
import pytest

import zerokiln as zk

TINY = {"network": {"blocks": 1, "channels": 16}, "evaluation.every_share": 0.5, "search.simulations": 4}
OPTIONS = {"set": TINY, "device": "cpu", "threads": 1, "quiet": True}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return zk.train("connect4", tmp_path_factory.mktemp("run"), games=40, **OPTIONS)


def test_training_gives_the_weights_of_the_command_line(run, tmp_path):
    settings = ["network.blocks=1", "network.channels=16", "evaluation.every_share=0.5", "search.simulations=4"]
    flags = ["--games=40", "--device=cpu", "--threads=1", *(f"--set={setting}" for setting in settings)]
    subprocess.run([sys.executable, "-m", "zerokiln", "train", "connect4", "--run", tmp_path, *flags], check=True)
    assert zk.Bot(run, sims=0).analyze().policy == zk.Bot(tmp_path, sims=0).analyze().policy
    assert [line["games"] for line in run.metrics] == [0, 20, 40]
    assert run.config["network"]["blocks"] == 1
    assert len(run.checkpoints) == 3
    assert "data:image/png" in run._repr_html_()


def test_an_interrupted_run_is_saved_and_continues(tmp_path):
    def interrupt(line):
        if line["games"] > 0:
            raise KeyboardInterrupt

    options = OPTIONS | {"set": TINY | {"evaluation.every_games": 20}}
    with pytest.raises(KeyboardInterrupt):
        zk.train("connect4", tmp_path, minutes=60, on_metrics=interrupt, **options)
    played = len(list(zk.Run(tmp_path).games()))
    assert played >= 20
    assert zk.train(zk.Run(tmp_path), games=played + 5, quiet=True).metrics[-1]["games"] == played + 5


def test_a_dataset_holds_each_searched_position_once(run):
    expected = []
    for game in run.games():
        for ply, policy in enumerate(game.policies, game.opening_length):
            if policy:
                expected.append((run.game.start().play(*game.moves[:ply]), policy, game.result))
    (samples,) = zk.dataset(run, 10**6, shuffle=False, augment=False)
    assert len(samples) == len(expected) == run.metrics[-1]["positions"]
    for index, (state, policy, result) in enumerate(expected):
        np.testing.assert_array_equal(samples.planes[index], state.planes)
        assert np.flatnonzero(samples.legal[index]).tolist() == sorted(state.legal_actions)
        wanted = [policy.get(move, 0) for move in state.legal]
        np.testing.assert_allclose(samples.policy[index, state.legal_actions], wanted, atol=1e-3)
        assert samples.result[index] == {"first": 1, "draw": 0, "second": -1}[result] * (3 - 2 * state.turn)


def test_each_epoch_is_shuffled_and_mirrored_anew(run):
    dataset = zk.dataset(run, 64)
    first, second = (np.concatenate([batch.planes for batch in dataset]) for _ in range(2))
    assert len(first) == len(second) == dataset.positions
    assert not np.array_equal(first.sum(0), second.sum(0))
    np.testing.assert_array_equal(first.sum((0, 3)), second.sum((0, 3)))


def test_an_npz_file_holds_the_same_arrays(run, tmp_path):
    arrays = np.load(zk.export(run, tmp_path / "samples.npz", no_augment=True))
    (samples,) = zk.dataset(run, 10**6, shuffle=False, augment=False)
    assert sorted(arrays) == ["legal", "planes", "policy", "result", "search_value", "wdl"]
    for name, array in arrays.items():
        np.testing.assert_array_equal(array, getattr(samples, name), strict=True)
    with pytest.raises(ValueError, match="not a run's folder"):
        zk.export("connect4", tmp_path / "model.npz")


def test_onnx_is_written_for_another_board(tmp_path):
    game = zk.game("gomoku:size=11")
    session = onnxruntime.InferenceSession(zk.export("gomoku9", tmp_path / "model.onnx", game=game))
    state = game.start().play("f6")
    _, (value,) = session.run(None, {"planes": state.planes[None]})
    assert value == pytest.approx(zk.Bot("gomoku9", game, sims=0).analyze(state).value, abs=1e-4)


def test_a_study_returns_its_findings(tmp_path):
    study = 'base = "tictactoe"\nseeds = 2\ngames = 20\n[vary]\n"search.simulations" = [2, 4]\n'
    (tmp_path / "study.toml").write_text(study)
    findings = zk.ablate(tmp_path / "study.toml", tmp_path / "study", quiet=True)
    assert [variant["seeds"] for variant in findings] == [2, 2]


def test_the_dashboard_is_served_in_the_background(run):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert b"zerokiln" in opener.open(zk.serve(run)).read()


def test_a_run_named_like_a_built_in_model_is_not_taken_for_it(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.symlink(run, "connect4")
    assert zk.Bot(zk.Run("connect4"), sims=0).analyze().value == zk.Bot(run, sims=0).analyze().value


def test_a_callable_plays_itself_into_an_ordinary_run(tmp_path):
    sizes = []

    def network(planes):
        sizes.append(len(planes))
        return np.zeros((len(planes), 42)), np.zeros((len(planes), 3))

    with zk.SelfPlay("connect4", network, run=tmp_path, batch_size=8, set={"search.simulations": 4}) as self_play:
        positions = self_play.play(30)
        assert self_play.sample(16).policy.sum(1) == pytest.approx(np.ones(16))
        line = self_play.record(policy_loss=2, mine=7)
        self_play.play(5)
    assert max(sizes) == 8
    assert (line["games"], line["positions"], line["steps"], line["mine"]) == (30, positions, 1, 7)

    run = zk.Run(tmp_path)
    assert run.metrics == [line]
    assert len(list(run.games())) == 35
    assert (tmp_path / "plots/strength.svg").exists()
    with pytest.raises(ValueError, match="holds a run already"):
        zk.SelfPlay("connect4", network, run=tmp_path)


@pytest.mark.parametrize(
    ("network", "error", "words"),
    [
        (lambda planes: 1 / 0, ZeroDivisionError, "division"),
        (lambda planes: (np.zeros((len(planes), 7)), np.zeros((len(planes), 3))), ValueError, "42"),
        (lambda planes: (np.full((len(planes), 42), np.nan), np.zeros((len(planes), 3))), RuntimeError, "evaluator"),
    ],
)
def test_a_failing_network_raises_in_its_caller(network, error, words):
    with pytest.raises(error, match=words):
        zk.SelfPlay("connect4", network).play(4)
    with pytest.raises(error, match=words):
        zk.Bot(network, "connect4").analyze()


def test_self_play_goes_on_after_an_exception_and_is_saved_at_exit(tmp_path):
    script = """
import numpy as np, zerokiln as zk
errors = [MemoryError()]
def network(planes):
    if errors:
        raise errors.pop()
    zk.Bot("connect4", sims=2).analyze()
    return np.zeros((len(planes), 9)), np.zeros((len(planes), 3))
self_play = zk.SelfPlay("tictactoe", network, run="run", set={"search.simulations": 2})
try:
    self_play.play(3)
except MemoryError:
    self_play.play(4)
zk.arena(zk.Bot(network, "tictactoe", sims=2), "random", games=8)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=120)
    assert len(list(zk.Run(tmp_path / "run").games())) == 4


def test_a_run_on_a_daemon_thread_is_saved_when_python_exits(tmp_path):
    script = f"""
import pathlib, threading, time
import zerokiln as zk
options = dict(minutes=10, **{OPTIONS!r})
threading.Thread(target=zk.train, args=("connect4", "run"), kwargs=options, daemon=True).start()
while not list(pathlib.Path("run").glob("checkpoints/*.safetensors")):
    time.sleep(0.05)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=120)
    assert "interrupted at" in (tmp_path / "run" / "log.txt").read_text(encoding="utf-8")


def test_a_loop_over_seeds_does_not_return_one_run_twice(run):
    with pytest.raises(ValueError, match="`seed` = 2 instead of 1"):
        zk.train("connect4", run.path, games=40, seed=2, **OPTIONS)


def test_a_missing_shard_is_a_warning(run, tmp_path):
    copy = shutil.copytree(run.path, tmp_path / "copy")
    (copy / "replay/main-000000.h5").unlink()
    with pytest.warns(UserWarning, match="main-000000.h5 is missing"):
        assert len(list(zk.Run(copy).games())) == 20
