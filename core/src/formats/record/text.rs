//! The text of a file of games, a byte at a time.

use std::io::{self, Cursor, Read};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{Error, Result};

/// The most text that one game may take, comments and variations included.
const LONGEST_GAME: usize = 4 << 20;

/// The bytes that are read at a time, and that a parser can see [ahead](Text::ahead).
const CHUNK: usize = 1 << 15;

/// The encoding that a label such as `latin1` or `Shift_JIS` names.
pub fn encoding(label: &str) -> Result<&'static Encoding> {
    /// Windows's names, which the web's list lacks.
    const CODE_PAGES: [(&str, &str); 4] = [("cp932", "sjis"), ("cp936", "gbk"), ("cp949", "euc-kr"), ("cp950", "big5")];
    let code_page = CODE_PAGES.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(label.trim()));
    let label = code_page.map_or(label, |(_, usual)| usual);
    let find = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
    find(label).or_else(|| find(&label.replace(['-', '_'], ""))).ok_or_else(|| {
        Error::input(format!("unknown encoding `{label}`; give one such as utf-8, latin1, cp1251, gbk or shift_jis"))
    })
}

/// A text that seems to end where reading it fails, so that parsers need not look for [failures](Self::take_failure).
pub struct Text<'a> {
    input: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    /// The index of the next byte in `buffer`.
    place: usize,
    /// The bytes that the present game may still take.
    allowance: usize,
    /// Whether the user or a byte-order mark has named the encoding. The buffer then holds UTF-8, whatever a game says.
    is_transcoded: bool,
    /// The encoding of the bytes in `buffer`.
    encoding: &'static Encoding,
    /// The number of the present line, counted from 1.
    pub line: usize,
    failure: Option<io::Error>,
    /// Whether the present game has had bytes that mean nothing in its encoding.
    pub is_garbled: bool,
}

impl<'a> Text<'a> {
    pub fn new(mut input: impl Read + 'a, encoding: Option<&'static Encoding>) -> Self {
        let mut head = Vec::new();
        let failure = input.by_ref().take(3).read_to_end(&mut head).err();
        let is_transcoded = encoding.is_some() || Encoding::for_bom(&head).is_some();
        let whole = Cursor::new(head).chain(input);
        let decoded =
            DecodeReaderBytesBuilder::new().encoding(encoding).bom_override(true).strip_bom(true).build(whole);
        Self {
            input: Box::new(decoded),
            buffer: Vec::new(),
            place: 0,
            allowance: LONGEST_GAME,
            is_transcoded,
            encoding: UTF_8,
            line: 1,
            failure,
            is_garbled: false,
        }
    }

    pub fn begin_game(&mut self) {
        self.allowance = LONGEST_GAME;
        self.encoding = UTF_8;
        self.is_garbled = false;
    }

    /// Takes note of the encoding that a game says it has.
    pub fn declare(&mut self, encoding: &'static Encoding) {
        if !self.is_transcoded {
            // A declaration that could be read as ASCII was not written in UTF-16.
            self.encoding = encoding.output_encoding();
        }
    }

    /// What comes next: a good many bytes, unless the text ends before.
    pub fn ahead(&mut self) -> &[u8] {
        if self.buffer.len() - self.place < CHUNK && self.failure.is_none() {
            self.buffer.drain(..self.place);
            self.place = 0;
            self.failure = self.input.by_ref().take(CHUNK as u64).read_to_end(&mut self.buffer).err();
        }
        &self.buffer[self.place..]
    }

    pub fn peek(&mut self) -> Option<u8> {
        if self.allowance == 0 {
            self.failure.get_or_insert_with(|| io::Error::other("one game takes more than 4 MB"));
            return None;
        }
        self.buffer.get(self.place).copied().or_else(|| self.ahead().first().copied())
    }

    /// Why the text has ended early, once all that came before has been read.
    pub fn take_failure(&mut self) -> Option<io::Error> {
        if self.place < self.buffer.len() && self.allowance > 0 { None } else { self.failure.take() }
    }

    pub fn next_if(&mut self, wanted: impl Fn(u8) -> bool) -> Option<u8> {
        let byte = self.peek().filter(|&byte| wanted(byte))?;
        self.place += 1;
        self.allowance -= 1;
        self.line += usize::from(byte == b'\n');
        Some(byte)
    }

    pub fn next_byte(&mut self) -> Option<u8> {
        self.next_if(|_| true)
    }

    pub fn skip_while(&mut self, skipped: impl Fn(u8) -> bool) {
        while self.next_if(&skipped).is_some() {}
    }

    pub fn bytes_while(&mut self, wanted: impl Fn(u8) -> bool) -> Vec<u8> {
        std::iter::from_fn(|| self.next_if(&wanted)).collect()
    }

    pub fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> String {
        let bytes = self.bytes_while(wanted);
        self.decode(&bytes)
    }

    /// Reads up to and with a `]` that no backslash escapes, and returns what lay before it.
    pub fn bracketed(&mut self) -> String {
        let mut value = String::new();
        let mut is_escaped = false;
        while self.peek().is_some() {
            // In Shift JIS, GBK and Big5 the byte of a bracket or a backslash can be half of another character.
            let mut piece = self.bytes_while(|byte| byte != b']');
            piece.extend(self.next_byte());
            for c in self.decode(&piece).chars() {
                match c {
                    _ if std::mem::take(&mut is_escaped) => value.push(c),
                    '\\' => is_escaped = true,
                    ']' => return value,
                    _ => value.push(c),
                }
            }
        }
        value
    }

    /// The next line that is not blank, without the space around it. [`Self::line`] is then its number.
    pub fn next_line(&mut self) -> Option<String> {
        self.skip_while(|byte| byte.is_ascii_whitespace());
        self.peek()?;
        Some(self.take_while(|byte| !b"\r\n".contains(&byte)).trim().to_owned())
    }

    pub fn decode(&mut self, bytes: &[u8]) -> String {
        let (text, has_errors) = self.encoding.decode_without_bom_handling(bytes);
        self.is_garbled |= has_errors;
        text.into_owned()
    }
}
