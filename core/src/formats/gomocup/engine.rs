//! The engine's side.

use std::io::{BufRead, Write};
use std::time::{Duration, Instant};

use super::{first_word, numbers, point};
use crate::formats::{Brain, allowance, game_of, lines};
use crate::game::{Action, Piece, Point, Position, Rules, Side};
use crate::games::{Gomoku, GomokuRule};
use crate::search::Limits;
use crate::{Error, Result};

/// A move gets at most this part of the time that is left for the game.
const MOVES_TO_GO: u64 = 20;

/// Answers a manager until `END` or the end of the input. The `rules` give the row's length, and the rule
/// until the manager names one.
pub fn serve(rules: &Rules, brain: &mut dyn Brain, input: impl BufRead, mut output: impl Write) -> Result<()> {
    let (_, row, rule) = game_of(rules, Gomoku::from_options)?.options();
    let mut engine = Engine {
        brain,
        row,
        rule: Ok(rule),
        size: None,
        stones: Vec::new(),
        clock: Clock::default(),
        max_memory: None,
    };
    let mut lines = lines(input).map(|line| Ok(line?.to_ascii_uppercase()));
    while let Some(line) = lines.next().transpose().map_err(Error::stream)? {
        let (command, argument) = first_word(&line);
        let answer = match command {
            "" => continue,
            "END" => break,
            "INFO" => {
                engine.learn(first_word(argument));
                continue;
            }
            "ABOUT" => Ok(format!(r#"name="zerokiln", version="{}""#, env!("CARGO_PKG_VERSION"))),
            "START" => engine.start(argument),
            "RECTSTART" => engine.start_rectangle(argument),
            "RESTART" => engine.restart(),
            "BEGIN" => engine.answer(engine.stones.clone()),
            "TURN" => point(argument)
                .and_then(|at| engine.answer([&engine.stones[..], &[Stone { at, is_own: false }]].concat())),
            "TAKEBACK" => point(argument).and_then(|at| engine.take_back(at)),
            "BOARD" => {
                let list = lines.by_ref().take_while(|line| !line.as_ref().is_ok_and(|line| line == "DONE"));
                let mut stones = Ok(Vec::new());
                for line in list.filter(|line| !line.as_ref().is_ok_and(String::is_empty)) {
                    let line = line.map_err(Error::stream)?;
                    stones = stones.and_then(|stones| with_stone(stones, &line));
                }
                stones.and_then(|stones| engine.answer(stones))
            }
            _ => Ok(format!("UNKNOWN {command} is not a command of this engine")),
        };
        let answer = answer.unwrap_or_else(|error| format!("ERROR {error}"));
        writeln!(output, "{answer}").and_then(|()| output.flush()).map_err(Error::stream)?;
    }
    Ok(())
}

/// The protocol tells the engine's stones from the opponent's, not Black's from White's.
#[derive(Clone, Copy)]
struct Stone {
    at: Point,
    is_own: bool,
}

/// The manager's limits, in milliseconds.
#[derive(Default)]
struct Clock {
    /// 0 means as fast as possible.
    turn: Option<u64>,
    /// 0 means unlimited.
    game: Option<u64>,
    left: Option<u64>,
}

impl Clock {
    fn allowance(&self) -> Option<Duration> {
        let share = self.left.or(self.game).filter(|_| self.game != Some(0)).map(|left| left / MOVES_TO_GO);
        let limit = self.turn.into_iter().chain(share).min()?;
        Some(allowance(Duration::from_millis(limit)))
    }
}

struct Engine<'a> {
    brain: &'a mut dyn Brain,
    row: usize,
    /// `INFO` may not be answered, so an impossible rule is kept until the next move is asked for.
    rule: Result<GomokuRule>,
    size: Option<usize>,
    stones: Vec<Stone>,
    clock: Clock,
    max_memory: Option<usize>,
}

impl Engine<'_> {
    fn learn(&mut self, (key, value): (&str, &str)) {
        let milliseconds = value.parse::<i64>().ok().map(|number| number.max(0).unsigned_abs());
        match (key, value) {
            ("TIMEOUT_TURN", _) => self.clock.turn = milliseconds,
            ("TIMEOUT_MATCH", _) => self.clock.game = milliseconds,
            ("TIME_LEFT", _) => self.clock.left = milliseconds,
            ("MAX_MEMORY", _) => self.max_memory = value.parse().ok().filter(|&bytes| bytes > 0),
            ("RULE", "0") => self.rule = Ok(GomokuRule::Freestyle),
            ("RULE", "1") => self.rule = Ok(GomokuRule::Standard),
            ("RULE", "4" | "5") => self.rule = Ok(GomokuRule::Renju),
            ("RULE", _) => self.rule = Err(Error::input(format!("rule {value} is not supported; 0, 1 and 4 are"))),
            _ => {}
        }
    }

    fn start(&mut self, size: &str) -> Result<String> {
        let size = size.parse().map_err(|_| Error::input(format!("`{size}` is not a board size")))?;
        self.rules(size, self.rule.clone().unwrap_or(GomokuRule::Freestyle))?;
        self.size = Some(size);
        self.restart()
    }

    fn start_rectangle(&mut self, sides: &str) -> Result<String> {
        match point(sides)? {
            Point { x, y } if x == y => self.start(&x.to_string()),
            _ => Err(Error::input("the board must be square")),
        }
    }

    fn restart(&mut self) -> Result<String> {
        self.started()?;
        self.stones.clear();
        self.brain.forget();
        self.clock.left = None;
        Ok("OK".to_owned())
    }

    fn take_back(&mut self, at: Point) -> Result<String> {
        let place = self.stones.iter().position(|stone| stone.at == at);
        self.stones.remove(place.ok_or_else(|| Error::input(format!("there is no stone on {},{}", at.x, at.y)))?);
        Ok("OK".to_owned())
    }

    /// Moves among these stones. If that fails, the board stays as it was.
    fn answer(&mut self, mut stones: Vec<Stone>) -> Result<String> {
        let deadline = self.clock.allowance().and_then(|allowance| Instant::now().checked_add(allowance));
        let (size, rule) = (self.started()?, self.rule.clone()?);
        let own = stones.iter().filter(|stone| stone.is_own).count();
        let side = if 2 * own == stones.len() { Side::First } else { Side::Second };
        let pieces: Vec<_> =
            stones.iter().map(|stone| Piece::stone(stone.at, if stone.is_own { side } else { !side })).collect();
        let position = reach(&self.rules(size, rule)?, &pieces, side)?;
        position.turn().mover().ok_or_else(|| Error::input("the game is over"))?;
        let limits = Limits { deadline, bytes: self.max_memory, ..Limits::default() };
        let cell = self.brain.choose(&position, limits)?.action.index();
        let at = Point { x: cell % size, y: cell / size };
        stones.push(Stone { at, is_own: true });
        self.stones = stones;
        Ok(format!("{},{}", at.x, at.y))
    }

    fn started(&self) -> Result<usize> {
        self.size.ok_or_else(|| Error::input("START must come first"))
    }

    fn rules(&mut self, size: usize, rule: GomokuRule) -> Result<Rules> {
        let rules = Rules::new(Gomoku::new(size, self.row, rule)?);
        self.brain.prepare(&rules).map(|()| rules)
    }
}

