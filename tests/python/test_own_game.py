"""The example of a user's game, which has only the required methods, learns on its derived defaults."""

import json
import subprocess
from pathlib import Path


def test_the_example_is_short_and_learns(program, tmp_path):
    assert len((Path(__file__).parents[2] / "examples/isola.rs").read_text().splitlines()) < 150

    def isola(*arguments, **options):
        command = [Path(program).parent / "examples/isola", *arguments, "--device", "cpu"]
        return subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True, check=True, **options).stdout

    lines = isola("train", "--games", "800", "--set", "evaluation.every_share=0.5", "--json").splitlines()
    first, last = json.loads(lines[0]), json.loads(lines[-2])
    assert (last["opponent"], list(last["opponents"])) == ("random", ["mcts:rollouts=32", "previous"])
    assert last["win_rate"] > max(0.85, first["win_rate"])
    assert "after 4 moves" in isola("play", "runs/isola:sims=8", input="c5c4\npass\n")
    assert isola("perft", "--depth", "2") == "120\n"
