"""Models in PyTorch, and back."""

import copy
import pickle

import numpy as np
import pytest
import torch

import zerokiln as zk
import zerokiln.torch

NETWORKS = [
    ("gomoku:size=7", {"first_kernel": 4, "colours": "absolute", "history": 2}),
    ("gomoku:size=7", {"colours": "sided", "history": 1}),
    ("gomoku:rows=6,cols=9", {"heads": "dense", "pooling": True, "double_every": 1, "ownership": False}),
    ("go:size=5", {"bottleneck": True, "global_pooling_every": 1, "ownership": True, "score": True}),
    ("go:size=5,komi=2.5", {"hints": 2, "history": 2}),
    ("hex:size=5", {"policy_channels": 8, "value_channels": 4, "global_pooling_every": 2}),
    ("connect4", {"heads": "dense", "policy_channels": 2, "value_channels": 3}),
    ("twixt:size=6", {"blocks": 0}),
]


def some_states(game):
    states = [game.start()]
    for ply in range(5):
        states.append(states[-1].play(states[-1].legal[3 * ply % len(states[-1].legal)]))
    return states


def assert_plays_like(network, model):
    states = some_states(network.game)
    with torch.no_grad():
        policies, outcomes = network(network.encode(*states))
    for state, policy, wdl in zip(states, policies, outcomes, strict=True):
        analysis = zk.Bot(model, network.game, sims=0).analyze(state)
        np.testing.assert_allclose(policy[state.legal_actions].softmax(0), list(analysis.policy.values()), atol=1e-4)
        np.testing.assert_allclose(wdl.softmax(0), analysis.wdl, atol=1e-4)
    through_bot = zk.Bot(zerokiln.torch.evaluator(network), network.game, sims=0).analyze(state)
    np.testing.assert_allclose(through_bot.wdl, analysis.wdl, atol=1e-4)


@pytest.mark.parametrize(("game", "options"), NETWORKS)
def test_a_module_equals_its_model_before_and_after_training_in_pytorch(game, options, tmp_path):
    settings = {
        "network": {"blocks": 2, "channels": 16} | options,
        "train.batch_size": 16,
        "search.simulations": 2,
        "evaluation": {"every_share": 1, "rating_share": 0},
    }
    run = zk.train(game, tmp_path / "run", games=10, set=settings, device="cpu", quiet=True)
    network = zerokiln.torch.load(run)
    assert_plays_like(network, run)

    batch = next(iter(zk.dataset(run, 32)))
    heads = network.train().heads(torch.from_numpy(batch.planes))
    assert all(head.shape == getattr(batch, name).shape for name, head in heads.items())
    sum((head - torch.from_numpy(getattr(batch, name))).square().mean() for name, head in heads.items()).backward()
    torch.optim.Adam(network.parameters(), 0.01).step()
    zerokiln.torch.save(network, tmp_path / "mine.safetensors")
    assert_plays_like(network.eval(), tmp_path / "mine.safetensors")


@pytest.mark.parametrize("name", ["gomoku9", "chess", "dots3"])
def test_a_saved_copy_plays_the_same_games(name, tmp_path):
    network = pickle.loads(pickle.dumps(copy.deepcopy(zerokiln.torch.load(name))))
    assert_plays_like(network, name)
    zerokiln.torch.save(network, tmp_path / "copy.safetensors")
    results = [zk.arena(f"{model}:sims=8", "random", games=2) for model in [name, tmp_path / "copy.safetensors"]]
    assert results[0] == results[1]


def test_a_module_searches_on_another_board():
    game = zk.game("gomoku:size=11")
    bot = zk.Bot(zerokiln.torch.evaluator(zerokiln.torch.load("gomoku9", game)), game, sims=30)
    assert bot.analyze("f6 f7").line == zk.Bot("gomoku9", game, sims=30).analyze("f6 f7").line


def test_weights_that_are_no_numbers_are_not_saved(tmp_path):
    network = zerokiln.torch.load("tictactoe")
    network.layers["stem"].conv.weight.data.fill_(torch.nan)
    with pytest.raises(RuntimeError, match="stem.weight"):
        zerokiln.torch.save(network, tmp_path / "mine.safetensors")
    assert not list(tmp_path.iterdir())


def test_a_wrapped_module_keeps_its_encoding():
    network = zk.torch.load("renju")
    for wrapped in [torch.nn.DataParallel(network), torch.compile(network, backend="eager")]:
        assert zk.torch.evaluator(wrapped).colours == "sided"
