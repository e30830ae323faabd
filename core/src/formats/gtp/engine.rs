//! The engine's side.

use std::str::FromStr;
use std::time::{Duration, Instant};

use super::board::{Board, final_score, fixed_handicap};
use super::byo_yomi::ByoYomi;
use super::{RESIGN, colour, dialect};
use crate::formats::clock::Clock;
use crate::formats::{EnginePlayer, Link, SWAP_PIECES};
use crate::game::{GtpDialect, Piece, Point, Position, Rules, Side};
use crate::games::{Go, PASS, SWAP};
use crate::{Error, Result};

/// The main time is shared out among at least this many moves.
const LEAST_MOVES_TO_GO: usize = 15;

type Handler = fn(&mut Engine<'_>, &[&str]) -> Result<String>;

const COMMANDS: [(&str, Handler); 17] = [
    ("protocol_version", |_, _| Ok("2".to_owned())),
    ("name", |_, _| Ok("zerokiln".to_owned())),
    ("version", |_, _| Ok(env!("CARGO_PKG_VERSION").to_owned())),
    ("known_command", |engine, words| Ok(engine.handler(words.first().unwrap_or(&"")).is_some().to_string())),
    ("list_commands", |engine, _| Ok(engine.commands().map(|(name, _)| name).collect::<Vec<_>>().join("\n"))),
    ("quit", |_, _| Ok(String::new())),
    ("boardsize", |engine, words| engine.resize(words).map(nothing)),
    ("clear_board", |engine, _| engine.resize(&[&engine.board.size().to_string()]).map(nothing)),
    ("komi", |engine, words| engine.board.set_komi(argument(words, 0)?).map(nothing)),
    ("play", |engine, words| engine.play(words).map(nothing)),
    ("genmove", |engine, words| engine.generate_move(side(words)?)),
    ("reg_genmove", |engine, words| engine.choose(side(words)?)),
    ("undo", |engine, _| engine.board.undo().map(nothing)),
    ("showboard", |engine, _| Ok(diagram(&engine.board.position))),
    ("final_score", |engine, _| final_score(&engine.board.position).ok_or_else(|| Error::input("cannot score"))),
    ("time_settings", |engine, words| engine.set_time(words).map(nothing)),
    ("time_left", |engine, words| engine.set_time_left(words).map(nothing)),
];

const GO_COMMANDS: [(&str, Handler); 4] = [
    ("fixed_handicap", |engine, words| engine.place_handicap(argument(words, 0)?)),
    ("place_free_handicap", |engine, words| engine.place_free_handicap(argument(words, 0)?)),
    ("set_free_handicap", |engine, words| engine.set_free_handicap(words).map(nothing)),
    ("final_status_list", |engine, words| engine.stones_of_status(&argument::<String>(words, 0)?)),
];

/// Quarry asks which game an engine plays.
const OTHELLO_COMMANDS: [(&str, Handler); 2] = [
    ("list_games", |_, _| Ok("Othello".to_owned())),
    ("set_game", |_, words| match words {
        ["othello" | "reversi"] => Ok(String::new()),
        _ => Err(Error::input("unsupported game")),
    }),
];

/// HexGui asks for this list whenever it connects.
const HEX_COMMANDS: [(&str, Handler); 1] = [("hexgui-analyze_commands", |_, _| Ok(String::new()))];

/// Answers until `quit` or the end of the input.
pub fn serve(rules: &Rules, player: &mut dyn EnginePlayer, link: &Link<'_>) -> Result<()> {
    let mut engine = Engine { player, board: Board::new(rules), settings: None, times: [None; 2], has_opened: false };
    while let Some(line) = link.next() {
        let line = line.split('#').next().unwrap_or_default().to_ascii_lowercase();
        let words: Vec<_> = line.split_whitespace().collect();
        let (id, command, arguments) = match &words[..] {
            [id, command, arguments @ ..] if id.parse::<u64>().is_ok() => (*id, *command, arguments),
            [command, arguments @ ..] => ("", *command, arguments),
            [] => continue,
        };
        let handler = engine.handler(command).ok_or_else(|| Error::input("unknown command"));
        match handler.and_then(|handler| handler(&mut engine, arguments)) {
            Ok(answer) => link.say(&format!("={id} {answer}\n"))?,
            Err(error) => link.say(&format!("?{id} {error}\n"))?,
        }
        if command == "quit" {
            break;
        }
    }
    Ok(())
}

struct Engine<'a> {
    player: &'a mut dyn EnginePlayer,
    board: Board,
    /// The time with which each side begins a game.
    settings: Option<ByoYomi>,
    times: [Option<ByoYomi>; 2],
    /// Whether the game's first move is the engine's own. If it is then asked for the second too, its opponent has taken
    /// over the first: HexGui exchanges the colours without telling.
    has_opened: bool,
}

