//! A game as its file has it, and the check of its moves.

use super::notes::{self, Note, Notes, Tag};
use super::sgf::TERRITORY;
use super::variations::{Variation, Variations};
use super::{Record, transcript};
use crate::game::{Action, Point, Position, Rules, Turn, Value};
use crate::games::PASS;
use crate::{Error, Result};

const RESIGN: &str = "resign";

#[derive(Default)]
pub struct Draft {
    /// A GAME string. From another program's file, it has only the options that the file states.
    pub game: Option<String>,
    /// The GAME option under which it is read if it goes on past a draw.
    pub plays_on: Option<&'static str>,
    pub moves: Vec<String>,
    /// Whether the moves may be joined to each other, and lack their forced passes.
    pub is_transcript: bool,
    /// Whether a move on a barred point ends the game as a loss, as Gomocup's managers record it.
    pub may_end_in_foul: bool,
    /// Whether the file leaves open which game it holds.
    pub is_guessed: bool,
    /// The stones that the players have agreed to be dead, by their names or else by the territory that they lie in.
    pub dead: Option<Vec<String>>,
    pub territory: Option<[Vec<Point>; 2]>,
    /// Why the board of a finished game does not tell who has won, if it does not.
    pub lacks_result: Option<&'static str>,
    pub players: Vec<String>,
    pub declared: Option<Value>,
    pub reason: Option<String>,
    pub date: Option<String>,
    pub tags: Vec<Tag>,
    pub notes: Notes,
    pub variations: Variations<String>,
    pub warnings: Vec<Error>,
    /// The keys of a JSON record that have no field here.
    pub others: serde_json::Map<String, serde_json::Value>,
}

impl Draft {
    /// Every move must be legal.
    pub fn check(&self, rules: Rules) -> Result<Record> {
        let actions = if self.is_transcript {
            transcript::parse(&rules, self.moves.iter().map(String::as_str))?
        } else {
            rules.parse_moves(&self.moves)?
        };
        let mut record = Record { actions, ..self.without_moves(&rules) };
        if self.is_transcript && record.declared.is_some() && is_disputed(&record, &record.position()) {
            warn_of_dispute(&mut record);
        }
        match self.dead.as_ref().filter(|_| rules.start().count().is_some()) {
            Some(names) => record.with_dead(names).map_err(|error| error.at("`dead`")),
            None => Ok(record),
        }
    }

    /// Other programs play on after the end, and some write a resignation as a move.
    pub fn check_up_to_the_end(&self, rules: Rules) -> Result<Record> {
        let mut position = rules.start();
        let mut record = self.without_moves(&rules);
        let mut moves = self.moves.iter().zip(1..);
        while let Some(mover) = position.turn().mover()
            && let Some((text, number)) = moves.next()
        {
            match position.parse_action(text) {
                Ok(action) => {
                    position.play(action);
                    continue;
                }
                Err(_) if text.eq_ignore_ascii_case(RESIGN) => {}
                Err(error) if self.may_end_in_foul && is_barred(&position, text) => {
                    record.reason = Some(error.to_string())
                }
                Err(error) => return Err(error.at(format!("move {number}"))),
            }
            record.declared = Some(Value::of(mover, -1.0));
            break;
        }
        record.actions = position.moves().to_vec();

        let is_move = |text: &str| ![PASS, RESIGN].iter().any(|word| word.eq_ignore_ascii_case(text));
        if let Some((text, number)) = moves.find(|(text, _)| is_move(text)) {
            let game = record.rules.name();
            record.warn(format!("{game} is over before move {number}, `{text}`; it and all later moves are left out"));
        }
        let is_disputed = is_disputed(&record, &position);
        if let Some(cause) = self.lacks_result {
            record.actions.pop();
            record.warn(format!("{cause}, so it gets no result, and its last pass is left out"));
        } else if position.played_out().is_some() {
            record.dead = self.dead_by_territory(&position);
        } else if is_disputed && position.count().is_some() {
            // The players have removed stones that these rules would not. Without the last pass their result stands.
            record.actions.pop();
            record.warn("its count differs from its stated result, so its last pass is left out");
        } else if is_disputed {
            warn_of_dispute(&mut record);
        }
        Ok(record)
    }

