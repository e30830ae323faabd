//! Where handicap stones go.

use crate::game::Point;

/// The most stones that have a fixed place on a board of this `size` (Go Text Protocol 2, section 4.1.1).
pub fn most_fixed(size: usize) -> usize {
    match size {
        ..7 => 0,
        _ if size == 7 || size.is_multiple_of(2) => 4,
        _ => 9,
    }
}

/// The most stones of any handicap, which leave their chain a liberty.
pub fn most(size: usize) -> usize {
    size * size - 1
}

/// The star points of a handicap of so many `stones`, if the board has places for them.
pub fn fixed(size: usize, stones: usize) -> Option<Vec<Point>> {
    if !(2..=most_fixed(size)).contains(&stones) {
        return None;
    }
    let near = if size < 13 { 2 } else { 3 };
    let far = size - 1 - near;
    let middle = size / 2;
    let corners = [(near, far), (far, near), (near, near), (far, far)];
    let sides = [(near, middle), (far, middle), (middle, far), (middle, near)];
    let has_centre = stones > 4 && stones % 2 == 1;
    let outer = corners.into_iter().chain(sides).take(stones - usize::from(has_centre));
    Some(outer.chain(has_centre.then_some((middle, middle))).map(|(x, y)| Point { x, y }).collect())
}

/// Places for any number of `stones` up to the [`most`]: the star points first, and then the points that are
/// furthest from those so far, off the edge while there are any.
pub fn free(size: usize, stones: usize) -> Vec<Point> {
    let mut placed = fixed(size, stones.min(most_fixed(size))).unwrap_or_default();
    let points = (0..size * size).map(|cell| Point { x: cell % size, y: cell / size });
    while placed.len() < stones.min(most(size)) {
        let merit = |at: &Point| {
            let distance = |other: &Point| at.x.abs_diff(other.x).pow(2) + at.y.abs_diff(other.y).pow(2);
            let line = 1 + at.x.min(at.y).min(size - 1 - at.x.max(at.y));
            placed.iter().map(distance).min().unwrap_or(1) * line.min(3).pow(3)
        };
        placed.extend(points.clone().max_by_key(merit));
    }
    placed
}
