"""Seeing a game of one's own, and finding out whether it is fair."""

import runpy
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyspiel
import pytest

import zerokiln as zk

Raid = runpy.run_path(Path(__file__).parents[3] / "examples/raid.py")["Raid"]
QUICK = {"minutes": 0.04, "games": 40, "sims": 64, "device": "cpu", "quiet": True}


@dataclass
class Nim(zk.Game):
    """Take one or two stones; the last one wins. So the second side wins if their number is a multiple of three."""

    stones: int = 4

    action_planes = 0
    extra_actions = 2

    def start(self):
        return self.stones, 1

    def turn(self, state):
        return state[1]

    def result(self, state):
        return None if state[0] else ["second", "first"][state[1] - 1]

    def legal(self, state):
        return range(min(2, state[0]))

    def play(self, state, action):
        return state[0] - action - 1, 3 - state[1]

    def encode(self, state):
        return np.eye(8)[state[0]].reshape(8, 1, 1)


def drawn_as(**changes):
    class Changed(Raid):
        def picture(self, state):
            return replace(super().picture(state), **changes)

    return zk.game(Changed())


def test_a_picture_comes_back_as_it_was_drawn():
    picture = zk.game(Raid(raiders=3)).start().play("2", "d1", "6").picture
    assert picture.grid == "hexagons"
    assert len(picture.absent) == 12
    assert picture.dice == [6]
    assert picture.reserves == [zk.Reserve(1, 2)]
    assert {zk.Piece((3, 3), 2, "king"), zk.Piece((4, 3), 2, "G"), zk.Piece((3, 0), 1)} < set(picture.pieces)
    assert ((4, 3), (6, 3)) in [(target.source, target.at) for target in picture.targets]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"pieces": [zk.Piece((3, 3), 1, "dragon")]}, "'dragon' cannot be drawn"),
        ({"pieces": [zk.Piece((7, 3), 1)]}, "from 0 to 6, but is 7"),
        ({"pieces": [zk.Piece((3, 3), 3)]}, "from 1 to 2, but is 3"),
        ({"pieces": [zk.Piece((0, 0), 1)]}, "absent cell"),
        ({"grid": "triangles"}, "hexagons"),
    ],
)
def test_what_cannot_be_drawn_is_an_error(changes, message):
    with pytest.raises(ValueError, match=message):
        drawn_as(**changes).check()


def test_a_number_that_is_no_side_is_not_drawn_as_a_stone():
    class Kinds(Nim):
        def pieces(self, state):
            return [[3]]

    with pytest.raises(ValueError, match="cannot be drawn"):
        zk.game(Kinds()).check()


def test_balance_tells_variants_apart_and_keeps_its_networks(tmp_path):
    won, lost = zk.balance([Nim(stones=4), Nim(stones=6)], run=tmp_path, **QUICK)
    assert [won["game"], lost["game"]] == ["py-nim:stones=4", "py-nim:stones=6"]
    assert won["shares_low"][0] > 0.8 > 0.2 > lost["shares_high"][0]
    assert won["openings"][0]["moves"] == ["0"]
    assert "py-nim:stones=6" in Path(won["report"]).read_text(encoding="utf-8")
    assert zk.balance(Nim(stones=6), run=tmp_path, **QUICK)[0]["shares"] == lost["shares"]


def test_runs_of_one_class_keep_their_own_rules(tmp_path):
    options = {"games": 4, "device": "cpu", "quiet": True, "set": {"evaluation.every_share": 1}}
    runs = [zk.train(Nim(stones), run=tmp_path / str(stones), **options) for stones in [1, 4]]
    lines = zk.balance(runs, run=tmp_path / "report", games=8, sims=16, device="cpu", quiet=True)
    assert [(line["game"], line["length"] > 1) for line in lines] == [("py-nim:stones=1", False), ("py-nim", True)]
    with pytest.raises(ValueError, match="the rules have changed"):
        zk.balance(tmp_path / "4", game=Nim(stones=1), run=tmp_path / "report", quiet=True)


def test_a_study_varies_a_games_options(tmp_path):
    study = tmp_path / "study.toml"
    study.write_text('games = 4\nseeds = 2\nfinal_games = 4\n[vary]\ngame = ["py-nim:stones=4", "py-nim:stones=5"]')
    variants = zk.ablate(study, tmp_path / "study", game=Nim(), device="cpu", quiet=True)
    assert len(variants) == 2
    assert sum("stones=5" in path.read_text() for path in (tmp_path / "study").rglob("config.toml")) == 2


def test_openspiels_moves_have_their_names_and_their_numbers():
    start = zk.game(zk.openspiel("breakthrough(rows=6,columns=6)")).start()
    assert "a5a4" in start.legal
    theirs = pyspiel.load_game("breakthrough(rows=6,columns=6)").new_initial_state()
    number = theirs.legal_actions()[0]
    assert start.play(number).moves == [theirs.action_to_string(number)]


def test_dots_and_boxes_gives_its_edges_boxes_and_owners():
    state = zk.game("dots:rows=1,cols=2").start().play("0", "2", "3", "5")
    assert state.boxes == [[0, 2, 3, 5], [1, 3, 4, 6]]
    assert state.edges == [True, False, True, True, False, True, False]
    assert state.owners == [2, None]
