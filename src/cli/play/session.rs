//! The state of a game in the terminal, and what each command does to it.

use std::path::{Path, PathBuf};

use console::style;

use super::loaded::Loaded;
use super::seat::Seat;
use crate::cli::board;
use crate::cli::text::analysis;
use crate::commands::Context;
use crate::formats::record::{self, Given, RESIGNED, Record};
use crate::game::{Action, Grid, Point, Position, Registry, Rules, Side, Turn, Value};
use crate::player::PlayerSpec;
use crate::random::{self, Purpose, Rng};
use crate::{Error, ErrorKind, Result};

/// The moves of bots that stay on the screen for a person to read.
const MOST_REMARKS: usize = 8;

const RESIGNS: &str = "resigns";

pub struct Session {
    rules: Rules,
    actions: Vec<Action>,
    /// The stones that count as dead, once the game is over.
    dead: Vec<Point>,
    /// The result that a loaded game has had, if the count gives another. It stands until the game or the count changes.
    declared: Option<Value>,
    /// One for each side.
    seats: Vec<Seat>,
    /// The side that has lost off the board, and what it did.
    conceded: Option<(Side, String)>,
    /// What has been played, and thought, since a person's last move.
    remarks: Vec<String>,
    adviser: Option<Seat>,
    /// Files that have been loaded or saved here, and may therefore be replaced.
    own_files: Vec<PathBuf>,
    rng: Rng,
    /// The seed of this game's dice. A move that is taken back and made again meets the same roll.
    dice: u64,
}

impl Session {
    pub fn new(rules: Rules, seats: Vec<Seat>, context: &Context<'_>) -> Self {
        let mut session = Self {
            rules,
            actions: Vec::new(),
            dead: Vec::new(),
            declared: None,
            seats,
            conceded: None,
            remarks: Default::default(),
            adviser: None,
            own_files: Vec::new(),
            rng: random::generator(context.seed(), Purpose::Match, &[]),
            dice: context.seed_for_dice(),
        };
        session.roll();
        session
    }

    pub fn screen(&self) -> String {
        let seat =
            |side: Side| format!("{}: {}", self.side_name(side), board::printable(self.seats[side.index()].name()));
        let mut lines = vec![style(self.sides().map(seat).collect::<Vec<_>>().join("   ")).bold().to_string()];
        lines.push(board::draw(&self.rules, &self.position()));
        lines.extend(self.remarks.iter().cloned());
        if let Some((side, how)) = &self.conceded {
            let winner = (self.seats.len() == 2).then(|| format!(" {} has won.", self.side_name(!*side)));
            lines.push(format!("{} {how}.{}", self.side_name(*side), winner.unwrap_or_default()));
        }
        let declared = self.declared.map(|result| board::result_in_words(&self.rules, result));
        lines.extend(declared.map(|result| format!("The file says {result}.")));
        if self.has_human() && self.is_being_counted() {
            lines.push(
                "To correct the count, name a stone that is wrongly dead or alive. To play on, type resume.".to_owned(),
            );
        }
        if self.has_human() {
            // Nobody can read the steps of backgammon off its board as they can the points of Go.
            let picture = self.position().picture();
            lines.extend(
                (!picture.dice.is_empty() && self.mover().is_some()).then(|| format!("Moves: {}", self.legal_moves())),
            );
            lines.push(style("undo · hint · resign · new · save FILE · load FILE · help · quit").dim().to_string());
        }
        lines.join("\n")
    }

    pub fn prompt(&self) -> String {
        self.mover().map_or("Game over>".to_owned(), |side| match &self.seats[side.index()] {
            Seat::Human(name) if !name.is_empty() => format!("{}>", board::printable(name)),
            _ => format!("{}>", self.side_name(side)),
        })
    }

    pub fn legal_moves(&self) -> String {
        let position = self.position();
        position.legal_actions().into_iter().map(|action| position.action_name(action)).collect::<Vec<_>>().join(" ")
    }

    pub fn has_human(&self) -> bool {
        self.sides().any(|side| self.is_human(side))
    }

    pub fn bot_is_to_move(&self) -> bool {
        self.mover().is_some_and(|side| !self.is_human(side))
    }

