//! One side's pegs and links, in the frame in which that side joins the top row to the bottom row.

use std::sync::LazyLock;

use crate::game::Point;

pub const MAX_SIZE: usize = 24;

/// The knight's steps that lead down, as columns and rows. A step is filed under the hole at its upper end.
pub const STEPS: [(i32, usize); 4] = [(-2, 1), (-1, 2), (1, 2), (2, 1)];

/// A set of holes: bit `x` of word `y`. The words past the board stay empty, so a step needs no bounds check.
pub type Holes = [u32; MAX_SIZE + 2];

pub const NO_HOLES: Holes = [0; _];

/// A set of steps: the upper ends of those of each of the [`STEPS`].
pub type Steps = [Holes; 4];

/// For each kind of step from the origin, the nine that cross it: their kind, and the column and row of their top.
static CROSSINGS: LazyLock<[Vec<(usize, i32, i32)>; 4]> = LazyLock::new(|| {
    let side_of = |(x, y): (i32, i32), (dx, dy): (i32, usize)| (x * dy as i32 - y * dx).signum();
    STEPS.map(|step| {
        let others = (0..4).flat_map(|kind| (-4..=4).flat_map(move |x| (-2..=2).map(move |y| (kind, x, y))));
        let crosses = |&(kind, x, y): &(usize, i32, i32)| {
            let other = STEPS[kind];
            side_of((x, y), step) * side_of((x + other.0, y + other.1 as i32), step) < 0
                && side_of((-x, -y), other) * side_of((step.0 - x, step.1 as i32 - y), other) < 0
        };
        others.filter(crosses).collect()
    })
});

#[derive(Clone, Debug)]
pub struct Network {
    pub pegs: Holes,
    /// The holes that hold its pegs or still could.
    pub usable: Holes,
    pub links: Steps,
    /// The steps that no link is in the way of.
    pub clear: Steps,
}

impl Network {
    pub fn new(size: usize) -> Self {
        let mut usable = NO_HOLES;
        usable[..size].fill((1 << (size - 1)) - 2);
        Self { pegs: NO_HOLES, usable, links: [NO_HOLES; 4], clear: [[u32::MAX; _]; 4] }
    }

    pub fn empty(&self) -> Holes {
        both(&self.usable, &self.pegs.map(|row| !row))
    }

    /// Puts a peg in an empty hole and links it. Returns the pegs at the other ends of the new links.
    pub fn put(&mut self, at: Point) -> [Option<Point>; 8] {
        self.pegs[at.y] |= 1 << at.x;
        std::array::from_fn(|number| {
            let (kind, sign) = (number / 2, [1, -1][number % 2]);
            let other = moved(at, sign * STEPS[kind].0, sign * STEPS[kind].1 as i32)?;
            let top = if sign > 0 { at } else { other };
            (has(&self.pegs, other) && has(&self.clear[kind], top)).then(|| {
                self.links[kind][top.y] |= 1 << top.x;
                other
            })
        })
    }

    /// Notes that a link between two `ends` is in the way of the steps that cross it.
    pub fn obstruct(&mut self, ends: [Point; 2]) {
        let (kind, top) = filed(ends);
        for &(other, dx, dy) in &CROSSINGS[kind] {
            moved(top, dx, dy).into_iter().for_each(|at| self.clear[other][at.y] &= !(1 << at.x));
        }
    }

    /// The `seeds` and the pegs that are linked to them.
    pub fn linked_to(&self, seeds: Holes) -> Holes {
        flood(seeds, &self.links, &self.pegs)
    }

    /// The empty holes whose peg would be linked to one in the holes `from`.
    pub fn beside(&self, from: &Holes) -> Holes {
        let mut near = NO_HOLES;
        for (&(dx, dy), clear) in STEPS.iter().zip(&self.clear) {
            for y in 0..MAX_SIZE {
                near[y + dy] |= shifted(from[y] & clear[y], dx);
                near[y] |= shifted(from[y + dy], -dx) & clear[y];
            }
        }
        both(&near, &self.empty())
    }

