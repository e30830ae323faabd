//! The first layer as pictures, in the manner of FiveStone-Gongzhu: a tile for each kernel, scaled by itself.

use std::path::Path;

use image::{Rgb, RgbImage};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::figure::{encode_png, font};
use crate::nn::kernels::{DEAD_RANGE, Kernel};
use crate::{Error, Result, store};

/// The pixels of one weight, and of the white gap between two tiles.
const WEIGHT: u32 = 12;
const GAP: u32 = 12;

const CAPTION: u32 = 30;
const LEGEND_ROW: u32 = 20;
const LEAST_WIDTH: u32 = 280;
const FRAME_MILLISECONDS: u32 = 500;

/// The input planes that red, green and blue show. Most games begin with the mover's pieces and the opponent's.
pub const RGB: [usize; 3] = [2, 0, 1];

/// The `kernels` as a grid, with one of their `planes` in each of red, green and blue.
pub fn grid(kernels: &[Kernel], planes: [usize; 3]) -> RgbImage {
    let columns = (1..).find(|&columns: &usize| columns * columns >= kernels.len()).unwrap_or(1).next_power_of_two();
    let size = kernels.first().map_or(1, |kernel| kernel.size);
    let pitch = size as u32 * WEIGHT + GAP;
    let (width, height) = (columns as u32 * pitch + GAP, kernels.len().div_ceil(columns) as u32 * pitch + GAP);
    let mut image = RgbImage::from_pixel(width, height, Rgb([255; 3]));
    for (number, kernel) in kernels.iter().enumerate() {
        let (low, high) = kernel.range();
        let tile = RgbImage::from_fn(pitch - GAP, pitch - GAP, |x, y| {
            let cell = (y / WEIGHT) as usize * size + (x / WEIGHT) as usize;
            let weight = |plane: usize| kernel.weights.get(plane * size * size + cell).copied().unwrap_or(low);
            Rgb(planes.map(|plane| (255.0 * (weight(plane) - low) / (high - low).max(DEAD_RANGE)).round() as u8))
        });
        let [left, top] = [number % columns, number / columns].map(|place| i64::from(place as u32 * pitch + GAP));
        image::imageops::replace(&mut image, &tile, left, top);
    }
    image
}

/// A [`grid`] of these `planes` above a legend, which says what its colours mean.
pub fn with_legend(grid: &RgbImage, planes: [usize; 3]) -> Result<RgbImage> {
    let entries: Vec<_> = match planes {
        [only, _, _] if planes == [only; 3] => vec![(RGBColor(160, 160, 160), format!("Input plane {only}"))],
        [red, green, blue] => [(GREEN, green), (BLUE, blue), (RED, red)]
            .map(|(colour, plane)| (colour, format!("Input plane {plane}")))
            .into(),
    };
    let width = grid.width().max(LEAST_WIDTH);
    let height = grid.height() + (entries.len() as u32 + 1) * LEGEND_ROW + GAP;
    let mut image = RgbImage::from_pixel(width, height, Rgb([255; 3]));
    image::imageops::replace(&mut image, grid, i64::from((width - grid.width()) / 2), 0);

    let draw = |area: DrawingArea<BitMapBackend<'_>, Shift>| {
        let left = ((width - LEAST_WIDTH) / 2 + GAP) as i32;
        let top = |row: usize| (grid.height() + row as u32 * LEGEND_ROW) as i32;
        for (row, (colour, name)) in entries.iter().enumerate() {
            area.draw(&Rectangle::new([(left, top(row)), (left + 14, top(row) + 14)], colour.filled()))?;
            area.draw_text(name, &font(16), (left + 22, top(row)))?;
        }
        area.draw_text("Brighter is a greater weight", &font(16), (left, top(entries.len())))?;
        area.present()
    };
    draw(BitMapBackend::with_buffer(&mut image, (width, height)).into_drawing_area())
        .map_err(|error| Error::failure(format!("cannot draw the kernels: {error}")))?;
    Ok(image)
}

pub fn png(image: &RgbImage) -> Result<Vec<u8>> {
    encode_png(image).map_err(|error| Error::failure(format!("cannot draw the kernels: {error}")))
}

pub fn save_png(path: &Path, image: &RgbImage) -> Result<()> {
    store::write_atomically(path, &png(image)?)
}

/// An animation of `frames`, each under its caption.
pub fn save_gif(path: &Path, frames: &[(String, RgbImage)]) -> Result<()> {
    let encode = || -> Result<_, Box<dyn std::error::Error + Send + Sync>> {
        // The library writes animations only to a path.
        let draft = tempfile::NamedTempFile::new()?.into_temp_path();
        // A network may have grown.
        let (width, height) = frames.last().map_or((0, 0), |(_, image)| image.dimensions());
        let size = (width.max(LEAST_WIDTH), height + CAPTION);
        let area = BitMapBackend::gif(&draft, size, FRAME_MILLISECONDS)?.into_drawing_area();
        for (caption, image) in frames {
            area.fill(&WHITE)?;
            area.draw_text(caption, &font(18).pos(Pos::new(HPos::Center, VPos::Center)), (size.0 as i32 / 2, 20))?;
            for (x, y, &Rgb([red, green, blue])) in image.enumerate_pixels() {
                area.draw_pixel(
                    ((x + (size.0 - width) / 2) as i32, (y + CAPTION) as i32),
                    &RGBColor(red, green, blue),
                )?;
            }
            area.present()?;
        }
        drop(area);
        Ok(std::fs::read(&draft)?)
    };
    store::write_atomically(path, &encode().map_err(|error| Error::unwritable(path, error))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tile_is_scaled_by_itself_and_a_dead_one_is_black() {
        let kernels = [[-1.0, 3.0, 0.0], [-0.001, 0.003, 0.0], [0.0, 1e-9, 0.0]]
            .map(|weights| Kernel { size: 1, weights: weights.into() });
        let (image, far) = (grid(&kernels, RGB), 2 * GAP + WEIGHT);
        let pixels = [(GAP, GAP), (far, GAP), (GAP, far), (far, far)].map(|(x, y)| image[(x, y)].0);
        assert_eq!(pixels, [[64, 0, 255], [64, 0, 255], [0, 0, 0], [255; 3]]);
    }
}
