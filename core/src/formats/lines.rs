//! The lines that another program sends.

use std::io::{self, BufRead, Read};

use crossbeam::channel::{self, Receiver};

/// The rest of a longer line is dropped, so that a program without line ends cannot fill the memory.
const LONGEST_LINE: u64 = 1 << 20;

/// A line that has not ended after this many bytes never will, and the input counts as broken.
const ENDLESS: u64 = 1 << 30;

/// Each line as text, without the space around it.
pub fn lines(mut input: impl BufRead) -> impl Iterator<Item = io::Result<String>> {
    let mut read = move || {
        let mut line = Vec::new();
        if input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? as u64 == LONGEST_LINE
            && !line.ends_with(b"\n")
            && input.by_ref().take(ENDLESS).skip_until(b'\n')? as u64 == ENDLESS
        {
            return Err(io::Error::other("a line is longer than 1 GB"));
        }
        Ok((!line.is_empty()).then(|| encoding_rs::UTF_8.decode(&line).0.trim().to_owned()))
    };
    std::iter::from_fn(move || read().transpose())
}

/// The same from a thread of its own. The channel closes when the input ends or fails.
pub fn lines_in_background(input: impl BufRead + Send + 'static) -> Receiver<String> {
    let (sender, receiver) = channel::bounded(16);
    std::thread::spawn(move || lines(input).map_while(Result::ok).try_for_each(|line| sender.send(line)));
    receiver
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_cut_off_and_an_endless_one_ends_the_input() {
        assert!(lines(io::BufReader::new(io::repeat(b'x'))).next().unwrap().is_err());
        let input = io::repeat(b'x').take(5 * LONGEST_LINE).chain(&b"\r\n next \r\n\nlast"[..]);
        let lengths: Vec<_> = lines(io::BufReader::new(input)).map(|line| line.unwrap().len()).collect();
        assert_eq!(lengths, [LONGEST_LINE as usize, 4, 0, 4]);
    }
}
