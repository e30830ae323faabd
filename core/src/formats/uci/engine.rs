//! The engine's side. A thread of its own reads the commands, so that `stop` and `isready` are heard during a search.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io::{BufRead, Write};
use std::time::{Duration, Instant};

use crossbeam::channel::{Receiver, TryRecvError};

use crate::formats::{Brain, allowance, lines_in_background};
use crate::game::{Game, Position, Rules, Side, Turn};
use crate::games::Chess;
use crate::search::{Limits, SearchResult, Watcher};
use crate::{Error, Result};

/// Without `movestogo`, the clock is shared out among this many moves.
const MOVES_TO_GO: u64 = 30;

/// A search ends when this many commands are waiting for it.
const MOST_DEFERRED: usize = 256;

/// A value of ½, which is a score of 75%, is reported as about two pawns.
const CENTIPAWNS_PER_LOGIT: f32 = 350.0;

/// Answers until `quit` or the end of the input.
pub fn serve(brain: &mut dyn Brain, input: impl BufRead + Send + 'static, output: impl Write) -> Result<()> {
    let link = Link { input: lines_in_background(input), deferred: RefCell::default(), output: RefCell::new(output) };
    let mut setting = Setting::read("startpos");
    while let Some(line) = link.next() {
        let (command, arguments) = split(&line);
        match command {
            "uci" => link.say(&format!(
                "id name zerokiln {}\nid author the zerokiln authors\nuciok",
                env!("CARGO_PKG_VERSION")
            ))?,
            "isready" => link.say("readyok")?,
            "ucinewgame" => brain.forget(),
            "position" => setting = Setting::read(arguments),
            "go" => {
                let answer = setting.clone().and_then(|setting| setting.go(arguments, brain, &link));
                link.say(&answer.unwrap_or_else(|error| format!("info string error: {error}\nbestmove 0000")))?;
            }
            "quit" => break,
            _ => {}
        }
    }
    Ok(())
}

fn split(line: &str) -> (&str, &str) {
    line.split_once(char::is_whitespace).unwrap_or((line, ""))
}

/// The connection to the manager.
struct Link<W> {
    input: Receiver<String>,
    /// Commands that came during a search and have to wait for its end.
    deferred: RefCell<VecDeque<String>>,
    output: RefCell<W>,
}

impl<W: Write> Link<W> {
    fn next(&self) -> Option<String> {
        self.deferred.borrow_mut().pop_front().or_else(|| self.input.recv().ok())
    }

    fn say(&self, text: &str) -> Result<()> {
        let mut output = self.output.borrow_mut();
        writeln!(output, "{text}").and_then(|()| output.flush()).map_err(Error::stream)
    }
}

/// What `position` has set.
#[derive(Clone)]
struct Setting {
    rules: Rules,
    position: Position,
    /// A legal move, unless it is mate or stalemate.
    any_move: Option<String>,
}

impl Setting {
    /// A manager may play on where a draw could be claimed. The game then begins afresh from there.
    fn read(arguments: &str) -> Result<Self> {
        let (start, moves) = arguments.split_once("moves").unwrap_or((arguments, ""));
        let mut game = match split(start.trim()) {
            ("startpos", _) => Chess::default(),
            ("fen", fen) => Chess::from_fen(fen)?,
            _ => return Err(Error::input("`position` must be followed by `startpos` or `fen`")),
        };
        let (mut state, mut actions, mut moves) = (game.start(), Vec::new(), moves.split_whitespace());
        loop {
            if game.turn(&state) == Turn::Drawn {
                game = state.afresh();
                (state, actions) = (game.start(), Vec::new());
            }
            let Some(text) = moves.next() else { break };
            actions.push(game.parse_action(&state, text)?);
            game.play(&mut state, actions[actions.len() - 1]);
        }
        let rules = Rules::new(game);
        Ok(Self { position: rules.after(&actions), rules, any_move: state.any_move() })
    }

    fn go(&self, arguments: &str, brain: &mut dyn Brain, link: &Link<impl Write>) -> Result<String> {
        let words: Vec<_> = arguments.split_whitespace().collect();
        let number = |key: &str| {
            let value = words.iter().skip_while(|&&word| word != key).nth(1)?;
            value.parse::<i64>().ok().map(|number| number.max(0).unsigned_abs())
        };
        let is_open = words.contains(&"infinite") || words.contains(&"ponder");
        let search = Search {
            link,
            position: &self.position,
            began: Instant::now(),
            is_open: is_open.into(),
            is_stopped: false.into(),
        };
        let mut best = self.any_move.clone().unwrap_or_else(|| "0000".to_owned());
        if let Some(mover) = self.position.turn().mover() {
            let [left, increment] =
                if mover == Side::First { ["wtime", "winc"] } else { ["btime", "binc"] }.map(number);
            let moves = number("movestogo").unwrap_or(MOVES_TO_GO).max(1);
            let share = left.map(|left| (left / moves + increment.unwrap_or(0)).min(left / 2));
            let time = number("movetime").into_iter().chain(share).min().filter(|_| !words.contains(&"infinite"));
            let limits = Limits {
                deadline: time.and_then(|time| search.began.checked_add(allowance(Duration::from_millis(time)))),
                visits: number("nodes")
                    .into_iter()
                    .chain(number("depth").map(visits_for))
                    .min()
                    .map(|visits| visits as usize),
                watcher: Some(&search),
                ..Limits::default()
            };
            brain.prepare(&self.rules)?;
            let mut result = brain.choose(&self.position, limits)?;
            let listed = words.iter().skip_while(|&&word| word != "searchmoves").skip(1);
            let allowed: Vec<_> = listed.map_while(|word| self.position.parse_action(word).ok()).collect();
            if !allowed.is_empty() && !allowed.contains(&result.action) {
                let rated = result.policy.iter().filter(|(action, _)| allowed.contains(action));
                result = SearchResult::of(rated.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(allowed[0], |best| best.0));
            }
            search.hear(&result);
            best = self.position.action_name(result.action);
        }
        while search.is_open.get() && !search.wants_answer() {
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(format!("bestmove {best}"))
    }
}

/// A tree search has no depth, so each ply that is asked for doubles its visits.
fn visits_for(depth: u64) -> u64 {
    16 << depth.min(20)
}

/// One `go`.
struct Search<'a, W> {
    link: &'a Link<W>,
    position: &'a Position,
    began: Instant,
    /// Whether the answer has to wait for `stop` or `ponderhit`.
    is_open: Cell<bool>,
    is_stopped: Cell<bool>,
}

