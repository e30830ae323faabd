"""Chance, scores and other numbers of players than two: the built-in games, games in Python and OpenSpiel's."""

import json
import random
from collections import Counter
from functools import partial

import numpy as np
import onnxruntime
import pyspiel
import pytest
import torch

import zerokiln as zk
import zerokiln.torch

OPTIONS = {"device": "cpu", "quiet": True, "set": {"evaluation.every_share": 1}}
BAR, PASS = 100, -1


def draw_outcome(state, rng):
    outcomes, probabilities = zip(*state.chance_outcomes(), strict=True)
    return rng.choices(outcomes, probabilities)[0]


def name_of(state, number):
    after = state.play(number)
    return next(name for name in state.legal if state.play(name) == after)


def assert_same_chance(ours, theirs, name):
    expected = Counter()
    for outcome, probability in theirs.chance_outcomes():
        expected[name(outcome)] += probability
    assert ours.turn == "chance"
    assert dict(zip(ours.legal, ours.probabilities, strict=True)) == pytest.approx(dict(expected))


def roll_name(state, outcome):
    text = state.action_to_string(outcome)
    dice = sorted(text[-3:-1], reverse="O starts" not in text)
    return "-".join(dice)


def step_names(state, action):
    """An action of OpenSpiel moves up to two checkers."""
    player = state.current_player()
    names = []
    for step in state.spiel_move_to_checker_moves(player, action):
        if step.pos != PASS:
            point = 25 if step.pos == BAR else [24 - step.pos, step.pos + 1][player]
            names.append(f"{'bar' if point == 25 else point}/{point - step.num if point > step.num else 'off'}")
    return names


def test_backgammon_is_openspiels():
    rng, game = random.Random(1), pyspiel.load_game("backgammon(max_player_turns=5000)")
    for _ in range(1000):
        ours, theirs = zk.game("backgammon").start(), game.new_initial_state()
        while not theirs.is_terminal():
            ours = follow_backgammon(ours, theirs, rng)
        assert ours.returns == theirs.returns()


def follow_backgammon(ours, theirs, rng):
    """Makes a random action in `theirs`, and gives `ours` after the same."""
    if theirs.is_chance_node():
        if rng.random() < 0.05 or not theirs.history():
            assert_same_chance(ours, theirs, lambda outcome: roll_name(theirs, outcome))
        outcome = draw_outcome(theirs, rng)
        ours = ours.play(roll_name(theirs, outcome))
        theirs.apply_action(outcome)
        return ours

    choices = {action: step_names(theirs, action) for action in theirs.legal_actions()}
    action = rng.choice(list(choices))
    steps = choices[action]
    if not steps and ours.turn != "chance":
        assert ours.legal == ["pass"]
        ours = ours.play("pass")
    for made, step in enumerate(steps):
        assert ours.turn == theirs.current_player() + 1
        following = {other[made] for other in choices.values() if other[:made] == steps[:made] and other[made:]}
        # With one checker left, OpenSpiel insists on both dice even if one alone would bear it off.
        assert following <= set(ours.legal), str(theirs)
        assert all(ours.play(other).result for other in set(ours.legal) - following), str(theirs)
        ours = ours.play(step)
    theirs.apply_action(action)
    return ours


def test_2048_is_openspiels():
    def tile_name(outcome):
        cell, is_four = divmod(outcome, 2)
        return f"{4 if is_four else 2}@{'abcd'[cell % 4]}{cell // 4 + 1}"

    rng, game = random.Random(1), pyspiel.load_game("2048")
    for _ in range(1000):
        ours, theirs = zk.game("2048").start(), game.new_initial_state()
        while not theirs.is_terminal():
            if theirs.is_chance_node():
                assert_same_chance(ours, theirs, tile_name)
                action = draw_outcome(theirs, rng)
                name = tile_name(action)
            else:
                # OpenSpiel's own list lacks a move that only merges a tile which the move before has made.
                sliding = [action for action in range(4) if str(theirs.child(action)) != str(theirs)]
                assert set(theirs.legal_actions()) <= set(sliding)
                names = {action: theirs.action_to_string(action).lower() for action in sliding}
                assert sorted(ours.legal) == sorted(names.values())
                action, name = rng.choice(list(names.items()))
            ours = ours.play(name)
            theirs.apply_action(action)
        assert (ours.result, ours.returns) == ("scored", theirs.returns())


