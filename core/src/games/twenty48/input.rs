//! What the network sees of a board.

use super::board::{Board, CELLS, DIRECTIONS, LINES};
use crate::game::{Action, Shape, Symmetry};

/// One plane for the empty cells and one for each tile. The last has all tiles from 16,384 on.
const TILE_PLANES: usize = 15;

/// For each direction: the tiles that merge, those that move, the pairs that arise, and twice how the tile ahead compares.
const DIRECTION_PLANES: usize = 5;

pub const PLANES: usize = TILE_PLANES + DIRECTIONS.len() * DIRECTION_PLANES;

pub fn encode(board: &Board, planes: &mut [f32]) {
    let (tiles, directions) = planes.as_chunks_mut::<CELLS>().0.split_at_mut(TILE_PLANES);
    for (cell, &power) in board.0.iter().enumerate() {
        tiles[usize::from(power).min(TILE_PLANES - 1)][cell] = 1.0;
    }
    for (direction, planes) in directions.as_chunks_mut().0.iter_mut().enumerate() {
        encode_direction(board, direction, planes);
    }
}

fn encode_direction(board: &Board, direction: usize, planes: &mut [[f32; CELLS]; DIRECTION_PLANES]) {
    let [merged, moved, paired, doubled, rise] = planes;
    let slide = board.slide(direction);
    let pairs = slide.board.pairs();
    for (cell, &power) in board.0.iter().enumerate() {
        let bit = |cells: u16| f32::from(cells >> cell & 1);
        merged[cell] = bit(slide.merged);
        moved[cell] = bit(slide.moved) * f32::from(power) / 4.0;
        paired[cell] = bit(pairs);
    }
    for pair in LINES[direction].iter().flat_map(|line| line.windows(2)) {
        let [ahead, tile] = [pair[0], pair[1]].map(|cell| board.0[cell]);
        if tile > 0 {
            doubled[pair[1]] = f32::from(ahead == tile + 1);
            rise[pair[1]] = f32::from(ahead.saturating_sub(tile)) / 4.0;
        }
    }
}

/// Turning the board also turns the directions, and so permutes the actions and their planes.
pub fn symmetries(shape: Shape) -> Vec<Symmetry> {
    let with_directions = |of_grid: Symmetry| {
        let moved = |cell: usize| of_grid.cell(cell, CELLS);
        let turned = LINES.map(|lines| {
            let image = lines[0].map(moved);
            LINES.iter().position(|lines| lines.contains(&image)).expect("a line turns into a line")
        });
        let plane_of = |plane: usize| match plane.checked_sub(TILE_PLANES) {
            None => plane,
            Some(own) => TILE_PLANES + turned[own / DIRECTION_PLANES] * DIRECTION_PLANES + own % DIRECTION_PLANES,
        };
        let inputs = (0..shape.inputs()).map(|input| plane_of(input / CELLS) * CELLS + moved(input % CELLS));
        Symmetry::new(inputs.collect(), turned.map(Action::new).into(), of_grid.rotates(), of_grid.flips())
    };
    Symmetry::of_square(shape).into_iter().map(with_directions).collect()
}
