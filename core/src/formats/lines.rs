//! The lines that another program sends.

use std::io::{self, BufRead};

use crossbeam::channel::{self, Receiver};

/// The rest of a longer line is dropped, so that a program without line ends cannot fill the memory.
const LONGEST_LINE: usize = 1 << 20;

/// A line that has not ended after this many bytes never will, and the input counts as broken.
const ENDLESS: usize = 1 << 30;

/// Each line as text, without the space around it. A line ends with LF, CR or both.
pub fn lines(mut input: impl BufRead) -> impl Iterator<Item = io::Result<String>> {
    let mut follows_cr = false;
    let mut read = move || loop {
        let Some((line, end)) = read_line(&mut input)? else { return Ok(None) };
        // A line is passed on at its CR, because no LF may ever come.
        let is_rest_of_crlf = follows_cr && line.is_empty() && end == b'\n';
        follows_cr = end == b'\r';
        if !is_rest_of_crlf {
            return Ok(Some(encoding_rs::UTF_8.decode(&line).0.trim().to_owned()));
        }
    };
    std::iter::from_fn(move || read().transpose())
}

/// The bytes up to the next CR or LF, and which of them that is.
fn read_line(input: &mut impl BufRead) -> io::Result<Option<(Vec<u8>, u8)>> {
    let mut line = Vec::new();
    let mut length = 0;
    while length < ENDLESS {
        let bytes = match input.fill_buf() {
            Ok([]) => return Ok((!line.is_empty()).then_some((line, b'\n'))),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            other => other?,
        };
        let count = bytes.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(bytes.len());
        let end = bytes.get(count).copied();
        line.extend_from_slice(&bytes[..count.min(LONGEST_LINE - line.len())]);
        input.consume(count + usize::from(end.is_some()));
        if let Some(end) = end {
            return Ok(Some((line, end)));
        }
        length += count;
    }
    Err(io::Error::other("a line is longer than 1 GB"))
}

/// Reads the [`lines`] on a thread of its own. The channel closes when the input ends or fails.
pub fn lines_in_background(input: impl BufRead + Send + 'static) -> Receiver<String> {
    let (sender, receiver) = channel::bounded(16);
    std::thread::spawn(move || lines(input).map_while(Result::ok).try_for_each(|line| sender.send(line)));
    receiver
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn a_long_line_is_cut_off_and_an_endless_one_ends_the_input() {
        assert!(lines(io::BufReader::new(io::repeat(b'x'))).next().unwrap().is_err());
        let input = io::repeat(b'x').take(5 * LONGEST_LINE as u64).chain(&b"\r\n next \r\n\ncr\rlast"[..]);
        let lengths: Vec<_> = lines(io::BufReader::new(input)).map(|line| line.unwrap().len()).collect();
        assert_eq!(lengths, [LONGEST_LINE, 4, 0, 2, 4]);
    }
}
