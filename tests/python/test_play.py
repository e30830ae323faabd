"""A whole game in a pseudo-terminal."""

import os

import pexpect


def test_a_person_who_follows_the_hints_beats_the_easy_bot(program, zerokiln, tmp_path):
    environment = {**os.environ, "TERM": "xterm-256color"}
    environment.pop("NO_COLOR", None)
    arguments = ["play", "--difficulty", "easy", "--device", "cpu"]
    game = pexpect.spawn(program, arguments, cwd=tmp_path, env=environment, encoding="utf-8")

    def say(line):
        game.sendline(line)
        game.expect(r"(Black|Game over)>")
        return game.before

    game.expect("Black>")
    assert "┼" in game.before
    assert "not on the board" in say("z99")
    assert "White played" in say("-1,1")
    assert "already taken" in say("g7")
    assert "after 0 moves" in say("undo")
    while game.match[1] == "Black":
        screen = say(say("hint").split("Hint: ")[1].split()[0])
    assert "has won" in screen and "Saved" in say("save game.jsonl")
    game.sendline("quit")
    game.expect(pexpect.EOF)
    game.close()
    assert (game.exitstatus, zerokiln("show", tmp_path / "game.jsonl")["result"]) == (0, "first")


def test_the_arrow_keys_slide_tiles_and_words_still_work(program, tmp_path):
    (tmp_path / "start.jsonl").write_text('{"game": "2048", "moves": ["2@b2", "2@c2"]}')
    environment = {**os.environ, "TERM": "xterm-256color"}
    arguments = ["play", "--load", "start.jsonl", "--device", "cpu"]
    game = pexpect.spawn(program, arguments, cwd=tmp_path, env=environment, encoding="utf-8")
    game.expect("Player>")
    game.send("\x1b[D")
    game.expect("score.* 4")
    game.expect("Player>")
    game.sendline("quit")
    game.expect(pexpect.EOF)