impl<W: Write> Watcher for Search<'_, W> {
    fn wants_answer(&self) -> bool {
        // What follows a deferred `go` is meant for that one.
        let is_mine = || self.is_open.get() || !self.link.deferred.borrow().iter().any(|line| split(line).0 == "go");
        while !self.is_stopped.get() && is_mine() {
            match self.link.input.try_recv() {
                Ok(line) => match split(&line).0 {
                    "isready" => self.is_stopped.set(self.link.say("readyok").is_err()),
                    "stop" => self.is_stopped.set(true),
                    "ponderhit" => self.is_open.set(false),
                    command => {
                        self.is_stopped.set(command == "quit");
                        let mut deferred = self.link.deferred.borrow_mut();
                        deferred.push_back(line);
                        self.is_stopped.set(self.is_stopped.get() || deferred.len() >= MOST_DEFERRED);
                    }
                },
                Err(TryRecvError::Disconnected) if self.is_open.get() => self.is_stopped.set(true),
                Err(_) => break,
            }
        }
        self.is_stopped.get()
    }

    fn hear(&self, so_far: &SearchResult) {
        let actions = if so_far.line.is_empty() { std::slice::from_ref(&so_far.action) } else { &so_far.line };
        let end = actions.iter().fold(self.position.clone(), |position, &action| position.then(action));
        let line = self.position.line_names(actions);
        let score = so_far.value.map(|value| match end.turn() {
            Turn::Won(_) if value.abs() == 1.0 => format!(" score mate {}", value * line.len().div_ceil(2) as f32),
            _ => format!(" score cp {:.0}", CENTIPAWNS_PER_LOGIT * value.clamp(-0.999, 0.999).atanh() + 0.0),
        });
        let (depth, nodes, time) = (line.len(), so_far.simulations, self.began.elapsed().as_millis());
        let info =
            format!("info depth {depth}{} nodes {nodes} time {time} pv {}", score.unwrap_or_default(), line.join(" "));
        self.is_stopped.set(self.link.say(&info).is_err() || self.is_stopped.get());
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    /// Plays the first legal move, and keeps how much time it was given.
    #[derive(Default)]
    struct FirstMove(Vec<Option<u64>>);

    impl Brain for FirstMove {
        fn prepare(&mut self, _: &Rules) -> Result<()> {
            Ok(())
        }

        fn forget(&mut self) {}

        fn choose(&mut self, position: &Position, limits: Limits<'_>) -> Result<SearchResult> {
            self.0.push(limits.deadline.map(|deadline| (deadline - Instant::now()).as_secs() / 100));
            Ok(SearchResult { value: Some(0.5), ..SearchResult::of(position.legal_actions()[0]) })
        }
    }

    fn talk(script: &str) -> (Vec<String>, Vec<Option<u64>>) {
        let (mut brain, mut output) = (FirstMove::default(), Vec::new());
        serve(&mut brain, Cursor::new(script.replace(';', "\r\n")), &mut output).unwrap();
        (String::from_utf8(output).unwrap().lines().map(str::to_owned).collect(), brain.0)
    }

    #[test]
    fn each_side_spends_a_share_of_its_own_clock() {
        let clocks = "wtime 30000000 btime 3000000 binc 200000";
        let (answers, times) =
            talk(&format!("uci;go {clocks};position startpos moves e2e4;go {clocks};go infinite;stop"));
        assert_eq!((answers[2].as_str(), times), ("uciok", vec![Some(8), Some(2), None]));
        assert!(answers[3].starts_with("info depth 1 score cp 192 nodes 0") && answers[4] == "bestmove a2a3");
    }

    #[test]
    fn it_moves_in_a_claimable_draw_and_survives_mistakes() {
        let repeated = format!("position startpos moves{}", " g1f3 g8f6 f3g1 f6g8".repeat(4));
        let script = format!(
            "{repeated};go;position fen 7k/8/8/8/8/8/8/K7 w - -;go;position fen x;go;what;position startpos moves e2e5;go"
        );
        let moves: Vec<_> = talk(&script).0.into_iter().filter(|line| line.starts_with("bestmove")).collect();
        assert_eq!(moves, ["bestmove a2a3", "bestmove a1b1", "bestmove 0000", "bestmove 0000"]);
    }
}
