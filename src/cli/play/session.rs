//! The state of a game in the terminal, and what each command does to it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use console::style;

use super::loaded::Loaded;
use crate::cli::board;
use crate::cli::text::analysis;
use crate::commands::Context;
use crate::formats::record::{self, Given, Record};
use crate::game::{Action, Grid, Point, Position, Registry, Rules, Side, Value};
use crate::player::{Memory, Player, PlayerSpec, PlayerString};
use crate::random::{self, Purpose, Rng};
use crate::search::{Limits, SearchResult};
use crate::{Error, ErrorKind, Result};

pub enum Seat {
    /// With a name, which may be empty.
    Human(String),
    Bot {
        name: String,
        spec: Box<PlayerSpec>,
        player: Arc<dyn Player>,
        /// From its first move on.
        memory: Option<Memory>,
    },
}

impl Seat {
    pub fn bot(name: &str, spec: PlayerSpec, rules: &Rules, context: &Context<'_>) -> Result<Self> {
        context.note_caveat(&spec, rules);
        Ok(Self::Bot { name: name.to_owned(), player: spec.for_game(rules)?, spec: Box::new(spec), memory: None })
    }

    fn name(&self) -> &str {
        match self {
            Self::Human(name) if name.is_empty() => "human",
            Self::Human(name) | Self::Bot { name, .. } => name,
        }
    }

    fn as_adviser(&self, rules: &Rules) -> Option<Self> {
        let Self::Bot { name, spec, .. } = self else { return None };
        let spec = spec.at_usual_strength()?;
        let name = PlayerString::parse(name).ok()?.name().to_owned();
        Some(Self::Bot { name, player: spec.for_game(rules).ok()?, spec: Box::new(spec), memory: None })
    }

    fn decide(&mut self, position: &Position, rng: &mut Rng) -> Result<SearchResult> {
        let Self::Bot { player, memory, .. } = self else { unreachable!("only bots are asked") };
        player.decide_one(position, memory.get_or_insert_with(|| Memory::new(rng)), Limits::default())
    }
}

pub struct Session {
    rules: Rules,
    actions: Vec<Action>,
    /// The stones that count as dead, once the game is over.
    dead: Vec<Point>,
    /// The result that a loaded game has had, if the count gives another. It stands until the game or the count changes.
    declared: Option<Value>,
    seats: [Seat; 2],
    /// The side that has lost off the board, and what it did.
    conceded: Option<(Side, String)>,
    /// What each side's bot thought of its last move.
    remarks: [Option<String>; 2],
    adviser: Option<Seat>,
    /// Files that have been loaded or saved here, and may therefore be replaced.
    own_files: Vec<PathBuf>,
    rng: Rng,
}

impl Session {
    pub fn new(rules: Rules, seats: [Seat; 2], seed: u64) -> Self {
        Self {
            rules,
            actions: Vec::new(),
            dead: Vec::new(),
            declared: None,
            seats,
            conceded: None,
            remarks: Default::default(),
            adviser: None,
            own_files: Vec::new(),
            rng: random::generator(seed, Purpose::Match, &[]),
        }
    }

    pub fn screen(&self) -> String {
        let seat =
            |side: Side| format!("{}: {}", self.side_name(side), board::printable(self.seats[side.index()].name()));
        let mut lines = vec![style(Side::BOTH.map(seat).join("   ")).bold().to_string()];
        lines.push(board::draw(&self.rules, &self.position()));
        lines.extend(self.remarks.iter().flatten().cloned());
        if let Some((side, how)) = &self.conceded {
            lines.push(format!("{} {how}. {} has won.", self.side_name(*side), self.side_name(!*side)));
        }
        let declared = self.declared.map(|result| board::result_in_words(&self.rules, result));
        lines.extend(declared.map(|result| format!("The file says {result}.")));
        if self.has_human() && self.is_being_counted() {
            lines.push(
                "To correct the count, name a stone that is wrongly dead or alive. To play on, type resume.".to_owned(),
            );
        }
        if self.has_human() {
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
        Side::BOTH.into_iter().any(|side| self.is_human(side))
    }

    pub fn bot_is_to_move(&self) -> bool {
        self.mover().is_some_and(|side| !self.is_human(side))
    }

    pub fn let_bot_move(&mut self) -> Result<()> {
        let (side, position) = (self.ongoing()?, self.position());
        match self.seats[side.index()].decide(&position, &mut self.rng) {
            Ok(result) if result.resigns => self.resign()?,
            Ok(result) => {
                self.remarks[side.index()] =
                    Some(format!("{} played {}", self.side_name(side), analysis::advice(&position, &result)));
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
        self.ongoing()?;
        let position = self.position();
        self.push(from_centre(&position, text).unwrap_or_else(|| position.parse_action(text))?);
        Ok(())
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
        self.dead = Record::new(&self.rules, self.actions.clone()).settled().dead.unwrap_or_default();
    }

    fn is_being_counted(&self) -> bool {
        self.rules.removes_dead_stones() && self.position().picture().count.is_some()
    }

    pub fn resign(&mut self) -> Result<()> {
        self.conceded = Some((self.ongoing()?, "resigns".to_owned()));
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
    }

    pub fn switch(&mut self) {
        self.seats.reverse();
    }

    /// Puts another bot in the place of the present one, or of the side that is not to move.
    pub fn replace_bot(&mut self, make: impl Fn(&Rules) -> Result<Seat>) -> Result<()> {
        let side = Side::BOTH.into_iter().find(|&side| !self.is_human(side));
        self.seats[side.unwrap_or(!self.mover().unwrap_or(Side::First)).index()] = make(&self.rules)?;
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
            players: self.seats.each_ref().map(|seat| seat.name().to_owned()),
            declared: self.conceded.as_ref().map(|&(loser, _)| Value::of(loser, -1.0)).or(self.declared),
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
        let [first, second] = [0, 1].map(|side| match &self.seats[side] {
            Seat::Human(name) => Ok(Seat::Human(if name.is_empty() { &record.players[side] } else { name }.clone())),
            Seat::Bot { name, spec, .. } => Seat::bot(name, PlayerSpec::clone(spec), &record.rules, context),
        });
        self.seats = [first?, second?];
        self.restart();
        let record = record.settled();
        let counted = record.position().turn().result();
        self.declared = record.result().filter(|&result| counted.is_some_and(|counted| counted != result));
        let Record { rules, actions, dead, .. } = record;
        self.rules = rules;
        self.actions = actions;
        self.dead = dead.unwrap_or_default();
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
        self.rules.start().picture().sides[side.index()]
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
