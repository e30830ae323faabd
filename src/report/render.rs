//! Charts as PNG and SVG, with a font that is built in.

use std::error::Error;
use std::sync::LazyLock;

use image::codecs::png::PngEncoder;
use image::{ColorType, ImageEncoder, RgbImage};
use plotters::prelude::*;

use super::chart::{Chart, FONT};

/// A PNG has this many pixels for each SVG unit.
const PIXELS: u32 = 2;

/// It is drawn this much larger and then shrunk, because the library does not smooth thick lines.
const OVERSAMPLING: u32 = 2;

static HAS_FONT: LazyLock<bool> =
    LazyLock::new(|| plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular()).is_ok());

fn load_font() -> Result<(), &'static str> {
    if *HAS_FONT { Ok(()) } else { Err("the built-in font cannot be read") }
}

pub fn svg(chart: &Chart<'_>) -> Result<String, Box<dyn Error>> {
    load_font()?;
    let mut text = String::new();
    chart.draw(&SVGBackend::with_string(&mut text, chart.size()).into_drawing_area(), 1)?;
    Ok(text)
}

pub fn png(chart: &Chart<'_>) -> Result<Vec<u8>, Box<dyn Error>> {
    load_font()?;
    let (width, height) = (chart.size().0 * PIXELS, chart.size().1 * PIXELS);
    let mut large = RgbImage::new(width * OVERSAMPLING, height * OVERSAMPLING);
    let size = large.dimensions();
    chart.draw(&BitMapBackend::with_buffer(&mut large, size).into_drawing_area(), PIXELS * OVERSAMPLING)?;
    let mut bytes = Vec::new();
    PngEncoder::new(&mut bytes).write_image(
        &image::imageops::thumbnail(&large, width, height),
        width,
        height,
        ColorType::Rgb8,
    )?;
    Ok(bytes)
}
