//! Planes of numbers, packed for their way to a device.

const BITS: usize = u32::BITS as usize;

/// Planes of equal length that are mostly zero, or mostly one value, as a game's input and a policy are.
///
/// A plane becomes a bit for each cell that is not zero, followed by the values of those cells. If the values agree
/// there is only one, which a reader can tell by the plane's length.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PackedPlanes {
    /// Where each plane ends among the `words`.
    ends: Vec<u32>,
    words: Vec<u32>,
}

impl PackedPlanes {
    /// Packs `numbers` as planes of so many `cells`.
    pub fn new(numbers: &[f32], cells: usize) -> Self {
        let mut packed = Self::default();
        packed.extend(numbers, cells);
        packed
    }

    /// The planes of several `parts` as one array: where each plane begins in it, where the last one ends, and the
    /// planes themselves.
    pub fn concatenate(parts: &[&Self]) -> Vec<u32> {
        let table_len = parts.iter().map(|part| part.len()).sum::<usize>() + 1;
        let words_len = parts.iter().map(|part| part.words.len()).sum::<usize>();
        let mut array = Vec::with_capacity(table_len + words_len);
        array.push(table_len as u32);
        for part in parts {
            let start = array[array.len() - 1];
            array.extend(part.ends.iter().map(|end| start + end));
        }
        parts.iter().for_each(|part| array.extend_from_slice(&part.words));
        array
    }

    /// The number of planes.
    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(super) fn clear(&mut self) {
        self.ends.clear();
        self.words.clear();
    }

    pub(super) fn extend(&mut self, numbers: &[f32], cells: usize) {
        for plane in numbers.chunks_exact(cells) {
            self.words.extend(plane.chunks(BITS).map(mask));
            let mut values = plane.iter().copied().filter(|&number| number != 0.0);
            if let Some(first) = values.next() {
                self.words.push(first.to_bits());
                if !has_only(plane, first) {
                    self.words.extend(values.map(f32::to_bits));
                }
            }
            self.ends.push(self.words.len() as u32);
        }
    }
}

/// Whether every cell is zero or has this `value`.
fn has_only(plane: &[f32], value: f32) -> bool {
    // Without an early exit the loop is vectorised.
    plane.iter().fold(true, |agree, &number| agree & ((number == 0.0) | (number == value)))
}

/// A bit for each of up to 32 `numbers` that is not zero.
fn mask(numbers: &[f32]) -> u32 {
    // A table is vectorised without the variable shifts that the oldest processors lack.
    const BIT: [u32; BITS] = {
        let mut table = [1; BITS];
        let mut bit = 0;
        while bit < BITS {
            table[bit] <<= bit;
            bit += 1;
        }
        table
    };
    numbers.iter().zip(BIT).fold(0, |mask, (&number, bit)| mask | if number == 0.0 { 0 } else { bit })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plane_is_a_mask_with_no_value_with_one_or_with_one_for_each_bit() {
        let first = PackedPlanes::new(&[0.0, 0.5, 0.5, 0.0, 0.0, 0.0, 0.0, 0.0], 4);
        let second = PackedPlanes::new(&[1.0, 0.0, 0.0, 2.0], 4);
        let [half, one, two] = [0.5, 1.0, 2.0].map(f32::to_bits);
        assert_eq!(PackedPlanes::concatenate(&[&first, &second]), [4, 6, 7, 10, 0b0110, half, 0, 0b1001, one, two]);
    }
}
