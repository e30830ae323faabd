//! A rectangle of styled characters to draw on.

use console::Style;

/// A column and a row of characters.
pub type Place = (usize, usize);

const BRAILLE: u32 = 0x2800;

/// The bit of each of a Braille character's 4 × 2 dots.
const BRAILLE_DOTS: [[u32; 2]; 4] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]];

#[derive(Default)]
pub struct Canvas(Vec<Vec<(char, Style)>>);

impl Canvas {
    /// Writes `text` with its middle, or the character after that, at a place.
    pub fn write(&mut self, (x, y): Place, text: &str, style: &Style) {
        for (letter, x) in text.chars().zip(x.saturating_sub(text.chars().count() / 2)..) {
            *self.cell((x, y)) = (letter, style.clone());
        }
    }

    /// Puts parentheses around what stands at a place, which may be a piece of several characters.
    pub fn bracket(&mut self, (x, y): Place) {
        let is_blank = |x: &usize| self.0.get(y).and_then(|row| row.get(*x)).is_none_or(|(c, _)| !c.is_alphanumeric());
        let left = (0..x).rev().find(is_blank).unwrap_or(x - 1);
        let right = (x + 1..).find(is_blank).unwrap_or(x + 1);
        self.write((left, y), "(", &Style::new());
        self.write((right, y), ")", &Style::new());
    }

    /// Draws what lies between two places: with box-drawing characters along a row or a column, else in Braille.
    pub fn line(&mut self, [(x0, y0), (x1, y1)]: [Place; 2], style: &Style) {
        if x0 == x1 || y0 == y1 {
            let stroke = if y0 == y1 { "─" } else { "│" };
            let places = (x0.min(x1)..=x0.max(x1)).flat_map(|x| (y0.min(y1)..=y0.max(y1)).map(move |y| (x, y)));
            return places.for_each(|place| self.write(place, stroke, style));
        }
        let steps = (2 * x0.abs_diff(x1)).max(4 * y0.abs_diff(y1));
        for step in 0..steps {
            let along = |from: usize, to: usize, dots: f32| {
                (dots * (from as f32 + 0.5 + (to as f32 - from as f32) * (step as f32 + 0.5) / steps as f32)) as usize
            };
            let (x, y) = (along(x0, x1, 2.0), along(y0, y1, 4.0));
            let cell = self.cell((x / 2, y / 4));
            let before = u32::from(cell.0).checked_sub(BRAILLE).filter(|&dots| dots <= 0xff).unwrap_or(0);
            *cell = (char::from_u32(BRAILLE + (before | BRAILLE_DOTS[y % 4][x % 2])).unwrap_or(' '), style.clone());
        }
    }

    pub fn rows(self) -> Vec<String> {
        let row = |cells: Vec<(char, Style)>| {
            cells.iter().map(|(letter, style)| style.apply_to(letter).to_string()).collect::<String>()
        };
        self.0.into_iter().map(row).collect()
    }

    fn cell(&mut self, (x, y): Place) -> &mut (char, Style) {
        self.0.resize_with(self.0.len().max(y + 1), Vec::new);
        let row = &mut self.0[y];
        row.resize(row.len().max(x + 1), (' ', Style::new()));
        &mut row[x]
    }
}
