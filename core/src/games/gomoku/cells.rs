//! Sets of cells in the order of the actions and of the input.
//!
//! A loop over set bits ends at a branch that cannot be predicted, so whole bytes are looked up in tables.

use super::lines::MAX_SIZE;
use crate::game::Action;

/// For each byte, its set bits, lowest first, and their count.
static SET_BITS: [([u16; 8], u16); 256] = {
    let mut table = [([0; 8], 0); 256];
    let mut byte = 0;
    while byte < table.len() {
        let (bits, count) = &mut table[byte];
        let mut rest = byte;
        while rest != 0 {
            bits[*count as usize] = rest.trailing_zeros() as u16;
            *count += 1;
            rest &= rest - 1;
        }
        byte += 1;
    }
    table
};

/// The bits of each number below 16, lowest first.
static NIBBLES: [[f32; 4]; 16] = {
    let mut table = [[0.0; 4]; 16];
    let mut place = 0;
    while place < 4 * table.len() {
        let (nibble, bit) = (place / 4, place % 4);
        table[nibble][bit] = (nibble >> bit & 1) as f32;
        place += 1;
    }
    table
};

/// A bit for each cell.
#[derive(Clone, Copy, Debug)]
pub struct Cells([u8; (MAX_SIZE * MAX_SIZE).div_ceil(8)]);

impl Cells {
    pub const EMPTY: Self = Self([0; _]);

    pub fn insert(&mut self, cell: usize) {
        self.0[cell / 8] |= 1 << (cell % 8);
    }

    /// Overwrites a `plane` with 1 for each of its cells and 0 for the others.
    pub fn write_plane(&self, plane: &mut [f32]) {
        let numbers = |byte: u8| [NIBBLES[usize::from(byte & 0xf)], NIBBLES[usize::from(byte >> 4)]];
        let (eights, rest) = plane.as_chunks_mut::<8>();
        for (eight, &byte) in eights.iter_mut().zip(&self.0) {
            eight.copy_from_slice(numbers(byte).as_flattened());
        }
        for (bit, number) in rest.iter_mut().enumerate() {
            *number = f32::from(self.0[eights.len()] >> bit & 1);
        }
    }
}

/// Appends, in rising order, the action of each of a board's `cells` that is in neither of the `taken` sets.
pub fn push_empty(taken: &[Cells; 2], cells: usize, actions: &mut Vec<Action>) {
    let bytes = cells.div_ceil(8);
    let mut len = actions.len();
    actions.resize(len + 8 * bytes, Action(0));
    let room = actions.as_mut_slice();
    // Each byte writes eight actions, and the next one overwrites those that do not count.
    for (place, (black, white)) in taken[0].0[..bytes].iter().zip(&taken[1].0).enumerate() {
        let (bits, count) = &SET_BITS[usize::from(!(black | white))];
        room[len..][..8].copy_from_slice(&bits.map(|bit| Action(8 * place as u16 + bit)));
        len += usize::from(*count);
    }
    let beyond_board = 8 * bytes - cells;
    actions.truncate(len - beyond_board);
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::random::{self, Purpose};

    #[test]
    fn actions_and_planes_show_the_cells_of_a_board_of_any_size() {
        let mut rng = random::generator(0, Purpose::Check, &[]);
        for cells in 1..=MAX_SIZE * MAX_SIZE {
            let owners: Vec<usize> = (0..cells).map(|_| rng.random_range(0..3)).collect();
            let mut sets = [Cells::EMPTY; 3];
            owners.iter().enumerate().for_each(|(cell, &owner)| sets[owner].insert(cell));

            let mut actions = vec![Action::new(999)];
            push_empty(&[sets[0], sets[1]], cells, &mut actions);
            let empty = (0..cells).filter(|&cell| owners[cell] == 2);
            assert_eq!(actions, std::iter::once(999).chain(empty).map(Action::new).collect::<Vec<_>>());

            let mut plane = vec![9.0; cells];
            sets[0].write_plane(&mut plane);
            assert_eq!(plane, owners.iter().map(|&owner| f32::from(owner == 0)).collect::<Vec<_>>());
        }
    }
}