    pub fn let_bot_move(&mut self) -> Result<()> {
        let (side, position) = (self.ongoing()?, self.position());
        match self.seats[side.index()].decide(&position, &mut self.rng) {
            Ok(result) if result.resigns => self.resign()?,
            Ok(result) => {
                let dice: String =
                    position.picture().dice.iter().take(2).map(|die| format!(" [{}]", die.pips)).collect();
                self.remarks.push(format!(
                    "{}{dice} played {}",
                    self.side_name(side),
                    analysis::advice(&position, &result)
                ));
                let kept = if self.has_human() { MOST_REMARKS } else { self.seats.len() };
                self.remarks.drain(..self.remarks.len().saturating_sub(kept));
                self.push(result.action);
            }
            Err(error) if error.kind() == ErrorKind::Forfeit => {
                self.conceded = Some((side, format!("forfeits: {error}")))
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    pub fn play(&mut self, text: &str) -> Result<()> {
        if self.is_being_counted() {
            return self.change_status(text);
        }
        let mover = self.ongoing()?;
        let mut position = self.position();
        if let Some(action) = from_centre(&position, text) {
            position.play(action?);
        } else {
            // A turn of several moves may be typed at once.
            for word in text.split_whitespace() {
                if position.turn() != Turn::Move(mover) {
                    return Err(Error::input(format!("Your turn is over before `{word}`")));
                }
                position = position.then(position.parse_action(word)?);
            }
        }
        self.remarks.clear();
        position.moves()[self.actions.len()..].iter().for_each(|&action| self.push(action));
        Ok(())
    }

    /// Whether the arrow keys make its moves.
    pub fn takes_arrows(&self) -> bool {
        self.mover().is_some() && self.position().picture().grid == Grid::Tiles
    }

    /// Goes back to a person's turn before the passes that have ended the game.
    pub fn resume(&mut self) -> Result<()> {
        if !self.is_being_counted() {
            return Err(Error::input("Only a game that is being counted can be resumed."));
        }
        self.undo()
    }

    /// Makes the chain on the point of this `name` dead if it is alive, and alive if it is dead.
    fn change_status(&mut self, name: &str) -> Result<()> {
        let end = self.position();
        let at = end.picture().labelled(name)?;
        let chain = end.with_dead(&[at])?.count().unwrap_or_default().dead;
        self.declared = None;
        if self.dead.contains(&at) {
            self.dead.retain(|stone| !chain.contains(stone));
        } else {
            self.dead.extend(chain);
        }
        Ok(())
    }

    fn push(&mut self, action: Action) {
        self.actions.push(action);
        self.roll();
        self.dead = Record::new(&self.rules, self.actions.clone()).settled().dead.unwrap_or_default();
    }

    /// Plays the outcomes of chance that are due.
    fn roll(&mut self) {
        let mut position = self.rules.after(&self.actions);
        position.play_chance(&mut random::generator(self.dice, Purpose::Match, &[self.actions.len() as u64]));
        self.actions = position.moves().to_vec();
    }

    fn is_being_counted(&self) -> bool {
        self.rules.removes_dead_stones() && self.position().picture().count.is_some()
    }

    pub fn resign(&mut self) -> Result<()> {
        self.conceded = Some((self.ongoing()?, RESIGNS.to_owned()));
        Ok(())
    }

    /// Goes back to before a human's last move or resignation.
    pub fn undo(&mut self) -> Result<()> {
        let is_humans = |&ply: &usize| {
            self.rules.after(&self.actions[..ply]).turn().mover().is_some_and(|side| self.is_human(side))
        };
        let ply = (0..self.actions.len() + usize::from(self.conceded.is_some())).rfind(is_humans);
        self.go_back_to(ply.ok_or_else(|| Error::input("There is no move of yours to take back."))?);
        Ok(())
    }

    pub fn restart(&mut self) {
        self.go_back_to(0);
        self.dice = random::mix(self.dice);
        self.roll();
    }

    pub fn switch(&mut self) {
        self.seats.rotate_right(1);
    }

    /// Puts another bot in the place of each present one, or else of the side that moves next.
    pub fn replace_bot(&mut self, make: impl Fn(&Rules) -> Result<Seat>) -> Result<()> {
        let mut sides: Vec<_> = self.sides().filter(|&side| !self.is_human(side)).collect();
        if sides.is_empty() {
            sides.extend(self.mover().unwrap_or(Side::First).onwards(self.seats.len()).nth(1));
        }
        if sides.is_empty() {
            return Err(Error::input("This game is for one. Type hint to ask the bot."));
        }
        for side in sides {
            self.seats[side.index()] = make(&self.rules)?;
        }
        self.adviser = None;
        Ok(())
    }

    /// Asks a bot's network, with the usual search, or else the adviser that `make_adviser` gives.
    pub fn hint(&mut self, make_adviser: impl Fn(&Rules) -> Result<Seat>) -> Result<String> {
        self.ongoing()?;
        let position = self.position();
        let kept = self.adviser.take().or_else(|| self.seats.iter().find_map(|seat| seat.as_adviser(&self.rules)));
        let adviser = self.adviser.insert(kept.map_or_else(|| make_adviser(&self.rules), Ok)?);
        let result = adviser.decide(&position, &mut self.rng)?;
        Ok(format!("Hint: {} (by {})", analysis::advice(&position, &result), adviser.name()))
    }

    pub fn save(&mut self, path: &Path, registry: &Registry) -> Result<String> {
        if path.exists() && !self.own_files.iter().any(|own| own == path) {
            return Err(Error::input(format!("{} exists; choose another name.", path.display())));
        }
        let record = Record {
            players: self.seats.iter().map(|seat| seat.name().to_owned()).collect(),
            declared: self
                .conceded
                .as_ref()
                .map(|&(loser, _)| Value::of(loser, -1.0))
                .or(self.declared)
                .filter(|_| self.rules.kind().is_duel()),
            reason: self.conceded.as_ref().map(|(_, how)| if how == RESIGNS { RESIGNED } else { how }.to_owned()),
            dead: self.is_being_counted().then(|| self.dead.clone()),
            ..Record::new(&self.rules.allowing(&self.actions), self.actions.clone())
        };
        let loss = record::write(path, &[record], registry)?.map(|warning| format!(", but {warning}"));
        self.own_files.push(path.to_owned());
        Ok(format!("Saved {}{}", path.display(), loss.unwrap_or_default()))
    }

    pub fn load(&mut self, path: &Path, context: &Context<'_>) -> Result<()> {
        self.take_up(Loaded::read(path, Given::of_game(Some(&self.rules)), context)?, context)
    }

    /// Takes up a file's game, if the bots can play it.
    pub fn take_up(&mut self, Loaded { record, own_file }: Loaded, context: &Context<'_>) -> Result<()> {
        if record.players.len() != self.seats.len() {
            return Err(Error::input(format!(
                "The file's game has {} seats; open it with play --load.",
                record.players.len()
            )));
        }
        let seats = self.seats.iter().zip(&record.players).map(|(seat, recorded)| match seat {
            Seat::Human(name) => Ok(Seat::Human(if name.is_empty() { recorded } else { name }.clone())),
            Seat::Bot { name, spec, .. } => Seat::bot(name, PlayerSpec::clone(spec), &record.rules, context),
        });
        self.seats = seats.collect::<Result<_>>()?;
        self.restart();
        let record = record.settled();
        let counted = record.position().result();
        self.declared = record.result().filter(|&result| counted.is_some_and(|counted| counted != result));
        let Record { rules, actions, dead, .. } = record;
        self.rules = rules;
        self.actions = actions;
        self.dead = dead.unwrap_or_default();
        self.roll();
        self.adviser = None;
        self.own_files.extend(own_file);
        Ok(())
    }

    fn go_back_to(&mut self, ply: usize) {
        self.actions.truncate(ply);
        self.dead.clear();
        self.declared = None;
        (self.conceded, self.remarks) = Default::default();
    }

    fn position(&self) -> Position {
        self.rules.after(&self.actions).with_dead(&self.dead).expect("the dead stones are on the board")
    }

    fn mover(&self) -> Option<Side> {
        self.position().turn().mover().filter(|_| self.conceded.is_none())
    }

    fn ongoing(&self) -> Result<Side> {
        self.mover().ok_or_else(|| Error::input("The game is over"))
    }

    fn is_human(&self, side: Side) -> bool {
        matches!(self.seats[side.index()], Seat::Human(_))
    }

    fn side_name(&self, side: Side) -> &'static str {
        self.rules.start().picture().side_name(side)
    }

    fn sides(&self) -> impl Iterator<Item = Side> + use<> {
        Side::First.onwards(self.seats.len())
    }
}

/// Reads `right,up` as steps from the centre of a board of lines; `None` if `text` is not of that form.
fn from_centre(position: &Position, text: &str) -> Option<Result<Action>> {
    let picture = Some(position.picture()).filter(|picture| picture.grid == Grid::Lines)?;
    let (right, up) = text.trim_matches(['(', ')']).split_once(',')?;
    let (right, up) = (right.trim().parse::<i32>().ok()?, up.trim().parse::<i32>().ok()?);
    let x = (picture.columns.len() / 2).checked_add_signed(right as isize);
    let at = x.zip((picture.rows.len() / 2).checked_add_signed(-(up as isize))).map(|(x, y)| Point { x, y });
    let target = picture.targets.iter().find(|target| Some(target.at) == at).map(|target| target.action);
    let why =
        if picture.pieces.iter().any(|piece| Some(piece.at) == at) { "already taken" } else { "not on the board" };
    Some(target.ok_or_else(|| Error::input(format!("`{text}` from the centre is {why}"))))
}