@pytest.mark.parametrize(
    "name",
    ["pig(winscore=20)", "pig(winscore=20,players=3)", "catch", "2048", "maedn(players=4)", "quoridor(players=4)"],
)
def test_a_whole_game_of_each_kind_is_openspiels(name):
    rng = random.Random(1)
    ours, theirs = zk.openspiel(name).start(), pyspiel.load_game(name).new_initial_state()
    while not theirs.is_terminal():
        if theirs.is_chance_node():
            assert_same_chance(ours, theirs, partial(name_of, ours))
        assert list(map(ours.play, ours.legal)) == list(map(ours.play, theirs.legal_actions()))
        action = draw_outcome(theirs, rng) if theirs.is_chance_node() else rng.choice(theirs.legal_actions())
        ours, theirs = ours.play(action), theirs.child(action)
    assert ours.returns == pytest.approx(theirs.returns())


class Wager(zk.Game):
    """Each of three players in turn takes a sure 2, or a coin that gives 10 three times in ten."""

    players = 3
    action_planes = 0
    extra_actions = 2

    def start(self):
        return (), False

    def turn(self, state):
        gains, is_tossing = state
        return "chance" if is_tossing else len(gains) + 1

    def result(self, state):
        return "scored" if len(state[0]) == 3 else None

    def legal(self, state):
        return [0, 10] if state[1] else [0, 1]

    def probabilities(self, state):
        return [0.7, 0.3]

    def play(self, state, action):
        gains, is_tossing = state
        if is_tossing:
            return (*gains, action), False
        return (gains, True) if action else ((*gains, 2), False)

    def returns(self, state):
        return (*state[0], 0, 0, 0)[:3]

    def encode(self, state):
        return np.eye(4)[len(state[0])].reshape(4, 1, 1)


def test_a_game_in_python_learns_the_expected_score_of_a_wager(tmp_path):
    settings = OPTIONS["set"] | {"selfplay.opening_moves": 0, "train.batch_size": 64}
    run = zk.train(Wager(), tmp_path, games=6000, **OPTIONS | {"set": settings})
    analysis = zk.Bot(run, sims=0).analyze([])
    assert analysis.move == "1"
    assert analysis.value == pytest.approx(3, abs=0.6)


@pytest.mark.parametrize(("given", "complaint"), [([1], "one for each outcome"), ({1: 0.5, 2: 0.5}, "not a dict")])
def test_probabilities_that_do_not_fit_the_outcomes_are_refused(given, complaint):
    with pytest.raises(ValueError, match=complaint):
        zk.game(type("Wrong", (Wager,), {"probabilities": lambda self, state: given})()).check()


@pytest.mark.parametrize(
    ("game", "moves"),
    [("2048", ["2@a1", "4@a2"]), ("dots:rows=2,cols=2,players=3", ["0"])],
)
def test_onnx_and_pytorch_give_the_returns_that_the_program_expects(game, moves, tmp_path):
    settings = {"network.blocks": 1, "network.channels": 16, "train.batch_size": 16, "evaluation.every_share": 1}
    run = zk.train(game, tmp_path / "run", games=40, **OPTIONS | {"set": settings})
    state = zk.game(game).start().play(*moves)
    (analysis,) = zk.command("analyze", f"{run.path}:sims=0", moves=" ".join(moves))
    from_mover = np.roll(analysis["expected_returns"], 1 - state.turn)

    session = onnxruntime.InferenceSession(zk.export(run, tmp_path / "model.onnx"))
    ((returns,),) = session.run(["returns"], {"planes": state.planes[None]})
    np.testing.assert_allclose(returns, from_mover, rtol=1e-3, atol=1e-4)
    names = json.loads(session.get_modelmeta().custom_metadata_map["actions"])
    assert set(state.legal) <= set(names)

    network = zerokiln.torch.load(run)
    with torch.no_grad():
        _, (outputs,) = network(network.encode(state))
    np.testing.assert_allclose(outputs.sinh(), from_mover, rtol=1e-3, atol=1e-4)