/// The position with these `pieces`, by playing them if they are in playing order: it then knows its latest moves.
fn reach(rules: &Rules, pieces: &[Piece], mover: Side) -> Result<Position> {
    let set_up = rules.set_up(pieces, mover)?;
    let actions: Vec<_> =
        pieces.iter().map(|piece| Action::new(piece.at.y * rules.shape().width + piece.at.x)).collect();
    Ok(rules.try_after(&actions).filter(|played| played.key() == set_up.key()).unwrap_or(set_up))
}

/// A list that never ends must not fill the memory.
fn with_stone(mut stones: Vec<Stone>, line: &str) -> Result<Vec<Stone>> {
    const MOST: usize = 10_000;
    stones.push(stone(line)?);
    if stones.len() > MOST { Err(Error::input("there are more stones than any board holds")) } else { Ok(stones) }
}

fn stone(text: &str) -> Result<Stone> {
    match numbers(text) {
        Some([x, y, who @ (1 | 2)]) => Ok(Stone { at: Point { x, y }, is_own: who == 1 }),
        _ => Err(Error::input(format!("`{text}` is not of the form x,y,1 or x,y,2"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::SearchResult;

    /// Plays the first empty cell, and keeps the game, the mover and whether it had a deadline.
    #[derive(Default)]
    struct FirstCell(String, Vec<(String, Side, bool)>);

    impl Brain for FirstCell {
        fn prepare(&mut self, rules: &Rules) -> Result<()> {
            self.0 = rules.name();
            Ok(())
        }

        fn forget(&mut self) {}

        fn choose(&mut self, position: &Position, limits: Limits<'_>) -> Result<SearchResult> {
            self.1.push((self.0.clone(), position.turn().mover().unwrap(), limits.deadline.is_some()));
            Ok(SearchResult::of(position.legal_actions()[0]))
        }
    }

    fn talk(script: &str) -> (Vec<String>, Vec<(String, Side, bool)>) {
        let (mut brain, mut output) = (FirstCell::default(), Vec::new());
        serve(
            &crate::games::registry().rules("gomoku").unwrap(),
            &mut brain,
            script.replace(';', "\r\n").as_bytes(),
            &mut output,
        )
        .unwrap();
        let answers = String::from_utf8(output).unwrap();
        (answers.lines().map(|line| first_word(line).0.to_owned()).collect(), brain.1)
    }

    #[test]
    fn a_game_is_played_taken_back_and_restarted() {
        let (answers, _) =
            talk("ABOUT;START 9;BEGIN;;turn 1, 0;TAKEBACK 2,0;TAKEBACK 1,0;TURN 5,5;RESTART;BEGIN;END;BEGIN");
        assert_eq!(answers, [r#"name="zerokiln","#, "OK", "0,0", "2,0", "OK", "OK", "1,0", "OK", "0,0"]);
    }

    #[test]
    fn a_board_in_any_order_gives_the_colour_and_info_may_follow_start() {
        let (answers, seen) = talk("START 20;BOARD;DONE;INFO rule 1;INFO timeout_turn 0;BOARD;1,0,2;0,0,2;7,7,1;DONE");
        assert_eq!(answers, ["OK", "0,0", "2,0"]);
        let standard = "gomoku:size=20,rule=standard".to_owned();
        assert_eq!(seen, [("gomoku:size=20".to_owned(), Side::First, false), (standard, Side::Second, true)]);
    }

    #[test]
    fn a_mistake_is_answered_and_changes_nothing() {
        let mistakes = "START 4;START x;RECTSTART 9,10;TURN 0,0;TURN 9,0;TURN a;TAKEBACK 3,3;BOARD;1,1,3;DONE";
        let (answers, _) =
            talk(&format!("BEGIN;START 9;BEGIN;{mistakes};INFO rule 8;TURN 1,0;INFO rule 0;YXSTOP;TURN 1,0"));
        assert_eq!(answers, [&["ERROR", "OK", "0,0"][..], &["ERROR"; 9], &["UNKNOWN", "2,0"]].concat());
    }

    #[test]
    fn a_game_limit_of_zero_is_no_limit_but_a_turn_limit_of_zero_is() {
        assert_eq!(Clock { turn: None, game: Some(0), left: Some(5) }.allowance(), None);
        assert_eq!(Clock { turn: Some(0), game: Some(0), left: None }.allowance(), Some(Duration::ZERO));
        assert_eq!(
            Clock { turn: Some(5000), game: Some(9000), left: Some(2000) }.allowance(),
            Some(Duration::from_millis(60))
        );
    }
}
