//! The engine's side, with Gomocup's Swap2 opening and the commands that Yixin's analysis boards add.

use crate::host::Instant;

use super::settings::Settings;
use super::thinking::Thinking;
use super::{coordinates, numbers, point};
use crate::formats::{EnginePlayer, Link, first_word, game_of};
use crate::game::{Action, Piece, Point, Position, Rules, Side};
use crate::games::{Gomoku, GomokuRule};
use crate::random::{self, Purpose, Rng};
use crate::search::{Limits, SearchResult};
use crate::{Error, Result};

/// A list that never ends must not fill the memory.
const LONGEST_LIST: usize = 10_000;

/// The stones with which Swap2 begins, and among how many random choices of them the most level is proposed.
const SWAP2_STONES: usize = 3;
const SWAP2_TRIALS: u32 = 16;

/// Answers a manager until `END` or the end of the input. The `rules` give the row's length, and the rule
/// until the manager names one.
pub fn serve(rules: &Rules, player: &mut dyn EnginePlayer, link: &Link<'_>) -> Result<()> {
    let game = game_of(rules, Gomoku::from_options)?;
    let mut engine = Engine {
        player,
        link,
        row: game.row(),
        settings: Settings::new(game.rule()),
        board: None,
        stones: Vec::new(),
        has_moved: false,
        blocked: Vec::new(),
        shown_moves: 0,
        rng: random::generator(0, Purpose::Match, &[]),
    };
    while let Some(line) = link.next().map(|line| line.to_ascii_uppercase()).filter(|line| line != "END") {
        let (command, argument) = first_word(&line);
        let answer = engine.obey(command, argument).unwrap_or_else(|error| Some(format!("ERROR {error}")));
        answer.map_or(Ok(()), |answer| link.say(&answer))?;
    }
    Ok(())
}

/// The protocol tells the engine's stones from the opponent's, not Black's from White's.
#[derive(Clone, Copy)]
struct Stone {
    at: Point,
    is_own: bool,
}

struct Engine<'a, 'b> {
    player: &'a mut dyn EnginePlayer,
    link: &'a Link<'b>,
    row: usize,
    settings: Settings,
    /// The board's columns and rows.
    board: Option<[usize; 2]>,
    stones: Vec<Stone>,
    /// Whether the last of them is the engine's answer, so that the opponent is to move.
    has_moved: bool,
    /// The points on which the user does not want a move.
    blocked: Vec<Point>,
    /// How many of the best moves each search reports.
    shown_moves: usize,
    rng: Rng,
}

