//! The variations of a game, gathered while its text is read.

use super::RESULTS;
use crate::formats::record::variations::{Variations, results_in};

#[derive(Default)]
pub struct SideLines {
    pub found: Variations<String>,
    /// Those that have yet to be closed, each by its place among the found ones, if it has one.
    open: Vec<Option<usize>>,
}

impl SideLines {
    /// Follows a `byte` outside words, before the text `ahead`. The `main` line has had these moves so far.
    pub fn notice(&mut self, byte: u8, ahead: &[u8], main: &[String]) {
        match byte {
            b'(' => {
                // It takes the place of the move before it.
                let line = self.current(main);
                let place = line.and_then(|line| self.found.add(&line[..line.len().saturating_sub(1)], None));
                self.open.push(place);
            }
            b')' => drop(self.open.pop()),
            b'{' => {
                let comment = ahead.split(|&byte| byte == b'}').next().unwrap_or_default();
                for result in results_in(&String::from_utf8_lossy(comment), RESULTS) {
                    self.current(main).and_then(|line| self.found.add(&line, Some(result)));
                }
            }
            _ => {}
        }
    }

    /// Adds a move to the innermost variation.
    pub fn play(&mut self, name: &str) {
        if let Some(&Some(place)) = self.open.last() {
            self.found.lines[place].moves.push(name.to_owned());
        }
    }

    /// `None` once there is no room for more.
    fn current(&self, main: &[String]) -> Option<Vec<String>> {
        match self.open.last() {
            _ if self.found.is_cut => None,
            Some(&place) => Some(self.found.lines[place?].moves.clone()),
            None => Some(main.to_vec()),
        }
    }
}
