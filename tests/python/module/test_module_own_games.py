"""Games that are written in Python, and OpenSpiel's."""

import random
import traceback

import numpy as np
import pyspiel
import pytest

import zerokiln as zk
from zerokiln._openspiel import adapter

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
OPTIONS = {"device": "cpu", "quiet": True, "set": {"evaluation.every_share": 1}}


class TicTacToe(zk.Game):
    """It has the name of a built-in game, as users' games will."""

    plays = 0

    def start(self):
        return (0,) * 9

    def turn(self, state):
        return 1 if state.count(0) % 2 else 2

    def result(self, state):
        for a, b, c in LINES:
            if state[a] == state[b] == state[c] != 0:
                return ["first", "second"][state[a] - 1]
        return None if 0 in state else "draw"

    def legal(self, state):
        return [cell for cell in range(9) if not state[cell]]

    def play(self, state, action):
        self.plays += 1
        return (*state[:action], self.turn(state), *state[action + 1 :])

    def encode(self, state):
        board = np.reshape(state, (3, 3))
        return [board == self.turn(state), board == 3 - self.turn(state), np.ones((3, 3))]

    def symmetries(self, planes, policy):
        return zk.square_symmetries(planes, policy)


class Nim(zk.Game):
    """Take one to three of eleven stones; the last one wins. No action belongs to a cell."""

    name = "nim:stones=11"
    action_planes = 0
    extra_actions = 3

    def start(self):
        return 11, 1

    def turn(self, state):
        return state[1]

    def result(self, state):
        return None if state[0] else ["second", "first"][state[1] - 1]

    def legal(self, state):
        return range(min(3, state[0]))

    def play(self, state, action):
        return state[0] - action - 1, 3 - state[1]

    def encode(self, state):
        return np.eye(12)[state[0]].reshape(12, 1, 1)


def test_a_game_in_python_is_learned_rated_and_played(tmp_path):
    game = TicTacToe()
    zk.game(game).check()
    run = zk.train(game, tmp_path, games=400, **OPTIONS)
    assert run.metrics[-1]["win_rate"] > run.metrics[0]["win_rate"] + 0.1
    assert any(line.get("rating_matches") for line in run.metrics)
    assert zk.arena(zk.Bot(f"{run}:sims=200", game=game), "random", games=20, opening_moves=0).losses == 0
    assert zk.dataset(run).positions == run.metrics[-1]["positions"]
    assert zk.benchmark(run, device="cpu")["game"] == "py-tictactoe"
    with pytest.raises(ValueError, match="pass it as `game`"):
        zk.Run(tmp_path)


def test_a_game_without_a_board_is_learned_too(tmp_path):
    run = zk.train(Nim(), tmp_path, games=3000, **OPTIONS)
    assert zk.Bot(run, sims=0).analyze().move == "2"
    other = Nim()
    other.name = "nim:stones=12"
    with pytest.raises(ValueError, match="the game that was given is py-nim:stones=12"):
        zk.Run(tmp_path, other)


def test_a_games_settings_reach_its_runs_and_give_way_to_the_users(tmp_path):
    game = TicTacToe()
    game.settings = {"selfplay.opening_moves": 3, "selfplay": {"empty_share": 0.5}}
    run = zk.train(game, tmp_path, games=2, set={"selfplay.empty_share": 0.25}, device="cpu", quiet=True)
    assert (run.config["selfplay"]["opening_moves"], run.config["selfplay"]["empty_share"]) == (3, 0.25)

    game = TicTacToe()
    game.settings = {"selfplay.opening_mooves": 3}
    with pytest.raises(ValueError, match="opening_mooves"):
        zk.train(game, tmp_path / "other", games=2, quiet=True)


def test_a_simulation_costs_one_move():
    game = TicTacToe()
    bot = zk.Bot(lambda planes: (np.zeros((len(planes), 9)), np.zeros((len(planes), 3))), game, sims=500)
    game.plays = 0
    analysis = bot.analyze()
    naming_the_lines = len(analysis.line) + sum(len(candidate.line) for candidate in analysis.candidates)
    assert 400 < game.plays - naming_the_lines <= 500


def test_an_exception_ends_a_run_with_its_traceback_and_the_run_continues(tmp_path):
    class Fragile(TicTacToe):
        limit = 5000

        def play(self, state, action):
            if self.plays > self.limit:
                raise KeyError("worn out")
            return super().play(state, action)

    game = Fragile()
    with pytest.raises(KeyError, match="worn out") as caught:
        zk.train(game, tmp_path, games=200, **OPTIONS)
    assert traceback.extract_tb(caught.tb)[-1].name == "play"
    game.limit = float("inf")
    assert zk.train(game, tmp_path, games=200, **OPTIONS).metrics[-1]["games"] == 200


def play_in_place(self, state, action):
    state[action] = 1
    return state


