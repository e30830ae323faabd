//! Pictures as PNG, SVG and PDF, with a font that is built in.

use std::error::Error as AnyError;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use image::codecs::png::PngEncoder;
use image::{ColorType, ImageEncoder, RgbImage};
use plotters::coord::Shift;
use plotters::prelude::*;
use svg2pdf::{ConversionOptions, PageOptions, usvg};

use crate::{Error, Result, store};

const FONT: &str = "sans-serif";

/// A PNG has this many pixels for each SVG unit.
const PIXELS: u32 = 2;

/// A PNG is drawn this much larger and then shrunk, because the library does not smooth thick lines.
const OVERSAMPLING: u32 = 2;

/// A figure that is narrower than this shrinks its lettering and its lines, but to no less than this share, at which
/// ticks have 7 points.
const FULL_SIZE_WIDTH: f64 = 560.0;
const LEAST_ZOOM: f64 = 2.0 / 3.0;

pub const INK: RGBColor = RGBColor(50, 50, 50);
pub const GRID: RGBColor = RGBColor(230, 230, 230);

/// Okabe and Ito's seven colours, which readers with any colour vision can tell apart, a grey, and four that are unlike them.
const PALETTE: [RGBColor; 12] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
    RGBColor(150, 150, 150),
    RGBColor(136, 34, 85),
    RGBColor(140, 210, 70),
    RGBColor(120, 60, 220),
    RGBColor(120, 95, 20),
];

pub type Drawn<B> = Result<(), DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;

/// A width and a height in SVG units, of which an inch has [`UNITS_PER_INCH`].
pub type Size = (u32, u32);

pub const UNITS_PER_INCH: f32 = 96.0;

/// A figure's files, of which the PNG is the first, and the text of its SVG.
pub struct Saved {
    pub files: Vec<PathBuf>,
    pub svg: String,
}

pub trait Figure: Sized {
    /// Unless another is chosen.
    fn size(&self) -> Size;

    /// Draws on a white area, which has `scale` pixels for each SVG unit.
    fn draw<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>, scale: u32) -> Drawn<B>;

    /// Writes `name.svg` and `name.png`, unless such a file is somebody else's.
    fn save(&self, folder: &Path, name: &str) -> Result<Saved> {
        save(self, folder, name, None)
    }

    /// Writes `name.svg`, `name.png` and `name.pdf`.
    fn save_for_print(&self, folder: &Path, name: &str, size: Option<Size>) -> Result<Saved> {
        let [pdf_path, svg_path] = ["pdf", "svg"].map(|extension| folder.join(format!("{name}.{extension}")));
        refuse_foreign(&svg_path, SIGNATURE, &[&pdf_path])?;
        let mut saved = save(self, folder, name, size)?;
        store::write_atomically(&pdf_path, &pdf(&saved.svg).map_err(|error| Error::unwritable(&pdf_path, error))?)?;
        saved.files.push(pdf_path);
        Ok(saved)
    }
}

fn save(figure: &impl Figure, folder: &Path, name: &str, chosen: Option<Size>) -> Result<Saved> {
    let size = chosen.unwrap_or_else(|| figure.size());
    let canvas = chosen.map_or(size, canvas_for);
    let [png_path, svg_path] = ["png", "svg"].map(|extension| folder.join(format!("{name}.{extension}")));
    refuse_foreign(&svg_path, SIGNATURE, &[&png_path])?;
    let svg = svg(figure, canvas, size).map_err(|error| Error::unwritable(&svg_path, error))?;
    store::write_atomically(&svg_path, svg.as_bytes())?;
    store::write_atomically(&png_path, &png(figure, canvas).map_err(|error| Error::unwritable(&png_path, error))?)?;
    Ok(Saved { files: vec![png_path, svg_path], svg })
}

/// The room in which a figure is drawn, to be shown at this `size`.
fn canvas_for(size: Size) -> Size {
    let zoom = (f64::from(size.0) / FULL_SIZE_WIDTH).clamp(LEAST_ZOOM, 1.0);
    [size.0, size.1].map(|length| (f64::from(length) / zoom).round() as u32).into()
}

/// The width and the height of an area, in SVG units.
pub fn extent<B: DrawingBackend>(area: &DrawingArea<B, Shift>, scale: u32) -> (i32, i32) {
    let (width, height) = area.dim_in_pixel();
    ((width / scale) as i32, (height / scale) as i32)
}

