//! The engine's side.

use super::options::EngineOptions;
use super::thinking::Thinking;
use crate::formats::{EnginePlayer, Link, first_word};
use crate::game::{Game, Position, Rules, Turn};
use crate::games::Chess;
use crate::search::Watcher;
use crate::{Error, Result};

/// Answers until `quit` or the end of the input.
pub fn serve(player: &mut dyn EnginePlayer, link: &Link<'_>) -> Result<()> {
    let mut options = EngineOptions::default();
    let mut setting = Setting::read("startpos");
    while let Some(line) = link.next() {
        let (command, arguments) = first_word(&line);
        match command {
            "uci" => link.say(&format!(
                "id name zerokiln {}\nid author the zerokiln authors\n{}\nuciok",
                env!("CARGO_PKG_VERSION"),
                EngineOptions::declaration()
            ))?,
            "isready" => link.say("readyok")?,
            "setoption" => match options.set(arguments) {
                Some(()) => {}
                None => link.say(&format!("info string error: cannot set `{arguments}`"))?,
            },
            "ucinewgame" => player.forget(),
            "position" => setting = Setting::read(arguments),
            "go" => {
                let answer = setting.clone().and_then(|setting| setting.go(arguments, player, &options, link));
                link.say(&answer.unwrap_or_else(|error| format!("info string error: {error}\nbestmove 0000")))?;
            }
            "quit" => break,
            _ => {}
        }
    }
    Ok(())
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
        let mut game = match first_word(start.trim()) {
            ("startpos", _) => Chess::default(),
            ("fen", fen) => Chess::from_fen(fen)?,
            _ => return Err(Error::input("`position` must be followed by `startpos` or `fen`")),
        };
        let mut state = game.start();
        let mut actions = Vec::new();
        let mut moves = moves.split_whitespace();
        loop {
            if game.turn(&state) == Turn::Drawn {
                game = state.afresh();
                state = game.start();
                actions.clear();
            }
            let Some(text) = moves.next() else { break };
            actions.push(game.parse_action(&state, text)?);
            game.play(&mut state, actions[actions.len() - 1]);
        }
        let rules = Rules::new(game);
        Ok(Self { position: rules.after(&actions), rules, any_move: state.any_move() })
    }

    fn go(
        &self,
        arguments: &str,
        player: &mut dyn EnginePlayer,
        options: &EngineOptions,
        link: &Link<'_>,
    ) -> Result<String> {
        let words: Vec<_> = arguments.split_whitespace().collect();
        let thinking = Thinking::new(&words, &self.position, options, link);
        if self.position.turn().mover().is_none() {
            thinking.wait();
            return Ok(format!("bestmove {}", self.any_move.as_deref().unwrap_or("0000")));
        }
        let listed = words.iter().skip_while(|&&word| word != "searchmoves").skip(1);
        let allowed: Vec<_> = listed.map_while(|word| self.position.parse_action(word).ok()).collect();

        player.prepare(&self.rules)?;
        let result = player.choose(&self.position, thinking.limits())?;
        let result = result.among(&allowed, |action| allowed.is_empty() || allowed.contains(&action));
        thinking.hear(&result);
        thinking.wait();
        Ok(match &self.position.line_names(&result.line)[..] {
            [best, reply, ..] if options.ponders => format!("bestmove {best} ponder {reply}"),
            _ => format!("bestmove {}", self.position.action_name(result.action)),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::time::Instant;

    use super::*;
    use crate::formats::link::converse;
    use crate::search::{Limits, SearchResult};

    /// Plays the first legal move, and keeps how much time it was given.
    #[derive(Default)]
    struct FirstMove(Vec<Option<u64>>);

    impl EnginePlayer for FirstMove {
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
        let mut player = FirstMove::default();
        (converse("chess", &mut player, script), player.0)
    }

    #[test]
    fn each_side_spends_a_share_of_its_own_clock() {
        let clocks = "wtime 30000000 btime 3000000 binc 200000";
        let (answers, times) =
            talk(&format!("uci;go {clocks};position startpos moves e2e4;go {clocks};go infinite;stop"));
        assert_eq!(times, [Some(8), Some(2), None]);
        let answers: Vec<_> = answers.into_iter().skip_while(|line| line != "uciok").collect();
        assert!(answers[1].starts_with("info depth 1 score cp 192 nodes 0") && answers[2] == "bestmove a2a3");
    }

    #[test]
    fn the_overhead_is_kept_back_and_pondering_has_no_deadline() {
        let script = "setoption name Move Overhead value 60000;go movetime 500000;go ponder movetime 500000;stop";
        assert_eq!(talk(script).1, [Some(3), None]);
        assert!(talk("setoption name Hash value much").0[0].starts_with("info string error"));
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
