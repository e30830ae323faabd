#!/usr/bin/env python3
"""Counts finished games of Go, and prints how often the winner is the one that their files name.

    scripts/go_counting.py ~/games --peer "gnugo --mode gtp"

It takes each SGF file below the folders whose game ends in two passes and whose `RE` has a margin. zerokiln gets the
file without its marks of territory. A peer is given it by `loadsgf` and asked for its `final_score`, with the option
`--chinese-rules` or `--japanese-rules`.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

MARGIN = re.compile(r"([BW])\+ ?(\d+(?:\.\d+)?)")
TERRITORY = re.compile(r"(?<![A-Z])T[BW](\s*\[[a-z:]*\])+")


@dataclass
class Game:
    path: Path
    size: int
    is_japanese: bool
    # Black's lead in points, by the file and by zerokiln.
    lead: float
    counted: float


def lead_in(text: str) -> float | None:
    """Black's lead in a result such as `W+3.5`."""
    found = MARGIN.search(text)
    return float(found[2]) * (1 if found[1] == "B" else -1) if found else None


def finished_games(program: str, folders: list[Path]) -> list[Game]:
    """Games with the same moves count once."""
    games: dict[str, Game] = {}
    for path in sorted(path for folder in folders for path in folder.rglob("*.sgf")):
        text = path.read_text(encoding="latin1")
        stated = re.search(r"\bRE\[([^\]]*)\]", text)
        lead = lead_in(stated[1]) if stated else None
        if not lead:
            continue
        command = [program, "show", "-", "--json"]
        shown = subprocess.run(command, input=TERRITORY.sub("", text), capture_output=True, text=True, check=False)
        record = json.loads(shown.stdout.splitlines()[0]) if shown.stdout else {}
        size = re.match(r"go:size=(\d+)", record.get("game", ""))
        if size and "count" in record:
            game = Game(path, int(size[1]), "japanese" in record["game"], lead, record["count"]["lead"])
            games.setdefault(" ".join(record["moves"]), game)
    return list(games.values())


def counted_lead(command: list[str], game: Game) -> float:
    """A draw, and an engine that fails, give 0."""
    script = f"loadsgf {game.path}\nfinal_score\nquit\n"
    answers = subprocess.run(command, input=script, capture_output=True, text=True, check=False).stdout
    return lead_in(answers) or 0.0


def agreement(games: list[Game], leads: dict[Path, float]) -> list[str]:
    """The shares of the games with the right winner, and with a margin that is right within a point."""
    winners = sum(leads[game.path] * game.lead > 0 for game in games)
    margins = sum(abs(leads[game.path] - game.lead) <= 1 for game in games)
    return [f"{count / len(games):.1%}" for count in (winners, margins)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--program", default="zerokiln", help="the program to run (zerokiln)")
    parser.add_argument("--peer", type=shlex.split, help="another engine's command")
    options = parser.parse_args()

    games = finished_games(options.program, options.folders)
    if not games:
        sys.exit("error: these folders hold no finished game of Go with a margin")
    engines = {"zerokiln": {game.path: game.counted for game in games}}
    if options.peer:
        rules = ["--chinese-rules", "--japanese-rules"]
        engines["Peer"] = {game.path: counted_lead([*options.peer, rules[game.is_japanese]], game) for game in games}
    for game in games:
        if engines["zerokiln"][game.path] * game.lead <= 0:
            leads = ", ".join(f"{name} {leads[game.path]:+}" for name, leads in engines.items())
            print(f"{game.path}: the file {game.lead:+}, {leads}", file=sys.stderr)

    by_size = defaultdict(list)
    for game in sorted(games, key=lambda game: game.size):
        by_size[f"{game.size}×{game.size}"].append(game)
    headings = ["Board", "Games", *(f"{name}: {what}" for name in engines for what in ["winner", "margin"])]
    print(f"| {' | '.join(headings)} |\n{'| --- ' * len(headings)}|")
    for name, own in [*by_size.items(), ("All", games)]:
        shares = [share for leads in engines.values() for share in agreement(own, leads)]
        print(f"| {name} | {len(own)} | {' | '.join(shares)} |")


if __name__ == "__main__":
    main()