/// Writes a title, unless it is empty, and returns the area below it.
pub fn below_title<B: DrawingBackend>(
    area: &DrawingArea<B, Shift>,
    title: &str,
    scale: u32,
) -> Result<DrawingArea<B, Shift>, DrawingAreaErrorKind<B::ErrorType>> {
    if title.is_empty() {
        return Ok(area.clone());
    }
    let (room, _) = extent(area, scale);
    let size = (14..=20).rev().find(|&size| width(title, size) <= room).unwrap_or(14);
    area.margin(8 * scale, 0, 0, 0).titled(&shorten(title, size, room), font(size * scale))
}

/// What the SVG of every figure holds, in all versions.
pub const SIGNATURE: &str = r##"opacity="1" fill="#FFFFFF" stroke="none"/>"##;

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

/// A text that fits into `room`. Settings such as `flip=true, shift_max=2` first lose the ends of their keys, and then
/// any text loses its middle.
pub fn shorten(text: &str, size: u32, room: i32) -> String {
    const LONGEST_KEY: usize = 30;
    let chars: Vec<_> = text.chars().collect();
    let cut = |kept: usize| chars[..kept].iter().chain(&['…']).chain(&chars[chars.len() - kept..]).collect();
    let abbreviated = (1..=chars.len().min(LONGEST_KEY)).rev().map(|kept| with_short_keys(text, kept));
    let mut versions = [text.to_owned()].into_iter().chain(abbreviated).chain((0..chars.len() / 2).rev().map(cut));
    versions.find(|version| width(version, size) <= room).unwrap_or_default()
}

fn with_short_keys(text: &str, kept: usize) -> String {
    let abbreviate = |part: &str| match part.split_once('=') {
        Some((key, value)) if key.chars().count() > kept + 1 => format!("{key:.kept$}…={value}"),
        _ => part.to_owned(),
    };
    text.split(", ").map(abbreviate).collect::<Vec<_>>().join(", ")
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

fn svg(figure: &impl Figure, canvas: Size, size: Size) -> Result<String, Box<dyn AnyError + Send + Sync>> {
    let mut text = String::new();
    draw(figure, SVGBackend::with_string(&mut text, canvas), 1)?;
    let attributes = |(width, height): Size| format!(r#"width="{width}" height="{height}""#);
    let text = text.replacen(&attributes(canvas), &attributes(size), 1);
    // The library escapes markup, but XML has no way at all to write these.
    Ok(text.replace(|c: char| (c.is_control() && c != '\n') || matches!(c, '\u{fffe}' | '\u{ffff}'), " "))
}

fn pdf(svg: &str) -> Result<Vec<u8>, Box<dyn AnyError + Send + Sync>> {
    let mut options = usvg::Options::default();
    options.fontdb_mut().load_font_data(dejavu::sans::regular().to_vec());
    options.fontdb_mut().set_sans_serif_family("DejaVu Sans");
    let tree = usvg::Tree::from_str(svg, &options)?;
    let page = PageOptions { dpi: UNITS_PER_INCH };
    Ok(svg2pdf::to_pdf(&tree, ConversionOptions::default(), page).map_err(|error| error.to_string())?)
}

fn png(figure: &impl Figure, size: Size) -> Result<Vec<u8>, Box<dyn AnyError + Send + Sync>> {
    let (width, height) = (size.0 * PIXELS, size.1 * PIXELS);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dozen_curves_have_colours_that_are_far_apart() {
        let channels = |RGBColor(red, green, blue)| [red, green, blue].map(f64::from);
        for later in 0..12 {
            for earlier in 0..later {
                let pairs = channels(colour(earlier)).into_iter().zip(channels(colour(later)));
                let distance = pairs.map(|(one, other)| (one - other).powi(2)).sum::<f64>().sqrt();
                assert!(distance > 60.0, "{earlier} and {later} are {distance} apart");
            }
        }
    }

    #[test]
    fn settings_that_are_shortened_keep_their_values() {
        let short = "lear…=0.001, simu…=16";
        assert_eq!(shorten("learning_rate=0.001, simulations=16", 14, width(short, 14)), short);
        assert_eq!(shorten("a name without settings", 14, width("a n…ngs", 14)), "a n…ngs");
    }
}
