//! What a player thinks of a position, as the page gets it. In a duel every value takes the first side's view.
//! In any other game, the values are the mover's and `returns` has everybody's.

use serde_json::{Value, json};

use super::picture::{origin, point};
use crate::game::{self, Action, Position, Side};
use crate::search::{Candidate, SearchResult};

const LINE_MOVES: usize = 8;
const CANDIDATES: usize = 5;

/// Moves with less of the policy than this are not sent.
const NEGLIGIBLE: f32 = 0.001;

pub fn describe(position: &Position, result: &SearchResult) -> Value {
    let viewer = position.turn().mover().filter(|_| position.kind().is_duel()).unwrap_or(Side::First);
    let for_first = |value: f32| game::Value::of(viewer, value).to(Side::First);
    let candidate = |candidate: &Candidate| {
        json!({
            "move": position.action_name(candidate.action), "visits": candidate.visits, "prior": candidate.prior,
            "value": for_first(candidate.value), "lead": candidate.lead.map(for_first), "mate": candidate.mate,
            "line": position.line_names(&candidate.line[..candidate.line.len().min(LINE_MOVES)]),
        })
    };
    json!({
        "move": position.action_name(result.action), "value": result.value.map(for_first), "returns": result.returns, "mate": result.mate,
        "policy": policy(position, &result.policy), "line": steps(position, &result.line, &result.line_visits),
        "lead": result.lead.map(for_first),
        "ownership": result.ownership.as_ref().map(|cells| cells.iter().copied().map(for_first).collect::<Vec<_>>()),
        "candidates": result.candidates.iter().take(CANDIDATES).map(candidate).collect::<Value>(),
        "visits": result.simulations, "resigns": result.resigns, "is_memory_full": result.is_memory_full,
    })
}

/// Each move with its probability, the likeliest first.
pub fn policy(position: &Position, policy: &[(Action, f32)]) -> Value {
    let mut policy = policy.to_vec();
    policy.retain(|&(_, probability)| probability >= NEGLIGIBLE);
    policy.sort_by(|a, b| b.1.total_cmp(&a.1));
    policy.into_iter().map(|(action, probability)| json!([position.action_name(action), probability])).collect()
}

/// The moves of a `line`, each with its place on the board and its `visits`.
pub fn steps(position: &Position, line: &[Action], visits: &[u32]) -> Value {
    let step = |later: &mut Position, (&action, visits): (&Action, &u32)| {
        let side = later.turn().mover();
        let picture = later.picture();
        let target = picture.targets.iter().find(|target| target.action == action);
        let at = target.map(|target| point(target.at));
        let from = target.and_then(|target| origin(&picture, target));
        let name = later.action_name(action);
        later.play(action);
        Some(json!({"move": name, "side": side.map(Side::index), "visits": visits, "at": at, "from": from}))
    };
    line.iter().zip(visits).take(LINE_MOVES).scan(position.clone(), step).collect()
}
