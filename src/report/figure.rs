//! Pictures as PNG and SVG, with a font that is built in.

use std::error::Error as AnyError;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use image::codecs::png::PngEncoder;
use image::{ColorType, ImageEncoder, RgbImage};
use plotters::coord::Shift;
use plotters::prelude::*;

use crate::{Error, Result, store};

const FONT: &str = "sans-serif";

/// A PNG has this many pixels for each SVG unit.
const PIXELS: u32 = 2;

/// It is drawn this much larger and then shrunk, because the library does not smooth thick lines.
const OVERSAMPLING: u32 = 2;

pub const INK: RGBColor = RGBColor(50, 50, 50);
pub const GRID: RGBColor = RGBColor(230, 230, 230);

/// Okabe and Ito's colours, which readers with any colour vision can tell apart, and a grey.
const PALETTE: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
    RGBColor(150, 150, 150),
];

pub type Drawn<B> = Result<(), DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;

/// A figure's two files, and the text of its SVG.
pub struct Saved {
    pub files: [PathBuf; 2],
    pub svg: String,
}

pub trait Figure: Sized {
    /// In SVG units.
    fn size(&self) -> (u32, u32);

    /// Draws on a white area that is `scale` times [`Self::size`].
    fn draw<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>, scale: u32) -> Drawn<B>;

    /// Writes `name.svg` and `name.png`, unless such a file is somebody else's.
    fn save(&self, folder: &Path, name: &str) -> Result<Saved> {
        let [png_path, svg_path] = ["png", "svg"].map(|extension| folder.join(format!("{name}.{extension}")));
        refuse_foreign(&svg_path, SIGNATURE, &[&png_path])?;
        let svg = svg(self).map_err(|error| Error::unwritable(&svg_path, error))?;
        store::write_atomically(&svg_path, svg.as_bytes())?;
        store::write_atomically(&png_path, &png(self).map_err(|error| Error::unwritable(&png_path, error))?)?;
        Ok(Saved { files: [png_path, svg_path], svg })
    }
}

/// What the SVG of every figure holds, in all versions.
const SIGNATURE: &str = r##"opacity="1" fill="#FFFFFF" stroke="none"/>"##;

/// Refuses to replace a `file` and its `companions`, which are written after it, unless it bears a `signature` or lies
/// in a run's or a study's own folder for such files.
pub fn refuse_foreign(file: &Path, signature: &str, companions: &[&Path]) -> Result<()> {
    let owner = file.ancestors().nth(2).unwrap_or(file);
    let is_signed = || store::read(file).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(signature));
    match [file].iter().chain(companions).find(|path| path.exists()) {
        Some(path) if !store::has_been_locked(owner) && !is_signed() => Err(Error::input(format!(
            "{} is not one of this program's charts or reports; move it, or choose another folder with --out",
            path.display()
        ))),
        _ => Ok(()),
    }
}

/// Beyond the palette, hues that are a golden angle apart.
pub fn colour(number: usize) -> RGBColor {
    let (red, green, blue) = HSLColor((number as f64 * 0.382).fract(), 0.7, 0.35).to_backend_color().rgb;
    PALETTE.get(number).copied().unwrap_or(RGBColor(red, green, blue))
}

/// The room that a text needs. A viewer of an SVG may take a wider font than the built-in one.
pub fn width(text: &str, size: u32) -> i32 {
    font(size).font.box_size(text).map_or(0, |(width, _)| width as i32 * 11 / 10)
}

pub fn font(size: u32) -> TextStyle<'static> {
    static LOADED: LazyLock<bool> =
        LazyLock::new(|| plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular()).is_ok());
    assert!(*LOADED, "the built-in font can be read");
    (FONT, size).into_font().color(&INK)
}

/// A text without as much of its middle as keeps it from fitting into `room`.
pub fn shorten(text: &str, size: u32, room: i32) -> String {
    let chars: Vec<_> = text.chars().collect();
    let cut = |kept: usize| chars[..kept].iter().chain(&['…']).chain(&chars[chars.len() - kept..]).collect();
    let mut versions = std::iter::once(text.to_owned()).chain((0..chars.len() / 2).rev().map(cut));
    versions.find(|version| width(version, size) <= room).unwrap_or_default()
}

pub fn encode_png(image: &RgbImage) -> image::ImageResult<Vec<u8>> {
    let mut bytes = Vec::new();
    PngEncoder::new(&mut bytes).write_image(image, image.width(), image.height(), ColorType::Rgb8)?;
    Ok(bytes)
}

fn draw<B: DrawingBackend>(figure: &impl Figure, backend: B, scale: u32) -> Drawn<B> {
    let area = backend.into_drawing_area();
    area.fill(&WHITE)?;
    figure.draw(&area, scale)?;
    area.present()
}

fn svg(figure: &impl Figure) -> Result<String, Box<dyn AnyError + Send + Sync>> {
    let mut text = String::new();
    draw(figure, SVGBackend::with_string(&mut text, figure.size()), 1)?;
    // The library escapes markup, but XML has no way at all to write these.
    Ok(text.replace(|c: char| (c.is_control() && c != '\n') || matches!(c, '\u{fffe}' | '\u{ffff}'), " "))
}

fn png(figure: &impl Figure) -> Result<Vec<u8>, Box<dyn AnyError + Send + Sync>> {
    let (width, height) = (figure.size().0 * PIXELS, figure.size().1 * PIXELS);
    let mut large = RgbImage::new(width * OVERSAMPLING, height * OVERSAMPLING);
    let size = large.dimensions();
    draw(figure, BitMapBackend::with_buffer(&mut large, size), PIXELS * OVERSAMPLING)?;
    Ok(encode_png(&RgbImage::from_fn(width, height, |x, y| mean_of_block(&large, x, y)))?)
}

/// The library's general scaling would take a second of a run for every set of charts.
fn mean_of_block(large: &RgbImage, x: u32, y: u32) -> image::Rgb<u8> {
    const AREA: u32 = OVERSAMPLING * OVERSAMPLING;
    let mut sums = [AREA / 2; 3];
    for place in 0..AREA {
        let pixel = large[(x * OVERSAMPLING + place % OVERSAMPLING, y * OVERSAMPLING + place / OVERSAMPLING)];
        sums.iter_mut().zip(pixel.0).for_each(|(sum, channel)| *sum += u32::from(channel));
    }
    sums.map(|sum| (sum / AREA) as u8).into()
}