    /// The pegs that are joined to a goal's `row`, and the empty holes whose peg would be.
    pub fn joined_to(&self, row: usize) -> Holes {
        let pegs = self.linked_to(only(&self.pegs, row));
        either(&either(&pegs, &self.beside(&pegs)), &only(&self.usable, row))
    }

    pub fn is_complete(&self, size: usize) -> bool {
        self.pegs[0] != 0 && self.pegs[size - 1] != 0 && self.linked_to(only(&self.pegs, 0))[size - 1] != 0
    }

    pub fn can_be_completed(&self, size: usize) -> bool {
        let mut reached = only(&self.usable, 0);
        // Until late in a game the first sweep finds a way.
        while reached[size - 1] == 0 && sweep(&mut reached, &self.clear, &self.usable) {}
        reached[size - 1] != 0
    }

    /// The fewest further pegs that join the goals, were none of their links in another's way.
    pub fn pegs_needed(&self, size: usize) -> Option<usize> {
        let (mut reached, mut pegs) = (self.linked_to(only(&self.pegs, 0)), 0);
        while reached[size - 1] == 0 {
            let front = either(&self.beside(&reached), &only(&self.usable, 0));
            let further = flood(either(&reached, &front), &self.clear, &self.pegs);
            (reached, pegs) = (Some(further).filter(|further| *further != reached)?, pegs + 1);
        }
        Some(pegs)
    }
}

/// The kind of the step between two `ends`, and the end that it is filed under.
pub fn filed([a, b]: [Point; 2]) -> (usize, Point) {
    let (top, bottom) = if a.y < b.y { (a, b) } else { (b, a) };
    let kind = STEPS.iter().position(|&(dx, _)| dx == bottom.x as i32 - top.x as i32);
    (kind.expect("the ends are a knight's move apart"), top)
}

pub fn moved(from: Point, dx: i32, dy: i32) -> Option<Point> {
    let along = |from: usize, by: i32| from.checked_add_signed(by as isize).filter(|&to| to < MAX_SIZE);
    Some(Point { x: along(from.x, dx)?, y: along(from.y, dy)? })
}

pub fn has(holes: &Holes, at: Point) -> bool {
    holes[at.y] >> at.x & 1 == 1
}

pub fn points(holes: Holes) -> impl Iterator<Item = Point> {
    (0..MAX_SIZE).flat_map(move |y| crate::games::bits(holes[y]).map(move |x| Point { x: x as usize, y }))
}

pub fn both(a: &Holes, b: &Holes) -> Holes {
    std::array::from_fn(|y| a[y] & b[y])
}

pub fn either(a: &Holes, b: &Holes) -> Holes {
    std::array::from_fn(|y| a[y] | b[y])
}

fn only(holes: &Holes, row: usize) -> Holes {
    std::array::from_fn(|y| if y == row { holes[y] } else { 0 })
}

/// What leaves the board at its left comes back past the right edge of any board, where no hole is.
fn shifted(row: u32, dx: i32) -> u32 {
    row.rotate_left(dx.cast_unsigned())
}

fn flood(mut reached: Holes, steps: &Steps, within: &Holes) -> Holes {
    while sweep(&mut reached, steps, within) {}
    reached
}

/// Spreads along the `steps` down the whole board and up again, and returns whether that has reached anything new.
fn sweep(reached: &mut Holes, steps: &Steps, within: &Holes) -> bool {
    let before = *reached;
    for y in 0..MAX_SIZE {
        for (&(dx, dy), tops) in STEPS.iter().zip(steps) {
            reached[y + dy] |= shifted(reached[y] & tops[y], dx) & within[y + dy];
        }
    }
    for y in (0..MAX_SIZE).rev() {
        for (&(dx, dy), tops) in STEPS.iter().zip(steps) {
            reached[y] |= shifted(reached[y + dy], -dx) & tops[y] & within[y];
        }
    }
    *reached != before
}
