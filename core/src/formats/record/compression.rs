//! Files whose names end in `.gz` or `.zst`.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::format::has_extension;

pub fn is_compressed(path: &Path) -> bool {
    has_extension(path, "gz") || has_extension(path, "zst")
}

/// What the `bytes` of a file of this name hold.
pub fn decompress<'a>(path: &Path, bytes: impl Read + 'a) -> Box<dyn Read + 'a> {
    if has_extension(path, "gz") {
        Box::new(MultiGzDecoder::new(bytes))
    } else if has_extension(path, "zst") {
        Box::new(ZstdFrames { input: BufReader::new(bytes), frame: FrameDecoder::new() })
    } else {
        Box::new(bytes)
    }
}

/// The library's reader stops after one frame. Lichess's files have many, with skippable ones between them.
struct ZstdFrames<R> {
    input: BufReader<R>,
    frame: FrameDecoder,
}

impl<R: Read> ZstdFrames<R> {
    fn begin_frame(&mut self) -> io::Result<()> {
        match self.frame.reset(&mut self.input) {
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. })) => {
                io::copy(&mut self.input.by_ref().take(length.into()), &mut io::sink()).map(drop)
            }
            other => other.map_err(damaged),
        }
    }
}

impl<R: Read> Read for ZstdFrames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                self.frame.decode_blocks(&mut self.input, BlockDecodingStrategy::UptoBlocks(1)).map_err(damaged)?;
                continue;
            }
            if self.frame.get_checksum_from_data().is_some_and(|sum| Some(sum) != self.frame.get_calculated_checksum())
            {
                return Err(io::Error::other("it does not match its checksum"));
            }
            if self.input.fill_buf()?.is_empty() {
                return Ok(0);
            }
            self.begin_frame()?;
        }
        self.frame.read(buffer)
    }
}

fn damaged(error: FrameDecoderError) -> io::Error {
    io::Error::other(format!("it is not Zstandard, or is cut off or damaged ({error})"))
}