impl Engine<'_, '_> {
    /// The answer, if the command has one.
    fn obey(&mut self, command: &str, argument: &str) -> Result<Option<String>> {
        let answer = match command {
            "ABOUT" => format!(r#"name="zerokiln", version="{}""#, env!("CARGO_PKG_VERSION")),
            "START" | "RECTSTART" => self.start(board(argument)?)?,
            "RESTART" => {
                self.settings.time_left = None;
                self.restart()?
            }
            "BEGIN" => self.answer(self.stones.clone(), self.shown_moves)?,
            "TURN" => {
                let reply = Stone { at: point(argument)?, is_own: false };
                self.answer([&self.stones[..], &[reply]].concat(), self.shown_moves)?
            }
            "TAKEBACK" => self.take_back(point(argument)?)?,
            "BOARD" => self.answer(self.list(stone)?, self.shown_moves)?,
            "SWAP2BOARD" => self.swap2(&self.list(point)?)?,
            "YXNBEST" => self.answer(self.stones_of_mover(), argument.parse().unwrap_or(1))?,
            "YXSHOWFORBID" => self.forbidden_points()?,
            "YXSHOWINFO" => {
                self.shown_moves = 1;
                format!("MESSAGE INFO MAX_THREAD_NUM {}\nMESSAGE INFO MAX_HASH_SIZE 20", rayon::current_num_threads())
            }
            _ => return self.obey_silently(command, argument),
        };
        Ok(Some(answer))
    }

    fn obey_silently(&mut self, command: &str, argument: &str) -> Result<Option<String>> {
        match command {
            "" | "YXSTOP" | "STOP" => {}
            "INFO" => {
                let (key, value) = first_word(argument);
                self.settings.set(key, value);
            }
            "YXBOARD" => {
                let stones = self.list(stone)?;
                self.position(&stones)?;
                self.stones = stones;
                self.has_moved = false;
            }
            // Yixin's board asks about each position, and this engine has no database.
            "YXQUERYDATABASEALL" | "YXQUERYDATABASEALLT" | "YXQUERYDATABASEONE" | "YXQUERYDATABASETEXT" => {
                self.list(|_| Ok(()))?;
            }
            "YXHASHCLEAR" => self.player.forget(),
            "YXBLOCK" => {
                let points = self.list(point)?;
                self.blocked.extend(points);
                self.blocked.truncate(LONGEST_LIST);
            }
            "YXBLOCKUNDO" => {
                let points = self.list(point)?;
                self.blocked.retain(|at| !points.contains(at));
            }
            "YXBLOCKRESET" => self.blocked.clear(),
            _ => return Ok(Some(format!("UNKNOWN {command} is not a command of this engine"))),
        }
        Ok(None)
    }

    /// Reads the lines up to `DONE`, even if one of them is wrong.
    fn list<T>(&self, parse: fn(&str) -> Result<T>) -> Result<Vec<T>> {
        let lines = std::iter::from_fn(|| self.link.next()).take_while(|line| !line.eq_ignore_ascii_case("DONE"));
        let mut items = lines.filter(|line| !line.is_empty()).map(|line| parse(&line));
        let list: Vec<_> = items.by_ref().take(LONGEST_LIST).collect();
        if list.len() == LONGEST_LIST {
            items.for_each(drop);
            return Err(Error::input("there are more stones than any board holds"));
        }
        list.into_iter().collect()
    }

    fn start(&mut self, board: [usize; 2]) -> Result<String> {
        self.rules(board, self.settings.rule.clone().unwrap_or(GomokuRule::Freestyle))?;
        self.board = Some(board);
        self.restart()
    }

    fn restart(&mut self) -> Result<String> {
        self.started()?;
        self.stones.clear();
        self.player.forget();
        Ok("OK".to_owned())
    }

    fn take_back(&mut self, at: Point) -> Result<String> {
        let place = self.stones.iter().position(|stone| stone.at == at);
        self.has_moved = false;
        self.stones.remove(place.ok_or_else(|| Error::input(format!("there is no stone on {}", coordinates(at))))?);
        Ok("OK".to_owned())
    }

    /// Moves among these stones, and reports so many `shown_moves`. If that fails, the board stays as it was.
    fn answer(&mut self, mut stones: Vec<Stone>, shown_moves: usize) -> Result<String> {
        let position = self.position(&stones)?;
        let result = self.think(&position, 1, shown_moves)?;
        let at = point_of(&position, result.action);
        stones.push(Stone { at, is_own: true });
        self.stones = stones;
        self.has_moved = true;
        Ok(coordinates(at))
    }

    /// Proposes an opening, or takes the better side of the one with these `points`.
    fn swap2(&mut self, points: &[Point]) -> Result<String> {
        let as_white = |points: &[Point]| -> Vec<_> {
            points.iter().zip([false, true].into_iter().cycle()).map(|(&at, is_own)| Stone { at, is_own }).collect()
        };
        let as_black = |points: &[Point]| -> Vec<_> {
            as_white(points).into_iter().map(|stone| Stone { is_own: !stone.is_own, ..stone }).collect()
        };
        if points.is_empty() {
            let opening = self.level_opening()?;
            self.stones = as_black(&opening);
            return Ok(opening.into_iter().map(coordinates).collect::<Vec<_>>().join(" "));
        }
        if ![SWAP2_STONES, SWAP2_STONES + 2].contains(&points.len()) {
            return Err(Error::input(format!("SWAP2BOARD takes 0, 3 or 5 stones, not {}", points.len())));
        }
        let position = self.position(&as_white(points))?;
        let result = self.think(&position, 1, self.shown_moves)?;
        if result.value.is_some_and(|value| value < 0.0) {
            self.stones = as_black(points);
            return Ok("SWAP".to_owned());
        }
        let at = point_of(&position, result.action);
        self.stones = as_white(&[points, &[at]].concat());
        Ok(coordinates(at))
    }

    fn level_opening(&mut self) -> Result<Vec<Point>> {
        let rules = self.position(&[])?.rules();
        let mut trials = Vec::new();
        for _ in 0..SWAP2_TRIALS {
            let position = rules.after(&rules.random_opening(SWAP2_STONES, &mut self.rng));
            if position.moves().len() == SWAP2_STONES {
                trials.push((self.think(&position, SWAP2_TRIALS, 0)?.value.unwrap_or(0.0).abs(), position));
            }
        }
        let best = trials.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
        let (_, position) = best.ok_or_else(|| Error::input("this game has no open position after three stones"))?;
        Ok(position.moves().iter().map(|&action| point_of(&position, action)).collect())
    }

    /// Searches for one of so many equal `parts` of a move's time.
    fn think(&mut self, position: &Position, parts: u32, shown_moves: usize) -> Result<SearchResult> {
        position.turn().mover().ok_or_else(|| Error::input("the game is over"))?;
        if let Some(caveat) = self.player.take_caveat() {
            self.link.say(&format!("MESSAGE {caveat}"))?;
        }
        let allowance = self.settings.clock().allowance().divided(parts);
        let thinking = Thinking::new(self.link, position);
        let limits = Limits {
            visits: self.settings.visits,
            bytes: self.settings.tree_bytes(),
            overrides_default: allowance.usual.is_some() || self.settings.visits.is_some(),
            threads: self.settings.threads.as_ref(),
            watcher: Some(&thinking),
            ..allowance.limits(Instant::now())
        };
        let result = self.player.choose(position, limits)?;
        let result =
            result.among(&position.legal_actions(), |action| !self.blocked.contains(&point_of(position, action)));
        thinking.messages(&result, shown_moves).iter().try_for_each(|message| self.link.say(message))?;
        Ok(result)
    }

    fn forbidden_points(&mut self) -> Result<String> {
        let barred = self.position(&self.stones_of_mover())?.picture().barred;
        Ok(format!("FORBID {}.", barred.iter().map(|at| format!("{:02}{:02}", at.x, at.y)).collect::<String>()))
    }

    /// The stones, with those of the side that is to move as the engine's.
    fn stones_of_mover(&self) -> Vec<Stone> {
        self.stones.iter().map(|&stone| Stone { is_own: stone.is_own != self.has_moved, ..stone }).collect()
    }

    /// With the engine to move.
    fn position(&mut self, stones: &[Stone]) -> Result<Position> {
        let rules = self.rules(self.started()?, self.settings.rule.clone()?)?;
        let own = stones.iter().filter(|stone| stone.is_own).count();
        let side = if 2 * own == stones.len() { Side::First } else { Side::Second };
        let pieces: Vec<_> =
            stones.iter().map(|stone| Piece::stone(stone.at, if stone.is_own { side } else { !side })).collect();
        reach(&rules, &pieces, side)
    }

    fn started(&self) -> Result<[usize; 2]> {
        self.board.ok_or_else(|| Error::input("START must come first"))
    }

    fn rules(&mut self, [cols, rows]: [usize; 2], rule: GomokuRule) -> Result<Rules> {
        let rules = Rules::new(Gomoku::oblong(rows, cols, self.row, rule)?);
        self.player.prepare(&rules).map(|()| rules)
    }
}

/// The columns and rows of `15`, `20,15` or `15 15`, which is what Yixin's boards send.
fn board(text: &str) -> Result<[usize; 2]> {
    let sides = text.split([',', ' ']).filter(|side| !side.is_empty()).map(|side| side.parse().ok());
    match sides.collect::<Option<Vec<_>>>().as_deref() {
        Some(&[size]) => Ok([size; 2]),
        Some(&[cols, rows]) => Ok([cols, rows]),
        _ => Err(Error::input(format!("`{text}` is not a board size"))),
    }
}

fn point_of(position: &Position, action: Action) -> Point {
    let width = position.rules().shape().width;
    Point { x: action.index() % width, y: action.index() / width }
}

/// The position with these `pieces`, by playing them if they are in playing order: it then knows its latest moves.
fn reach(rules: &Rules, pieces: &[Piece], mover: Side) -> Result<Position> {
    let set_up = rules.set_up(pieces, mover)?;
    let actions: Vec<_> =
        pieces.iter().map(|piece| Action::new(piece.at.y * rules.shape().width + piece.at.x)).collect();
    Ok(rules.try_after(&actions).filter(|played| played.key() == set_up.key()).unwrap_or(set_up))
}

fn stone(text: &str) -> Result<Stone> {
    match numbers(text) {
        Some([x, y, who @ (1 | 2)]) => Ok(Stone { at: Point { x, y }, is_own: who == 1 }),
        _ => Err(Error::input(format!("`{text}` is not of the form x,y,1 or x,y,2"))),
    }
}
