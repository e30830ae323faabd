//! The engine's side.

use crate::host::Instant;
use std::str::FromStr;
use std::time::Duration;

use super::board::{Board, final_score};
use super::byo_yomi::ByoYomi;
use super::{RESIGN, colour, dialect, go};
use crate::formats::clock::Clock;
use crate::formats::{EnginePlayer, Link, SWAP_PIECES};
use crate::game::{GtpDialect, Point, Position, Rules, Side};
use crate::games::{PASS, SWAP};
use crate::search::{Limits, SearchResult, Watcher};
use crate::{Error, Result, referee};

/// The main time is shared out among at least this many moves.
const LEAST_MOVES_TO_GO: usize = 15;

pub(super) type Handler = fn(&mut Engine<'_, '_>, &[&str]) -> Result<String>;

const COMMANDS: [(&str, Handler); 17] = [
    ("protocol_version", |_, _| Ok("2".to_owned())),
    ("name", |_, _| Ok("zerokiln".to_owned())),
    ("version", |_, _| Ok(env!("CARGO_PKG_VERSION").to_owned())),
    ("known_command", |engine, words| Ok(engine.handler(words.first().unwrap_or(&"")).is_some().to_string())),
    ("list_commands", |engine, _| Ok(engine.commands().map(|(name, _)| name).collect::<Vec<_>>().join("\n"))),
    ("quit", |_, _| Ok(String::new())),
    ("boardsize", |engine, words| engine.resize(words).map(nothing)),
    ("clear_board", |engine, _| engine.resize(&[&engine.board.size().to_string()]).map(nothing)),
    ("komi", |engine, words| engine.board.change_go(|game| game.with_komi(argument(words, 0)?)).map(nothing)),
    ("play", |engine, words| engine.play(words).map(nothing)),
    ("genmove", |engine, words| engine.generate_move(side(words)?, Manner::USUAL).map(|(name, _)| name)),
    ("reg_genmove", |engine, words| engine.choose(side(words)?, Manner::USUAL).map(|(name, _)| name)),
    ("undo", |engine, _| engine.board.undo().map(nothing)),
    ("showboard", |engine, _| Ok(diagram(&engine.board.position))),
    ("final_score", |engine, _| final_score(&engine.settled()).ok_or_else(|| Error::input("cannot score"))),
    ("time_settings", |engine, words| engine.set_time(words).map(nothing)),
    ("time_left", |engine, words| engine.set_time_left(words).map(nothing)),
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
    let mut engine = Engine::new(rules, player, link);
    while let Some(line) = link.next() {
        engine.line = line.split('#').next().unwrap_or_default().to_owned();
        let line = engine.line.to_ascii_lowercase();
        let words: Vec<_> = line.split_whitespace().collect();
        let (id, command, arguments) = match &words[..] {
            [id, command, arguments @ ..] if id.parse::<u64>().is_ok() => (*id, *command, arguments),
            [command, arguments @ ..] => ("", *command, arguments),
            [] => continue,
        };
        let handler = engine.handler(command).ok_or_else(|| Error::input("unknown command"));
        engine.unanswered = Some(id.to_owned());
        match handler.and_then(|handler| handler(&mut engine, arguments)) {
            // A response that has begun can no longer fail.
            answer if engine.unanswered.is_none() => link.say(&answer.unwrap_or_default())?,
            Ok(answer) => link.say(&format!("={id} {answer}\n"))?,
            Err(error) => link.say(&format!("?{id} {error}\n"))?,
        }
        if command == "quit" {
            break;
        }
    }
    Ok(())
}

/// How a move is to be chosen.
#[derive(Clone, Copy)]
pub(super) struct Manner<'a> {
    /// Whether dead stones must be captured before a pass, whatever the rules.
    pub plays_out: bool,
    pub watcher: Option<&'a dyn Watcher>,
}

impl Manner<'_> {
    pub const USUAL: Self = Self { plays_out: false, watcher: None };
}

pub(super) struct Engine<'a, 'b> {
    pub player: &'a mut dyn EnginePlayer,
    pub link: &'a Link<'b>,
    pub board: Board,
    /// The present command as it was written.
    pub line: String,
    /// Its id, until its response has begun.
    unanswered: Option<String>,
    /// The time with which each side begins a game.
    settings: Option<ByoYomi>,
    times: [Option<ByoYomi>; 2],
    /// Whether the game's first move is the engine's own. If it is then asked for the second too, its opponent has taken
    /// over the first: HexGui exchanges the colours without telling.
    has_opened: bool,
}

