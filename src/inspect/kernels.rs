//! The first layer through training.

use std::path::{Path, PathBuf};

use super::{Stage, Subject};
use crate::Result;
use crate::report::kernels::{RGB, grid, save_gif, save_png, with_legend};
use crate::report::{Axis, Chart, Curves, Figure, Span};

/// Draws the last stage's kernels, their film and the number of dead ones, and lists the files.
pub fn draw(subject: &Subject, out: &Path) -> Result<Vec<PathBuf>> {
    let (model, mut files) = (&subject.last().model, Vec::new());
    let greys =
        (0..model.encoding().shape().input_planes).map(|plane| (format!("kernels-plane-{plane}.png"), [plane; 3]));
    for (name, planes) in std::iter::once(("kernels.png".to_owned(), RGB)).chain(greys) {
        save_png(&out.join(&name), &with_legend(&grid(&model.first_kernels(), planes), planes)?)?;
        files.push(out.join(name));
    }

    let frame = |Stage { games, model }: &Stage| {
        let image = with_legend(&grid(&model.first_kernels(), RGB), RGB)?;
        Ok((format!("{games} games, {} dead", model.dead_kernels()), image))
    };
    files.push(out.join("kernels.gif"));
    save_gif(&out.join("kernels.gif"), &subject.stages.iter().map(frame).collect::<Result<Vec<_>>>()?)?;

    let dead = subject.stages.iter().map(|stage| (stage.games as f64, stage.model.dead_kernels() as f64)).collect();
    let unit = format!("of {}", model.config().channels);
    let axes = [Axis { name: "Dead kernels", unit: &unit, span: Span::Count }; 2];
    let curves = vec![Curves::unnamed([dead, Vec::new()])];
    let chart = Chart { title: "The first layer", x_label: "Self-play games", axes, curves }.without_zeros();
    if chart.has_points(0) {
        files.extend(chart.save(out, "kernels-dead")?.files);
    }
    Ok(files)
}
