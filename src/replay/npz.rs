//! A dataset as NumPy's `.npz`: a zip archive with an `.npy` file for each array.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use rawzip::{CompressionMethod, ZipArchiveWriter};

use super::Dataset;
use crate::{Error, Result, Stop, store};

/// The samples that are in memory at a time.
const BATCH_SIZE: usize = 1024;

type Written = Result<(), Box<dyn std::error::Error + Send + Sync>>;

/// The array that holds booleans. All others hold 32-bit floats.
const MASK: &str = "legal";

impl Dataset {
    /// Writes its [arrays](crate::Samples::arrays) as a compressed `.npz` file. A file of that name is replaced.
    ///
    /// # Errors
    /// If it is empty, the file cannot be written, or a stop is requested first.
    pub fn save_npz(&self, path: impl AsRef<Path>, stop: &Stop) -> Result<()> {
        if self.is_empty() {
            return Err(Error::input("the run has no position to learn from yet"));
        }
        let written = store::write_atomically_with(path.as_ref(), &|file| {
            self.write_archive(file, stop).map_err(io::Error::other)
        });
        written.or_else(|error| stop.check().and(Err(error)))
    }

    fn write_archive(&self, file: &mut File, stop: &Stop) -> Written {
        let mut archive = ZipArchiveWriter::new(BufWriter::new(file));
        for (name, mut axes, _) in self.batch(0..1)?.arrays(self.shape()) {
            axes[0] = self.len();
            let path = format!("{name}.npy");
            let (mut entry, sizes) = archive.new_file(&path).compression_method(CompressionMethod::DEFLATE).start()?;
            let mut writer = sizes.wrap(DeflateEncoder::new(&mut entry, Compression::fast()));
            self.write_array(name, &axes, &mut writer, stop)?;
            let (encoder, descriptor) = writer.finish()?;
            encoder.finish()?;
            entry.finish(descriptor)?;
        }
        Ok(archive.finish()?.flush()?)
    }

    /// An archive holds one file after the other, so the samples are made anew for each array.
    fn write_array(&self, name: &str, axes: &[usize], writer: &mut impl Write, stop: &Stop) -> Written {
        writer.write_all(&header(if name == MASK { "|b1" } else { "<f4" }, axes))?;
        for start in (0..self.len()).step_by(BATCH_SIZE) {
            stop.check()?;
            let samples = self.batch(start..start + BATCH_SIZE)?;
            let (.., numbers) = samples.arrays(self.shape()).find(|array| array.0 == name).expect("batches are alike");
            if name == MASK {
                writer.write_all(&numbers.iter().map(|&number| number as u8).collect::<Vec<_>>())?;
            } else {
                writer.write_all(bytemuck::cast_slice(numbers))?;
            }
        }
        Ok(())
    }
}

/// The header of version 1.0 of the format, which is padded so that the numbers begin at a multiple of 64 bytes.
fn header(number_type: &str, axes: &[usize]) -> Vec<u8> {
    const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
    let lengths: String = axes.iter().map(|length| format!("{length},")).collect();
    let fields = format!("{{'descr': '{number_type}', 'fortran_order': False, 'shape': ({lengths})}}");
    let start = MAGIC.len() + size_of::<u16>();
    let length = (start + fields.len() + 1).next_multiple_of(64) - start;
    [MAGIC, &(length as u16).to_le_bytes(), format!("{fields:0$}\n", length - 1).as_bytes()].concat()
}