    /// Gives its checked `record` its tags and the notes of its main line.
    pub fn add_notes(&self, record: &mut Record) {
        record.tags.clone_from(&self.tags);
        record.notes = self.placed(&self.notes, &record.rules, &record.actions);
        if record.rules.removes_dead_stones() && record.rules.after(&record.actions).turn().is_over() {
            // The territory is written from the dead stones, which may yet be corrected.
            record.notes.values_mut().for_each(|note| note.marks.retain(|(key, _)| !notes::is_among(key, &TERRITORY)));
            record.notes.retain(|_, note| *note != Note::default());
        }
    }

    /// Some `notes` for a line of these checked `actions`, which may have more passes or fewer moves than its text.
    fn placed(&self, notes: &Notes, rules: &Rules, actions: &[Action]) -> Notes {
        let mut places: Vec<_> = (0..=actions.len()).collect();
        if self.is_transcript && !notes.is_empty() {
            let names = rules.move_names(actions);
            places.retain(|&plies| plies == 0 || names[plies - 1] != PASS);
        }
        notes::moved(notes, |plies| places.get(plies).copied().unwrap_or(actions.len()))
    }

    /// Gives its checked `record` its tags, its notes and its variations, each as far as it is legal.
    pub fn add_annotations(&self, record: &mut Record) {
        self.add_notes(record);
        let mut is_cut = self.variations.is_cut;
        for Variation { moves, declared, notes } in &self.variations.lines {
            let mut position = record.rules.start();
            let mut names = moves.iter().peekable();
            while let Some(name) = names.peek() {
                match (position.parse_action(name), &position.legal_actions()[..]) {
                    (Ok(action), legal) if legal.contains(&action) => {
                        position.play(action);
                        names.next();
                    }
                    (_, &[pass]) if self.is_transcript && position.action_name(pass) == PASS => position.play(pass),
                    _ => break,
                }
            }
            let is_whole = names.peek().is_none();
            is_cut |= !is_whole;
            let moves = position.moves().to_vec();
            let notes = self.placed(notes, &record.rules, &moves);
            record.variations.push(Variation { moves, declared: declared.filter(|_| is_whole), notes });
        }
        if is_cut {
            record.warn("some moves of its variations are left out, because they are illegal or too many");
        }
    }

    /// Whether the file goes on, or names a winner, where its checked `record` ends in a draw.
    pub fn ignores_draw(&self, record: &Record) -> bool {
        let goes_on = record.actions.len() < self.moves.len();
        let has_winner = self.declared.is_some_and(|result| result != Value::DRAW);
        // Few games get a warning, and only those need to be played through again.
        record.warnings.len() > self.warnings.len()
            && (goes_on || has_winner)
            && record.position().turn() == Turn::Drawn
    }

    /// The stones at the `end` of a game that lie in the opponent's territory, if its file marks that.
    fn dead_by_territory(&self, end: &Position) -> Option<Vec<Point>> {
        let territory = self.territory.as_ref().filter(|_| end.turn().mover().is_none())?;
        let dead =
            end.picture().pieces.into_iter().filter(|piece| territory[(!piece.side).index()].contains(&piece.at));
        Some(dead.map(|piece| piece.at).collect())
    }

    fn without_moves(&self, rules: &Rules) -> Record {
        let kind = rules.kind();
        Record {
            players: kind.sides().map(|side| self.players.get(side.index()).cloned().unwrap_or_default()).collect(),
            declared: self.declared.filter(|_| kind.is_duel()),
            reason: self.reason.clone(),
            date: self.date.clone(),
            is_guessed: self.is_guessed,
            warnings: self.warnings.clone(),
            ..Record::new(rules, Vec::new())
        }
    }
}

/// Whether a `record` states another result than its `end` has.
fn is_disputed(record: &Record, end: &Position) -> bool {
    record.declared.zip(end.result()).is_some_and(|(said, seen)| said != seen)
}

fn warn_of_dispute(record: &mut Record) {
    let game = record.rules.name();
    record.warn(format!("the file states another result than the rules of {game} give; theirs counts"));
}

fn is_barred(position: &Position, text: &str) -> bool {
    position.picture().barred.iter().any(|at| at.name().eq_ignore_ascii_case(text))
}