impl<'a, 'b> Engine<'a, 'b> {
    fn new(rules: &Rules, player: &'a mut dyn EnginePlayer, link: &'a Link<'b>) -> Self {
        Self {
            player,
            link,
            board: Board::new(rules),
            line: String::new(),
            unanswered: None,
            settings: None,
            times: [None; 2],
            has_opened: false,
        }
    }

    /// Says that the command succeeds, before the lines of its response are known. The handler then returns the last ones.
    pub fn begin_response(&mut self) -> Result<()> {
        self.link.say(&format!("={}", self.unanswered.take().unwrap_or_default()))
    }

    /// The position with its dead stones marked.
    pub fn settled(&self) -> Position {
        referee::with_dead_stones(&self.board.position)
    }

    fn commands(&self) -> impl Iterator<Item = (&'static str, Handler)> + use<> {
        let own: &'static [_] = match dialect(&self.board.rules()) {
            GtpDialect::Plain => &[],
            GtpDialect::Go => &go::COMMANDS,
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
        board.and_then(|board| self.begin_game(board).ok()).ok_or_else(|| Error::input("unacceptable size"))
    }

    pub fn begin_game(&mut self, board: Board) -> Result<()> {
        self.player.prepare(&board.rules())?;
        self.board = board;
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

    /// Makes a move, and returns its name with the search behind it.
    pub fn generate_move(&mut self, side: Side, manner: Manner<'_>) -> Result<(String, Option<SearchResult>)> {
        let began = Instant::now();
        let (name, result) = self.choose(side, manner)?;
        let opens = self.board.is_empty();
        self.play(&[colour(side), &name])?;
        self.has_opened |= opens;
        self.times[side.index()].iter_mut().for_each(|time| time.spend(began.elapsed()));
        Ok((name, result))
    }

    fn choose(&mut self, side: Side, manner: Manner<'_>) -> Result<(String, Option<SearchResult>)> {
        let position = self.board.with_mover(side)?;
        let position = manner.plays_out.then(|| position.played_out()).flatten().unwrap_or(position);
        let rules = position.rules();
        if position.turn().mover().is_none() {
            return Ok((if dialect(&rules) == GtpDialect::Hex { RESIGN } else { PASS }.to_owned(), None));
        }
        let empty_cells = rules.shape().cells().saturating_sub(position.picture().pieces.len());
        let moves_to_go = (empty_cells / 2).max(LEAST_MOVES_TO_GO) as u32;
        let clock = self.times[side.index()].map_or(Clock::UNLIMITED, |time| time.clock(moves_to_go));
        let limits = Limits { watcher: manner.watcher, ..clock.allowance().limits(Instant::now()) };

        self.player.prepare(&rules)?;
        let result = self.player.choose(&position, limits)?;
        let may_swap = !self.board.has_swapped_sides() && !self.has_opened;
        let is_allowed = |action| may_swap || position.action_name(action) != SWAP;
        let result = result.among(&position.legal_actions(), is_allowed);
        let name = match position.action_name(result.action) {
            _ if result.resigns && !manner.plays_out => RESIGN.to_owned(),
            name if name == SWAP && dialect(&rules) == GtpDialect::Hex => SWAP_PIECES.to_owned(),
            name => name,
        };
        Ok((name, Some(result)))
    }

    fn set_time(&mut self, words: &[&str]) -> Result<()> {
        self.set_clocks(ByoYomi::new(seconds(words, 0)?, seconds(words, 1)?, argument(words, 2)?));
        Ok(())
    }

    pub fn set_clocks(&mut self, settings: Option<ByoYomi>) {
        self.settings = settings;
        self.times = [settings; 2];
    }

    /// HexGui leaves out the stones.
    fn set_time_left(&mut self, words: &[&str]) -> Result<()> {
        let stones = if words.len() > 2 { argument(words, 2)? } else { 0 };
        self.times[side(words)?.index()] = Some(ByoYomi::reported(self.settings, seconds(words, 1)?, stones));
        Ok(())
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

pub(super) fn argument<T: FromStr>(words: &[&str], place: usize) -> Result<T> {
    words.get(place).and_then(|word| word.parse().ok()).ok_or_else(syntax_error)
}

/// More than a year is as good as a year.
pub(super) fn seconds(words: &[&str], place: usize) -> Result<Duration> {
    Duration::try_from_secs_f64(argument::<f64>(words, place)?.clamp(0.0, 3e7)).map_err(|_| syntax_error())
}

pub(super) fn side(words: &[&str]) -> Result<Side> {
    match words.first() {
        Some(&("b" | "black")) => Ok(Side::First),
        Some(&("w" | "white")) => Ok(Side::Second),
        _ => Err(syntax_error()),
    }
}

pub(super) fn nothing((): ()) -> String {
    String::new()
}

pub(super) fn syntax_error() -> Error {
    Error::input("syntax error")
}
