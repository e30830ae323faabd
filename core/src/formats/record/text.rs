//! The text of a file of games, a byte at a time.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The most text that one game may take, comments and variations included.
const LONGEST_GAME: usize = 4 << 20;

/// A text that seems to end where reading it fails, so that parsers need not look for [failures](Self::failure).
pub struct Text<'a> {
    input: BufReader<Box<dyn Read + 'a>>,
    /// Counted from 1.
    pub line: usize,
    pub failure: Option<io::Error>,
    allowance: usize,
}

impl<'a> Text<'a> {
    pub fn new(input: impl Read + 'a) -> Self {
        let decoded = DecodeReaderBytesBuilder::new().bom_override(true).strip_bom(true).build(input);
        Self { input: BufReader::new(Box::new(decoded)), line: 1, failure: None, allowance: LONGEST_GAME }
    }

    pub fn begin_game(&mut self) {
        self.allowance = LONGEST_GAME;
    }

    pub fn peek(&mut self) -> Option<u8> {
        if self.allowance == 0 {
            self.failure.get_or_insert_with(|| io::Error::other("one game takes more than 4 MB"));
            return None;
        }
        match self.input.fill_buf() {
            Ok(bytes) => bytes.first().copied(),
            Err(error) => {
                (self.failure, self.allowance) = (Some(error), 0);
                None
            }
        }
    }

    pub fn next_if(&mut self, wanted: impl Fn(u8) -> bool) -> Option<u8> {
        let byte = self.peek().filter(|&byte| wanted(byte))?;
        self.input.consume(1);
        (self.line, self.allowance) = (self.line + usize::from(byte == b'\n'), self.allowance - 1);
        Some(byte)
    }

    pub fn next_byte(&mut self) -> Option<u8> {
        self.next_if(|_| true)
    }

    pub fn skip_while(&mut self, skipped: impl Fn(u8) -> bool) {
        while self.next_if(&skipped).is_some() {}
    }

    pub fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> String {
        lossy(std::iter::from_fn(|| self.next_if(&wanted)))
    }

    /// Reads up to and with an `end` that no backslash escapes, and returns what lay before it.
    pub fn quoted(&mut self, end: u8) -> String {
        lossy(std::iter::from_fn(|| match self.next_byte()? {
            b'\\' => self.next_byte(),
            byte => (byte != end).then_some(byte),
        }))
    }

    /// The next line that is not blank, without the space around it. [`Self::line`] is then its number.
    pub fn next_line(&mut self) -> Option<String> {
        self.skip_while(|byte| byte.is_ascii_whitespace());
        self.peek()?;
        Some(self.take_while(|byte| !b"\r\n".contains(&byte)).trim().to_owned())
    }
}

fn lossy(bytes: impl Iterator<Item = u8>) -> String {
    String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned()
}
