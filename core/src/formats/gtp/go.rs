//! The commands that only an engine for Go answers: those of the specification, of KGS, and of boards such as Sabaki.

use std::path::Path;

use super::analysis::{self, Dialect};
use super::board::{Board, final_score};
use super::byo_yomi::ByoYomi;
use super::colour;
use super::engine::{Engine, Handler, Manner, argument, nothing, seconds, side, syntax_error};
use crate::formats::first_word;
use crate::formats::record::{Given, Reader};
use crate::game::Point;
use crate::games::{GoRules, handicap, registry};
use crate::{Error, Result};

pub const COMMANDS: [(&str, Handler); 15] = [
    ("fixed_handicap", |engine, words| {
        engine.place_handicap(handicap::fixed(engine.board.size(), argument(words, 0)?))
    }),
    ("place_free_handicap", |engine, words| engine.place_free_handicap(argument(words, 0)?)),
    ("set_free_handicap", |engine, words| engine.set_free_handicap(words).map(nothing)),
    ("final_status_list", |engine, words| engine.stones_of_status(&argument::<String>(words, 0)?)),
    ("loadsgf", |engine, _| engine.load_sgf()),
    ("kgs-rules", |engine, words| engine.set_rules(&argument::<String>(words, 0)?).map(nothing)),
    ("kgs-time_settings", |engine, words| engine.set_kgs_time(words).map(nothing)),
    ("kgs-genmove_cleanup", |engine, words| engine.clean_up(words)),
    ("kgs-game_over", |_, _| Ok(String::new())),
    ("kgs-chat", |engine, _| Ok(format!("My count is {}.", final_score(&engine.settled()).unwrap_or_default()))),
    ("kata-set-rules", |engine, words| engine.set_rules(&argument::<String>(words, 0)?).map(nothing)),
    ("kata-analyze", |engine, words| analysis::analyze(engine, words, Dialect::Kata)),
    ("kata-genmove_analyze", |engine, words| analysis::generate_move(engine, words, Dialect::Kata)),
    ("lz-analyze", |engine, words| analysis::analyze(engine, words, Dialect::LeelaZero)),
    ("lz-genmove_analyze", |engine, words| analysis::generate_move(engine, words, Dialect::LeelaZero)),
];

impl Engine<'_, '_> {
    /// `None` stands for a number of stones that has no places.
    fn place_handicap(&mut self, points: Option<Vec<Point>>) -> Result<String> {
        self.check_is_empty()?;
        self.set_handicap(&points.ok_or_else(|| Error::input("invalid number of stones"))?)?;
        let picture = self.board.position.picture();
        Ok(picture.pieces.iter().map(|piece| picture.label(piece.at)).collect::<Vec<_>>().join(" "))
    }

    fn place_free_handicap(&mut self, stones: usize) -> Result<String> {
        let size = self.board.size();
        self.place_handicap((2..=handicap::most(size)).contains(&stones).then(|| handicap::free(size, stones)))
    }

    fn set_free_handicap(&mut self, words: &[&str]) -> Result<()> {
        self.check_is_empty()?;
        let picture = self.board.position.picture();
        let points = words.iter().map(|word| picture.labelled(word)).collect::<Result<Vec<_>>>();
        let points = points.ok().filter(|points| points.len() >= 2);
        points.and_then(|points| self.set_handicap(&points).ok()).ok_or_else(|| Error::input("bad vertex list"))
    }

    fn set_handicap(&mut self, points: &[Point]) -> Result<()> {
        let mut board = Board::new(&self.board.rules());
        board.change_go(|game| game.with_free_handicap(points))?;
        self.board = board;
        Ok(())
    }

    fn check_is_empty(&self) -> Result<()> {
        if self.board.is_empty() { Ok(()) } else { Err(Error::input("board not empty")) }
    }

    /// Stones in seki count as alive.
    fn stones_of_status(&self, status: &str) -> Result<String> {
        let wants_dead = match status {
            "alive" => false,
            "dead" => true,
            "seki" => return Ok(String::new()),
            _ => return Err(syntax_error()),
        };
        let position = self.settled();
        let dead = position.count().unwrap_or_default().dead;
        let picture = position.picture();
        let wanted = picture.pieces.iter().filter(|piece| dead.contains(&piece.at) == wants_dead);
        Ok(wanted.map(|piece| picture.label(piece.at).to_uppercase()).collect::<Vec<_>>().join("\n"))
    }

    /// Sets up the position before the move of a number, or after the last, and names the side to move.
    fn load_sgf(&mut self) -> Result<String> {
        let (first, rest) = first_word(self.line.trim());
        let arguments = if first.parse::<u64>().is_ok() { first_word(rest).1 } else { rest };
        let numbered =
            arguments.rsplit_once(char::is_whitespace).and_then(|(path, last)| Some((path, last.parse().ok()?)));
        let (path, number) = numbered.unwrap_or((arguments, usize::MAX));

        let registry = registry();
        let rules = self.board.rules();
        let given = Given { most_moves: Some(number.saturating_sub(1)), ..Given::of_game(Some(&rules)) };
        let read = || {
            let mut reader = Reader::open(Path::new(path.trim()), &registry, given)?;
            let record = reader.next().ok_or_else(|| Error::input("it holds no game"))???;
            if record.rules.family() != rules.family() {
                return Err(Error::input("it holds no game of Go"));
            }
            Board::of_record(&record)
        };
        // Standard input has the commands.
        let board = if ["", "-"].contains(&path.trim()) { Err(syntax_error()) } else { read() };
        let loaded = board.and_then(|board| self.begin_game(board));
        loaded.map_err(|error| Error::input(format!("cannot load file: {}", error.to_string().replace('\n', " "))))?;
        Ok(colour(self.board.next_side()).to_owned())
    }

    /// Rules with other names are played as the nearest ones.
    fn set_rules(&mut self, name: &str) -> Result<()> {
        let rules = match name.replace('_', "-").as_str() {
            "japanese" | "korean" => GoRules::Japanese,
            "chinese" | "chinese-kgs" | "chinese-ogs" | "aga" | "bga" | "new-zealand" => GoRules::Chinese,
            "tromp-taylor" => GoRules::TrompTaylor,
            "area" => GoRules::Area,
            _ => return Err(Error::input("unknown rules")),
        };
        self.board.change_go(|game| Ok(game.with_rules(rules)))
    }

    fn set_kgs_time(&mut self, words: &[&str]) -> Result<()> {
        self.set_clocks(match words.first() {
            Some(&"none") => None,
            Some(&"absolute") => ByoYomi::new(seconds(words, 1)?, Default::default(), 0),
            Some(&"byoyomi") => ByoYomi::japanese(seconds(words, 1)?, seconds(words, 2)?),
            Some(&"canadian") => ByoYomi::new(seconds(words, 1)?, seconds(words, 2)?, argument(words, 3)?),
            _ => return Err(syntax_error()),
        });
        Ok(())
    }

    /// A move after the players have disagreed about dead stones, which must now be captured.
    fn clean_up(&mut self, words: &[&str]) -> Result<String> {
        self.generate_move(side(words)?, Manner { plays_out: true, ..Manner::USUAL }).map(|(name, _)| name)
    }
}