impl Engine<'_> {
    fn commands(&self) -> impl Iterator<Item = (&'static str, Handler)> + use<> {
        let own: &'static [_] = match dialect(&self.board.rules()) {
            GtpDialect::Plain => &[],
            GtpDialect::Go => &GO_COMMANDS,
            GtpDialect::Othello => &OTHELLO_COMMANDS,
            GtpDialect::Hex => &HEX_COMMANDS,
        };
        COMMANDS.into_iter().chain(own.iter().copied())
    }

    fn handler(&self, command: &str) -> Option<Handler> {
        self.commands().find(|&(name, _)| name == command).map(|(_, handler)| handler)
    }

    /// Begins a new game. HexGui gives the width and the height.
    fn resize(&mut self, words: &[&str]) -> Result<()> {
        let board = self.board.resized(argument(words, 0)?).ok().filter(|_| words.iter().all(|&word| word == words[0]));
        let board = board.filter(|board| self.player.prepare(&board.rules()).is_ok());
        self.board = board.ok_or_else(|| Error::input("unacceptable size"))?;
        self.player.forget();
        self.times = [self.settings; 2];
        Ok(())
    }

    fn play(&mut self, words: &[&str]) -> Result<()> {
        let side = side(words)?;
        self.has_opened &= !self.board.is_empty();
        match argument::<String>(words, 1)?.as_str() {
            RESIGN => Ok(()),
            name => self.board.play(side, name).map_err(|_| Error::input("illegal move")),
        }
    }

    fn generate_move(&mut self, side: Side) -> Result<String> {
        let began = Instant::now();
        let name = self.choose(side)?;
        let opens = self.board.is_empty();
        self.play(&[colour(side), &name])?;
        self.has_opened |= opens;
        self.times[side.index()].iter_mut().for_each(|time| time.spend(began.elapsed()));
        Ok(name)
    }

    fn choose(&mut self, side: Side) -> Result<String> {
        let position = self.board.with_mover(side)?;
        let rules = position.rules();
        if position.turn().mover().is_none() {
            return Ok(if dialect(&rules) == GtpDialect::Hex { RESIGN } else { PASS }.to_owned());
        }
        let empty_cells = rules.shape().cells().saturating_sub(position.picture().pieces.len());
        let moves_to_go = (empty_cells / 2).max(LEAST_MOVES_TO_GO) as u32;
        let clock = self.times[side.index()].map_or(Clock::UNLIMITED, |time| time.clock(moves_to_go));
        let limits = clock.allowance().limits(Instant::now());

        self.player.prepare(&rules)?;
        let result = self.player.choose(&position, limits)?;
        let may_swap = !self.board.has_swapped_sides() && !self.has_opened;
        let is_allowed = |action| may_swap || position.action_name(action) != SWAP;
        let result = result.among(&position.legal_actions(), is_allowed);
        Ok(match position.action_name(result.action) {
            _ if result.resigns => RESIGN.to_owned(),
            name if name == SWAP && dialect(&rules) == GtpDialect::Hex => SWAP_PIECES.to_owned(),
            name => name,
        })
    }

    fn set_time(&mut self, words: &[&str]) -> Result<()> {
        self.settings = ByoYomi::new(seconds(words, 0)?, seconds(words, 1)?, argument(words, 2)?);
        self.times = [self.settings; 2];
        Ok(())
    }

    /// HexGui leaves out the stones.
    fn set_time_left(&mut self, words: &[&str]) -> Result<()> {
        let stones = if words.len() > 2 { argument(words, 2)? } else { 0 };
        self.times[side(words)?.index()] = Some(ByoYomi::reported(self.settings, seconds(words, 1)?, stones));
        Ok(())
    }

    fn place_handicap(&mut self, stones: usize) -> Result<String> {
        self.check_is_empty()?;
        let points = fixed_handicap(self.board.size(), stones).ok_or_else(invalid_number)?;
        self.board.set_handicap(points)?;
        Ok(self.vertices(" "))
    }

    /// The protocol lets it place fewer stones than are asked for.
    fn place_free_handicap(&mut self, stones: usize) -> Result<String> {
        let size = self.board.size();
        let most = (2..=stones.min(9)).rfind(|&stones| fixed_handicap(size, stones).is_some());
        self.place_handicap(most.filter(|_| stones < size * size).ok_or_else(invalid_number)?)
    }

    fn set_free_handicap(&mut self, words: &[&str]) -> Result<()> {
        self.check_is_empty()?;
        let empty = self.board.rules().start();
        let targets = empty.picture().targets;
        let point = |word: &&str| {
            let action = empty.parse_action(word).ok()?;
            targets.iter().find(|target| target.action == action).map(|target| target.at)
        };
        let points = words.iter().map(point).collect::<Option<Vec<Point>>>().filter(|points| points.len() >= 2);
        points.and_then(|points| self.board.set_handicap(points).ok()).ok_or_else(|| Error::input("bad vertex list"))
    }

    /// Under these rules every stone on the board is alive.
    fn stones_of_status(&self, status: &str) -> Result<String> {
        match status {
            "alive" => Ok(self.vertices("\n")),
            "dead" | "seki" => Ok(String::new()),
            _ => Err(syntax_error()),
        }
    }

    fn check_is_empty(&self) -> Result<()> {
        if self.board.is_empty() { Ok(()) } else { Err(Error::input("board not empty")) }
    }

    /// The vertices of all stones on a board of Go.
    fn vertices(&self, separator: &str) -> String {
        let vertex = |piece: Piece| Go::vertex(piece.at, self.board.size());
        self.board.position.picture().pieces.into_iter().filter_map(vertex).collect::<Vec<_>>().join(separator)
    }
}

