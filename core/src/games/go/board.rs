//! Chains, liberties, eyes and areas: what follows from the stones alone.

use crate::games::bitboard::{Bitboard, Layout};

/// Enough for 19×19.
const WORDS: usize = 6;

const SIDEWAYS: [(isize, isize); 4] = [(1, 0), (-1, 0), (0, 1), (0, -1)];
const DIAGONALS: [(isize, isize); 4] = [(1, 1), (-1, 1), (1, -1), (-1, -1)];

/// How far a stone's influence reaches over empty points.
const INFLUENCE_STEPS: usize = 3;

pub type Points = Bitboard<WORDS>;
pub type Board = Layout<WORDS>;

/// A position as one side sees it.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub board: &'a Board,
    pub own: Points,
    pub other: Points,
}

impl View<'_> {
    /// The position as the other side sees it.
    pub fn turned(self) -> Self {
        Self { own: self.other, other: self.own, ..self }
    }

    /// The position with an own stone on the empty `bit`, and without the stones that it captures.
    pub fn with_stone(self, bit: usize) -> Self {
        Self { own: self.own | Points::of(bit), other: self.other - self.captures(bit), ..self }
    }

    /// The position without the own chain on the `bit`, if that has no liberty.
    pub fn after_suicide(self, bit: usize) -> Self {
        if self.liberties(Points::of(bit)).is_empty() {
            let chain = self.flood(Points::of(bit), self.own);
            if self.liberties(chain).is_empty() {
                return Self { own: self.own - chain, ..self };
            }
        }
        self
    }

    pub fn liberties(self, stones: Points) -> Points {
        self.neighbours(stones) & self.empty()
    }

    pub fn empty(self) -> Points {
        self.board.all - self.own - self.other
    }

    /// The opponent's stones that an own stone on the empty `bit` would capture.
    pub fn captures(self, bit: usize) -> Points {
        let empty = self.empty() - Points::of(bit);
        // A stone that touches an empty point itself needs no look at its chain.
        let enclosed = (self.neighbours(Points::of(bit)) & self.other) - self.neighbours(empty);
        let chains = self.chains(enclosed, self.other);
        chains.filter(|&chain| !self.neighbours(chain).meets(empty)).fold(Points::EMPTY, |all, chain| all | chain)
    }

    /// The stones of both sides by their chains' liberties: none, one, two and three.
    pub fn by_liberties(self) -> [Points; 4] {
        let mut classes = [Points::EMPTY; 4];
        for chain in self.chains(self.own, self.own).chain(self.chains(self.other, self.other)) {
            let liberties = (self.neighbours(chain) & self.empty()).count();
            if let Some(class) = classes.get_mut(liberties as usize) {
                *class |= chain;
            }
        }
        classes
    }

    /// The empty points on which an own stone would keep a liberty, given the stones that are `in_atari`.
    pub fn without_suicide(self, in_atari: Points) -> Points {
        let gives_liberty = self.empty() | (self.own - in_atari) | (self.other & in_atari);
        self.empty() & self.neighbours(gives_liberty)
    }

    /// Whether an own stone on the empty `bit` would capture nothing and leave its chain a single liberty.
    pub fn is_self_atari(self, bit: usize) -> bool {
        let chain = self.flood(Points::of(bit), self.own);
        let liberties = (self.neighbours(chain) & self.empty()) - chain;
        liberties.count() < 2 && self.captures(bit).is_empty()
    }

    /// The empty points between own stones that are not false eyes, and that no chain `in_atari` needs for connecting.
    pub fn eyes(self, in_atari: Points) -> Points {
        let enclosed = self.empty() - self.neighbours(self.board.all - (self.own - in_atari));
        let is_true = |&bit: &usize| {
            let diagonals = self.board.around(Points::of(bit), DIAGONALS);
            let tolerated = i32::from(diagonals.count() == 4);
            (diagonals & self.other).count() <= tolerated
        };
        enclosed.bits().filter(is_true).collect()
    }

    /// Each side's stones, and the empty points that reach only those (Tromp and Taylor). The own area comes first.
    pub fn areas(self) -> [Points; 2] {
        let [own, other] = [self.own, self.other].map(|stones| self.flood(stones, self.empty()));
        [own - other, other - own]
    }

    /// Each side's stones, and the empty points nearby to which they are nearer than the opponent's.
    pub fn influence(self) -> [Points; 2] {
        let mut spheres = [self.own, self.other];
        let mut open = self.empty();
        for _ in 0..INFLUENCE_STEPS {
            let [own, other] = spheres.map(|sphere| self.neighbours(sphere) & open);
            spheres[0] |= own - other;
            spheres[1] |= other - own;
            open = open - own - other;
        }
        spheres
    }

    /// The eyes of the chains that share a liberty which neither side can fill without being in atari.
    pub fn eyes_in_seki(self) -> Points {
        let [own_area, other_area] = self.areas();
        let neutral = self.board.all - own_area - other_area;
        let is_shared = |&bit: &usize| self.is_self_atari(bit) && self.turned().is_self_atari(bit);
        let beside = self.neighbours(neutral.bits().filter(is_shared).collect());
        let in_seki = self.flood(beside & self.own, self.own) | self.flood(beside & self.other, self.other);
        self.flood(self.liberties(in_seki) - neutral, self.empty())
    }

    #[inline(always)]
    pub fn neighbours(self, points: Points) -> Points {
        self.board.around(points, SIDEWAYS)
    }

    pub fn flood(self, seeds: Points, within: Points) -> Points {
        seeds.flood(within, |points| self.neighbours(points))
    }

    /// Each chain of the `stones` that has one of the `seeds`, once.
    fn chains(self, mut seeds: Points, stones: Points) -> impl Iterator<Item = Points> {
        std::iter::from_fn(move || {
            let chain = self.flood(Points::of(seeds.first()?), stones);
            seeds = seeds - chain;
            Some(chain)
        })
    }
}
