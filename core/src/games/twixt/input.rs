//! What the network sees of a position, and how the board's symmetries move that.

use super::network::{Holes, STEPS, either, filed, moved, points};
use super::{Twixt, TwixtState, seen_by};
use crate::game::{Game, Point, Side, Symmetry};

/// A side's planes, in order: its pegs, its usable holes, the empty holes that would be linked to one of its pegs, what
/// is or would be joined to its one goal and to its other, and its links.
const GOALS: usize = 3;
const LINKS: usize = 5;
const SIDE_PLANES: usize = LINKS + STEPS.len();

/// The mover's, the opponent's, and whether the mover may swap.
pub const PLANES: usize = 2 * SIDE_PLANES + 1;

/// The mover's own frame is the network's, so the opponent's planes are transposed.
const FRAMES: [Side; 2] = Side::BOTH;

pub fn encode(game: &Twixt, state: &TwixtState, planes: &mut [f32]) {
    let (mut planes, mover) = (planes.chunks_exact_mut(game.size * game.size), state.next_side());
    for (side, frame) in [mover, !mover].into_iter().zip(FRAMES) {
        let network = &state.networks[side.index()];
        let [top, bottom] = [0, game.size - 1].map(|row| network.joined_to(row));
        let sets: [Holes; LINKS] = [network.pegs, network.usable, network.beside(&network.pegs), top, bottom];
        for (holes, plane) in sets.into_iter().chain(network.links).zip(planes.by_ref()) {
            points(holes).for_each(|at| plane[game.cell(seen_by(frame, at))] = 1.0);
        }
    }
    planes.for_each(|plane| plane.fill(f32::from(game.may_swap(state))));
}

/// A side holds the holes that are, or would be, joined to one of its goals. A hole that both could join is nobody's.
pub fn ownership(game: &Twixt, state: &TwixtState, mover: Side, cells: &mut [f32]) {
    for ((side, frame), sign) in [mover, !mover].into_iter().zip(FRAMES).zip([1.0, -1.0]) {
        let [top, bottom] = [0, game.size - 1].map(|row| state.networks[side.index()].joined_to(row));
        points(either(&top, &bottom)).for_each(|at| cells[game.cell(seen_by(frame, at))] += sign);
    }
}

/// The two mirror images and the half turn. A quarter turn would exchange the sides' goals.
pub fn symmetries(game: &Twixt) -> Vec<Symmetry> {
    let (cells, last) = (game.size * game.size, game.size - 1);
    // A place is one of the two sides, one of its planes, and a hole in that side's frame.
    let place = |index: usize| {
        let (side, plane) = (index / cells / SIDE_PLANES, index / cells % SIDE_PLANES);
        let at = seen_by(*FRAMES.get(side)?, game.point(index % cells));
        let is_on_board = |end: Point| end.x <= last && end.y <= last;
        (plane < LINKS || lower_end(plane, at).is_some_and(is_on_board)).then_some((side, plane, at))
    };
    let inputs: Vec<_> = (0..game.shape().inputs()).map(place).collect();
    let actions = [&inputs[..cells], &[None]].concat();
    let symmetry = |mirrors: [bool; 2]| {
        let image = |(side, plane, at): (usize, usize, Point)| {
            let [across, down] = [mirrors[side], mirrors[1 - side]];
            let mirrored =
                |Point { x, y }| Point { x: if across { last - x } else { x }, y: if down { last - y } else { y } };
            match (plane, lower_end(plane, at)) {
                (_, Some(end)) => {
                    let (kind, top) = filed([at, end].map(mirrored));
                    (side, LINKS + kind, top)
                }
                (GOALS.., None) if down => (side, 2 * GOALS + 1 - plane, mirrored(at)),
                _ => (side, plane, mirrored(at)),
            }
        };
        Symmetry::of_places(&inputs, &actions, image, [mirrors[1], mirrors[0] != mirrors[1]])
    };
    [[true, false], [true, true], [false, true]].map(symmetry).into()
}

/// The other end of the link at `top`, if `plane` is one of links.
fn lower_end(plane: usize, top: Point) -> Option<Point> {
    let (dx, dy) = STEPS[plane.checked_sub(LINKS)?];
    moved(top, dx, dy as i32)
}
