//! A position's picture and its moves as JSON. `web/types.d.ts` has the other side.

use serde_json::{Value, json};

use crate::game::{Action, Die, Line, Picture, Piece, Point, Position, Reserve, Rules, Side, Target, Turn};

/// Adds a position's `legal` moves to its `line`, and at a turn of chance their `probabilities`.
pub fn add_legal(position: &Position, line: &mut Value) {
    line["legal"] = position.legal_actions().into_iter().map(|action| position.action_name(action)).collect();
    if position.turn() == Turn::Chance {
        line["probabilities"] = position.outcomes().into_iter().map(|(_, probability)| probability).collect();
    }
}

/// The index of the side that makes each of a game's `actions`, or `None` for an outcome of chance.
pub fn movers(rules: &Rules, actions: &[Action]) -> Vec<Option<usize>> {
    let play = |position: &mut Position, &action: &Action| {
        let mover = position.turn().mover();
        position.play(action);
        Some(mover.map(Side::index))
    };
    actions.iter().scan(rules.start(), play).collect()
}

pub fn point(Point { x, y }: Point) -> [usize; 2] {
    [x, y]
}

/// The first of a move's two clicks. The page counts the reserves as one more row below the grid.
pub fn origin(picture: &Picture, target: &Target) -> Option<[usize; 2]> {
    target.from.map(point).or(target.reserve.map(|number| [number, picture.rows.len()]))
}

pub fn picture(position: &Position) -> Value {
    let picture = position.picture();
    let points = |points: &[Point]| points.iter().copied().map(point).collect::<Vec<_>>();
    let line = |line: &Line| json!({"ends": line.ends.map(point), "side": line.side.map(Side::index)});
    let piece = |&Piece { at, side, kind, number }: &Piece| json!({"at": point(at), "side": side.index(), "kind": kind, "number": number});
    let reserve =
        |&Reserve { side, kind, count }: &Reserve| json!({"side": side.index(), "kind": kind, "count": count});
    let die = |&Die { pips, is_played }: &Die| json!({"pips": pips, "is_played": is_played});
    let caption = |(at, text): &(Point, String)| json!({"at": point(*at), "text": text});
    let target = |target: &Target| json!({"move": position.action_name(target.action), "at": point(target.at), "from": origin(&picture, target)});
    json!({
        "grid": format!("{:?}", picture.grid).to_lowercase(),
        "columns": picture.columns,
        "rows": picture.rows,
        "sides": position.kind().sides().map(|side| picture.side_name(side)).collect::<Value>(),
        "pieces": picture.pieces.iter().map(piece).collect::<Value>(),
        "reserves": picture.reserves.iter().map(reserve).collect::<Value>(),
        "dice": picture.dice.iter().map(die).collect::<Value>(),
        "captions": picture.captions.iter().map(caption).collect::<Value>(),
        "targets": picture.targets.iter().map(target).collect::<Value>(),
        "lines": picture.lines.iter().map(line).collect::<Value>(),
        "guides": picture.guides.iter().map(line).collect::<Value>(),
        "marks": points(&picture.marks),
        "absent": points(&picture.absent),
        "barred": points(&picture.barred),
        "remark": picture.remark,
        "territory": picture.count.as_ref().map(|count| count.territory.each_ref().map(|own| points(own))),
        "dead": picture.count.as_ref().map(|count| points(&count.dead)),
    })
}