fn diagram(position: &Position) -> String {
    let picture = position.picture();
    let mut lines = vec![String::new(), format!("   {}", picture.columns.join(" "))];
    for (y, label) in picture.rows.iter().enumerate() {
        let piece = |x: usize| picture.pieces.iter().find(|piece| piece.at == Point { x, y });
        let cells = (0..picture.columns.len()).map(|x| piece(x).map_or(".", |piece| ["X", "O"][piece.side.index()]));
        let indent = if dialect(&position.rules()) == GtpDialect::Hex { y } else { 0 };
        lines.push(format!("{:indent$}{label:>2} {}", "", cells.collect::<Vec<_>>().join(" ")));
    }
    lines.join("\n")
}

fn argument<T: FromStr>(words: &[&str], place: usize) -> Result<T> {
    words.get(place).and_then(|word| word.parse().ok()).ok_or_else(syntax_error)
}

/// More than a year is as good as a year.
fn seconds(words: &[&str], place: usize) -> Result<Duration> {
    Duration::try_from_secs_f64(argument::<f64>(words, place)?.clamp(0.0, 3e7)).map_err(|_| syntax_error())
}

fn side(words: &[&str]) -> Result<Side> {
    match words.first() {
        Some(&("b" | "black")) => Ok(Side::First),
        Some(&("w" | "white")) => Ok(Side::Second),
        _ => Err(syntax_error()),
    }
}

fn nothing((): ()) -> String {
    String::new()
}

fn syntax_error() -> Error {
    Error::input("syntax error")
}

fn invalid_number() -> Error {
    Error::input("invalid number of stones")
}