@pytest.mark.parametrize(
    ("methods", "words"),
    [
        ({"turn": lambda self, state: 0}, "`turn` must return a player from 1 to 2"),
        ({"result": lambda self, state: 1}, "`result` must return"),
        ({"legal": lambda self, state: [9]}, "make 9 actions"),
        ({"legal": lambda self, state: np.equal(state, 0)}, "numbers of the legal actions"),
        ({"legal": lambda self, state: []}, "no action"),
        ({"encode": lambda self, state: state}, "plane, y, x"),
        ({"action_name": lambda self, state, action: "same"}, "reads back"),
        ({"symmetries": lambda self, planes, policy: [(planes[..., ::-1], policy)]}, "symmetric moves"),
        ({"start": lambda self: [0] * 9, "play": play_in_place}, "new state"),
        ({"name": "two words"}, "a game's name"),
    ],
)
def test_a_wrong_game_is_told_what_is_wrong(methods, words):
    if "legal" in methods:
        methods = methods | {"play": lambda self, state, action: state}
    with pytest.raises(ValueError, match=words):
        zk.game(type("Wrong", (TicTacToe,), methods)()).check()


# Stored models rely on these numbers.
@pytest.mark.parametrize(
    ("name", "shape", "first_actions"),
    [
        ("breakthrough(rows=6,columns=6)", (11, 6, 6), [78, 150, 7]),
        ("nim(is_misere=False,pile_sizes=2;3)", (31, 1, 1), [0, 1, 2]),
        ("oware", (33, 1, 1), [0, 1, 2]),
        ("chess", (45, 8, 8), [89, 90, 652]),
        ("y(board_size=5)", (11, 5, 5), [0, 1, 2]),
    ],
)
def test_openspiels_games_are_played_by_its_rules(name, shape, first_actions):
    game = zk.openspiel(name)
    assert (game.shape, game.start().legal_actions[:3]) == (shape, first_actions)
    generator = random.Random(1)
    ours, theirs = zk.game(game.name).start(), pyspiel.load_game(name).new_initial_state()
    first = theirs.current_player()
    while ours.result is None:
        assert list(map(ours.play, ours.legal)) == list(map(ours.play, theirs.legal_actions()))
        assert (ours.turn == 1) == (theirs.current_player() == first)
        action = generator.choice(theirs.legal_actions())
        ours, theirs = ours.play(action), theirs.child(action)
    assert ours.result == ["draw", "first", "second"][int(np.sign(theirs.returns()[first]))]


@pytest.mark.parametrize("name", ["y(board_size=5)", "mnk(m=5,n=5,k=4)"], ids=["relative", "fixed"])
def test_the_first_planes_of_openspiel_are_the_movers_whatever_its_observations_colours(name):
    state = zk.openspiel(name).start().play(0, 1, 2)
    own, other, playable = (np.flatnonzero(plane).tolist() for plane in state.planes[:3])
    assert (own, other, playable) == ([1], [0, 2], state.legal_actions)


def test_a_run_of_openspiel_needs_no_game_to_be_read(tmp_path):
    zk.train(zk.openspiel("mnk(m=4,n=4,k=3)"), tmp_path, games=150, **OPTIONS)
    assert zk.arena(f"{tmp_path}:sims=30", "random", games=20, opening_moves=0).score > 0.8
    (samples,) = zk.dataset(tmp_path, 10**6, shuffle=False)
    (plain,) = zk.dataset(tmp_path, 10**6, shuffle=False, augment=False)
    assert 0.7 < (samples.planes != plain.planes).any((1, 2, 3)).mean() < 0.9


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("stones_and_gems", "probabilities of its chance"),
        ("phantom_ttt", "hidden information"),
        ("oshi_zumo", "do not take turns"),
        ("pig(players=7)", "7 players"),
        ("brakethrough", "has no game"),
        ("breakthrough(sides=3)", "cannot load"),
    ],
)
def test_other_games_of_openspiel_are_refused_with_the_reason(name, words):
    with pytest.raises(ValueError, match=words):
        zk.openspiel(name)


def test_a_run_refuses_a_game_whose_rules_have_changed_and_touches_nothing(tmp_path):
    class Misere(TicTacToe):
        name = TicTacToe().name

        def result(self, state):
            result = super().result(state)
            return {"first": "second", "second": "first"}.get(result, result)

    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    zk.train(TicTacToe(), tmp_path, games=20, **OPTIONS)
    before = files()
    with pytest.raises(ValueError, match="the rules have changed"):
        zk.train(Misere(), tmp_path, games=40, **OPTIONS)
    assert files() == before

    # A run of an earlier release knows its rules only by its games.
    (tmp_path / "starts.jsonl").write_text("{}\n")
    with pytest.raises(ValueError, match="the rules have changed"):
        zk.train(Misere(), tmp_path, games=40, **OPTIONS)
    assert not (tmp_path / "set-aside").exists()


def test_a_fault_late_in_a_game_is_named_and_not_taken_for_divergence(tmp_path):
    class WithNan(TicTacToe):
        def encode(self, state):
            return np.multiply(super().encode(state), np.nan if state.count(0) == 2 else 1)

    class WithDie(TicTacToe):
        def play(self, state, action):
            return super().play(state, random.choice(self.legal(state)) if state.count(0) == 4 else action)

    for game, words in [(WithNan(), "`encode` returned NaN"), (WithDie(), "to roll dice")]:
        with pytest.raises(ValueError, match=words):
            zk.train(game, tmp_path, games=50, **OPTIONS)


def test_openspiels_hex_has_only_the_half_turn_on_a_large_board():
    assert len(adapter("hex(board_size=13)").symmetries) == 1
