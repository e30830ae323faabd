//! Pictures on their way to Python and back. `_picture.py` has the classes that users see.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use zerokiln::game::{self, Action, Die, Grid, Line, Piece, Point, Reserve, Side, Target};

use crate::rules::intern;

const GRIDS: [Grid; 11] = [
    Grid::Cells,
    Grid::Hexagons,
    Grid::Lines,
    Grid::Chequered,
    Grid::Felt,
    Grid::Slots,
    Grid::Crosses,
    Grid::Dots,
    Grid::Boxes,
    Grid::Tiles,
    Grid::Backgammon,
];

type Place = (usize, usize);
type Segment = (Place, Place, Option<usize>);

/// The `Picture` of `_native.pyi`. Sides are counted from 0 here.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct Picture {
    grid: String,
    columns: Vec<String>,
    rows: Vec<String>,
    sides: Vec<String>,
    pieces: Vec<(Place, usize, Option<char>, u32)>,
    reserves: Vec<(usize, Option<char>, u32)>,
    /// An action, its point, and the point or the reserve to click first.
    targets: Vec<(u16, Place, Option<Place>, Option<usize>)>,
    dice: Vec<usize>,
    captions: Vec<(Place, String)>,
    lines: Vec<Segment>,
    guides: Vec<Segment>,
    marks: Vec<Place>,
    absent: Vec<Place>,
    barred: Vec<Place>,
    remark: Option<String>,
}

impl Picture {
    pub fn of(picture: &game::Picture, players: usize) -> Self {
        let place = |Point { x, y }| (x, y);
        let places = |points: &[Point]| points.iter().copied().map(place).collect();
        let segment = |line: &Line| (place(line.ends[0]), place(line.ends[1]), line.side.map(Side::index));
        let piece = |piece: &Piece| (place(piece.at), piece.side.index(), piece.kind, piece.number);
        let target =
            |target: &Target| (target.action.index() as u16, place(target.at), target.from.map(place), target.reserve);
        Self {
            grid: name_of(picture.grid),
            columns: picture.columns.clone(),
            rows: picture.rows.clone(),
            sides: Side::First.onwards(players).map(|side| picture.side_name(side).to_owned()).collect(),
            pieces: picture.pieces.iter().map(piece).collect(),
            reserves: picture.reserves.iter().map(|own| (own.side.index(), own.kind, own.count)).collect(),
            targets: picture.targets.iter().map(target).collect(),
            dice: picture.dice.iter().filter(|die| !die.is_played).map(|die| die.pips.into()).collect(),
            captions: picture.captions.iter().map(|(at, text)| (place(*at), text.clone())).collect(),
            lines: picture.lines.iter().map(segment).collect(),
            guides: picture.guides.iter().map(segment).collect(),
            marks: places(&picture.marks),
            absent: places(&picture.absent),
            barred: places(&picture.barred),
            remark: picture.remark.map(str::to_owned),
        }
    }

    /// Without the names of the sides, which a game has once for all its pictures. Python has checked the sides.
    pub fn into_rust(self) -> PyResult<game::Picture> {
        let grid = GRIDS.into_iter().find(|&grid| name_of(grid) == self.grid);
        let grid = grid.ok_or_else(|| PyValueError::new_err(format!("there is no grid `{}`", self.grid)))?;
        let point = |(x, y)| Point { x, y };
        let points = |places: Vec<Place>| places.into_iter().map(point).collect();
        let line = |(from, to, side): Segment| Line::new([from, to].map(point), side.map(|side| Side::ALL[side]));
        let piece = |(at, side, kind, number): (Place, usize, _, _)| {
            let mut piece = Piece::numbered(point(at), Side::ALL[side], number);
            piece.kind = kind;
            piece
        };
        let target = |(action, at, from, reserve): (u16, Place, Option<Place>, _)| {
            let mut target = Target::at(point(at), Action::new(action.into()));
            target.from = from.map(point);
            target.reserve = reserve;
            target
        };
        let reserve = |(side, kind, count): (usize, _, _)| Reserve::new(Side::ALL[side], kind, count);

        let mut picture = game::Picture::new(grid, 0, 0);
        picture.columns = self.columns;
        picture.rows = self.rows;
        picture.pieces = self.pieces.into_iter().map(piece).collect();
        picture.reserves = self.reserves.into_iter().map(reserve).collect();
        picture.targets = self.targets.into_iter().map(target).collect();
        picture.dice = self.dice.into_iter().map(|pips| Die::new(pips.try_into().unwrap_or(u8::MAX))).collect();
        picture.captions = self.captions.into_iter().map(|(at, text)| (point(at), text)).collect();
        picture.lines = self.lines.into_iter().map(line).collect();
        picture.guides = self.guides.into_iter().map(line).collect();
        picture.marks = points(self.marks);
        picture.absent = points(self.absent);
        picture.barred = points(self.barred);
        picture.remark = self.remark.as_deref().map(intern);
        Ok(picture)
    }
}

fn name_of(grid: Grid) -> String {
    format!("{grid:?}").to_lowercase()
}
