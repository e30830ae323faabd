//! Games and positions for the page.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Page;
use super::picture::{add_legal, movers, picture};
use super::thinking::MAX_VISITS;
use crate::formats::record::{self, Record};
use crate::game::names::{further_options, learned_game};
use crate::game::{Count, Position, Rules};
use crate::player::{Difficulty, PlayerSpec};
use crate::random::{self, Purpose};
use crate::referee::{self, Chain};
use crate::{Bot, Result};

/// The moves of the game that illustrates a game on the start screen.
const SAMPLE_MOVES: usize = 14;

/// The position after some moves.
#[derive(Deserialize)]
pub struct Place {
    game: String,
    moves: Vec<String>,
    /// The stones that people have marked dead at the end. Without them a referee finds them.
    dead: Option<Vec<String>>,
}

impl Page<'_> {
    pub(super) fn record(self, place: &Place) -> Result<Record> {
        let rules = self.registry.rules(&place.game)?;
        let record = Record::new(&rules, rules.parse_moves(&place.moves)?);
        match &place.dead {
            Some(names) => record.with_dead(names),
            None => Ok(record),
        }
    }

    /// What there is to choose from.
    pub(super) fn setup(self) -> Value {
        let describe = |small: &Rules| {
            let name = small.family();
            let rules = self.registry.rules(&name).ok()?;
            let options = self.registry.options(&name).ok()?;
            let sample = picture(&sample(small).ok()?);
            let customary: BTreeMap<_, _> =
                further_options(&rules.among_people(None).name(), &rules.name()).into_iter().collect();
            Some(
                json!({"name": name, "title": rules.title(), "options": options, "customary": customary, "sample": sample}),
            )
        };
        let games: Vec<_> = self.catalogue.games().iter().filter_map(describe).collect();
        let favourite_game = self.catalogue.favourites().first().map(|(_, model)| model.rules().name());
        json!({
            "games": games, "models": self.catalogue.model_names(), "max_visits": MAX_VISITS,
            "favourite_game": favourite_game,
        })
    }

    pub(super) fn position(self, place: &Place) -> Result<Value> {
        let record = self.record(place)?.settled();
        let Record { rules, actions, .. } = &record;
        let position = record.position();
        let mut answer = record.to_json();
        add_legal(&position, &mut answer);
        answer["movers"] = json!(movers(rules, actions));
        answer["picture"] = picture(&position);
        answer["counts"] = json!(position.scores().map(|(what, _)| what));
        answer["tally"] = json!(position.count().map(|count| tally(&position, &count)));
        answer["is_duel"] = json!(rules.kind().is_duel());
        answer["title"] = json!(rules.title());
        answer["about"] = json!(rules.about());
        answer["easy"] = json!(Difficulty::Easy.player(rules, self.registry));
        answer["hard"] = json!(self.hard_player(rules));
        answer["cpuct"] = json!(rules.exploration().cpuct);
        answer["written"] = json!(record::score_sheet(rules, actions).pop());
        Ok(answer)
    }

    /// A model that the user has named for this very game, or else the built-in one, or else one that can play it.
    fn hard_player(self, rules: &Rules) -> String {
        let usual = Difficulty::Hard.player(rules, self.registry);
        let mut able = self.catalogue.favourites();
        able.retain(|(_, model)| model.for_game(rules).is_ok());
        let exact = able.iter().find(|(_, model)| learned_game(&model.rules().name()) == learned_game(&rules.name()));
        let stand_in = || able.first().filter(|_| !self.catalogue.model_names().iter().any(|name| name == usual));
        exact.or_else(stand_in).map_or(usual, |(name, _)| name).to_owned()
    }

    /// The options of a game whose other options are as given. A size may limit another number.
    pub(super) fn options(self, place: &Place) -> Result<Value> {
        Ok(json!(self.registry.options(&place.game)?))
    }
}

/// The prisoners so far. At the end also the `terms` in their order, and the chains if people may mark them dead.
fn tally(position: &Position, count: &Count) -> Value {
    let picture = position.picture();
    if picture.count.is_none() {
        return json!({"prisoners": count.prisoners});
    }
    let terms: Vec<_> = count.terms.iter().map(|term| json!({"name": term.name, "points": term.points})).collect();
    let names = |chain: &Chain| chain.stones.iter().map(|&at| picture.label(at)).collect::<Vec<_>>();
    let chains = position.played_out().map(|_| referee::chains(position).iter().map(names).collect::<Vec<_>>());
    json!({"prisoners": count.prisoners, "terms": terms, "chains": chains})
}

/// A game that has got under way.
fn sample(rules: &Rules) -> Result<Position> {
    let mut bot = Bot::new(&PlayerSpec::baseline(rules).1, rules)?;
    let mut rng = random::generator(0, Purpose::Check, &[]);
    let mut position = rules.after(&rules.random_opening(3, &mut rng));
    for _ in 0..SAMPLE_MOVES {
        position.play_chance(&mut rng);
        if position.turn().mover().is_some() {
            position = position.then(bot.analyze(&position)?.action);
        }
    }
    position.play_chance(&mut rng);
    Ok(position)
}
