//! Ladders, which reach further than a small network sees.
//!
//! Reading touches few points at a time, so it works on an array, which is several times as fast here as bitboards.

use super::board::{Points, View};

/// The positions that are read for one chain before it counts as safe. A ladder across 19×19 takes about 40.
const MOST_POSITIONS: usize = 80;

/// A point's place in a [`Grid`] is its bit plus this, which leaves room for the edge above the first row.
const MARGIN: usize = 32;
const PLACES: usize = 512;

/// With so many liberties a chain is out of the ladder.
const SAFE: usize = 3;

/// What ladders can do in a position. Ko is ignored.
pub struct Ladders {
    /// The chains of either side that die: those in atari even if they move first, the others if they do not.
    pub doomed: Points,
    /// Where the mover begins a ladder that works.
    pub attacks: Points,
}

impl Ladders {
    /// The ladders of the side whose `view` this is, among the stones that have one or two liberties, the `weak` ones.
    pub fn read(view: View<'_>, mut weak: Points) -> Self {
        let mut ladders = Self { doomed: Points::EMPTY, attacks: Points::EMPTY };
        let mut reader = Reader::new(view.board.size);
        let grid = grid_of(view);
        while let Some(bit) = weak.first() {
            let stone = bit + MARGIN;
            let liberties = reader.liberties(&grid, stone, SAFE);
            let chain: Points = reader.chain.iter().map(|place| place - MARGIN).collect();
            weak = weak - chain;

            reader.positions_left = MOST_POSITIONS;
            if liberties.count == 1 && !reader.escapes(&grid, stone) {
                ladders.doomed |= chain;
            }
            for &attack in liberties.places().iter().filter(|_| liberties.count == 2) {
                if reader.captures(&grid, stone, attack) {
                    ladders.doomed |= chain;
                    ladders.attacks |=
                        if grid[stone] == Cell::Other { Points::of(attack - MARGIN) } else { Points::EMPTY };
                }
            }
        }
        ladders
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Cell {
    Edge,
    Empty,
    Own,
    Other,
}

impl Cell {
    fn opponent(self) -> Self {
        if self == Self::Own { Self::Other } else { Self::Own }
    }
}

type Grid = [Cell; PLACES];

fn grid_of(view: View<'_>) -> Grid {
    let mut grid = [Cell::Edge; PLACES];
    for (points, cell) in [(view.empty(), Cell::Empty), (view.own, Cell::Own), (view.other, Cell::Other)] {
        points.bits().for_each(|bit| grid[bit + MARGIN] = cell);
    }
    grid
}

/// The first few liberties of a chain.
#[derive(Clone, Copy, Default)]
struct Liberties {
    found: [usize; SAFE],
    count: usize,
}

impl Liberties {
    fn places(&self) -> &[usize] {
        &self.found[..self.count]
    }
}

struct Reader {
    stride: usize,
    positions_left: usize,
    /// The stones that the last look for liberties has met, which are the whole chain if it has found too few.
    chain: Vec<usize>,
    /// The number of the look that has last met each place.
    seen: [u32; PLACES],
    looks: u32,
}

impl Reader {
    fn new(size: usize) -> Self {
        Self { stride: size + 1, positions_left: 0, chain: Vec::with_capacity(64), seen: [0; PLACES], looks: 0 }
    }

    /// Whether the attacker captures the chain of a `stone` with two liberties by taking the one at `attack`.
    fn captures(&mut self, grid: &Grid, stone: usize, attack: usize) -> bool {
        let attacked = self.with_stone(grid, attack, grid[stone].opponent());
        self.liberties(&attacked, attack, 1).count > 0 && !self.escapes(&attacked, stone)
    }

    /// Whether the chain of a `stone` in atari gets away, by extending or by capturing a neighbour.
    fn escapes(&mut self, grid: &Grid, stone: usize) -> bool {
        let Some(left) = self.positions_left.checked_sub(1) else { return true };
        self.positions_left = left;
        let extension = self.liberties(grid, stone, 2).found[0];
        let around = self.chain.iter().flat_map(|&place| self.neighbours(place));
        let attackers: Vec<_> = around.filter(|&place| grid[place] == grid[stone].opponent()).collect();

        let mut defences = Vec::new();
        for attacker in attackers {
            if let &[capture] = self.liberties(grid, attacker, 2).places()
                && capture != extension
                && !defences.contains(&capture)
            {
                defences.push(capture);
            }
        }
        defences.into_iter().chain([extension]).any(|defence| self.is_saved_by(grid, stone, defence))
    }

    fn is_saved_by(&mut self, grid: &Grid, stone: usize, defence: usize) -> bool {
        let grid = self.with_stone(grid, defence, grid[stone]);
        match *self.liberties(&grid, stone, SAFE).places() {
            [] | [_] => false,
            [one, other] => !self.captures(&grid, stone, one) && !self.captures(&grid, stone, other),
            _ => true,
        }
    }

    /// The grid with a stone of a `colour` on an empty `place`, and without the stones that it captures.
    fn with_stone(&mut self, grid: &Grid, place: usize, colour: Cell) -> Grid {
        let mut grid = *grid;
        grid[place] = colour;
        for neighbour in self.neighbours(place) {
            if grid[neighbour] == colour.opponent() && self.liberties(&grid, neighbour, 1).count == 0 {
                self.chain.iter().for_each(|&captured| grid[captured] = Cell::Empty);
            }
        }
        grid
    }

    /// The liberties of the chain of a `stone`, until there are `enough`.
    fn liberties(&mut self, grid: &Grid, stone: usize, enough: usize) -> Liberties {
        let mut liberties = Liberties::default();
        self.looks += 1;
        self.seen[stone] = self.looks;
        self.chain.clear();
        self.chain.push(stone);
        let mut next = 0;
        while let Some(&place) = self.chain.get(next) {
            for neighbour in self.neighbours(place) {
                if std::mem::replace(&mut self.seen[neighbour], self.looks) == self.looks {
                    continue;
                }
                if grid[neighbour] == grid[stone] {
                    self.chain.push(neighbour);
                } else if grid[neighbour] == Cell::Empty {
                    liberties.found[liberties.count] = neighbour;
                    liberties.count += 1;
                    if liberties.count == enough {
                        return liberties;
                    }
                }
            }
            next += 1;
        }
        liberties
    }

    /// The remainder changes no place, and spares the checks of bounds.
    fn neighbours(&self, place: usize) -> [usize; 4] {
        [place - self.stride, place - 1, place + 1, place + self.stride].map(|neighbour| neighbour % PLACES)
    }
}
