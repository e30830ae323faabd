//! A position described without pixels, for whatever draws it.

use super::{Action, Count, Game, Side, Turn};
use crate::{Error, Result};

/// A place on a picture's grid, counted from 0 at the top left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Point {
    /// The column.
    pub x: usize,
    /// The row.
    pub y: usize,
}

impl Point {
    /// Its column's letter and its row's number, as [`Picture::new`] labels them.
    pub(crate) fn name(self) -> String {
        format!("{}{}", char::from(b'a' + self.x as u8), self.y + 1)
    }

    /// Reads a [name](Self::name), in either letter case, on a square board.
    pub(crate) fn parse(text: &str, size: usize) -> Result<Self> {
        Self::parse_within(text, size, size)
    }

    pub(crate) fn parse_within(text: &str, width: usize, height: usize) -> Result<Self> {
        let read = || {
            let (column, row) = text.split_at_checked(1).filter(|(_, row)| !row.starts_with('+'))?;
            let x = usize::from(column.as_bytes()[0].to_ascii_lowercase().checked_sub(b'a')?);
            let y = row.parse::<usize>().ok()?.checked_sub(1)?;
            (x < width && y < height).then_some(Self { x, y })
        };
        let last = Self { x: width - 1, y: height - 1 };
        read()
            .ok_or_else(|| Error::input(format!("`{text}` is not on the board, which runs from a1 to {}", last.name())))
    }
}

/// What the empty board looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Grid {
    /// Pieces stand where lines cross, as in Gomoku.
    Lines,
    /// Pieces stand in cells of one colour.
    Cells,
    /// Discs lie in the round slots of an upright frame, as in Connect Four.
    Slots,
    /// A dot wherever column and row are both even. The points between stand for edges and boxes.
    Boxes,
    /// Light and dark cells, as in chess.
    Chequered,
    /// Dots that lines may join, as in TwixT.
    Dots,
    /// Discs lie on a green cloth that shows the legal moves, as in Othello.
    Felt,
    /// Each row lies half a cell to the right of the row above, as in Hex. A side's guides are its edges.
    Hexagons,
    /// Crosses and noughts are written between lines, as in tic-tac-toe.
    Crosses,
    /// Two rows of twelve points with stacks of checkers. Column 6 is the bar, and column 13 holds those borne off.
    Backgammon,
    /// Tiles with numbers, as in 2048. Keys and swipes make the moves `left`, `right`, `up` and `down`.
    Tiles,
}

/// A die that has been rolled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Die {
    /// What it shows, from 1 to 6.
    pub pips: u8,
    /// Whether its move has been made.
    pub is_played: bool,
}

impl Die {
    /// A die whose move has yet to be made.
    pub fn new(pips: u8) -> Self {
        Self { pips, is_played: false }
    }
}

/// Something that a side has on the board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Piece {
    /// Where it stands.
    pub at: Point,
    /// Whose it is.
    pub side: Side,
    /// `K`, `Q`, `R`, `B`, `N` or `P` for a chessman, or any other letter for a stone that bears it as a capital.
    /// `None` is a plain stone.
    pub kind: Option<char>,
    /// The height of a stack or the number on a tile, and otherwise 1.
    pub number: u32,
}

impl Piece {
    /// A plain stone.
    pub fn stone(at: Point, side: Side) -> Self {
        Self { at, side, kind: None, number: 1 }
    }

    /// A piece of a `kind`.
    pub fn of_kind(at: Point, side: Side, kind: char) -> Self {
        Self { kind: Some(kind), ..Self::stone(at, side) }
    }

    /// A stack of so many stones, or a tile with this `number`.
    pub fn numbered(at: Point, side: Side, number: u32) -> Self {
        Self { number, ..Self::stone(at, side) }
    }
}

/// Pieces of one kind that a side holds off the board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reserve {
    /// Whose they are.
    pub side: Side,
    /// As in [`Piece::kind`].
    pub kind: Option<char>,
    /// How many are left, which may be none.
    pub count: u32,
}

impl Reserve {
    /// So many pieces of a `kind`, or plain stones.
    pub fn new(side: Side, kind: Option<char>, count: u32) -> Self {
        Self { side, kind, count }
    }
}

/// A straight line between two points: a link, an edge or a winning row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Line {
    /// Its two ends.
    pub ends: [Point; 2],
    /// Whose it is, if anyone's.
    pub side: Option<Side>,
}

impl Line {
    /// The line between two `ends`.
    pub fn new(ends: [Point; 2], side: Option<Side>) -> Self {
        Self { ends, side }
    }
}

/// Where to click for an action. Actions that share a target, such as promotions, or that have none, such as a pass,
/// are chosen by name. An action may have several targets, of which the first is where it is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Target {
    /// The legal action.
    pub action: Action,
    /// The piece to pick up first, for a move from one point to another.
    pub from: Option<Point>,
    /// The place among the picture's [reserves](Picture::reserves) of the one to click first, for a piece that enters.
    pub reserve: Option<usize>,
    /// The point to click.
    pub at: Point,
}

impl Target {
    /// An action that takes one click.
    pub fn at(at: Point, action: Action) -> Self {
        Self { action, from: None, reserve: None, at }
    }

    /// An action that moves a piece.
    pub fn from_to(from: Point, to: Point, action: Action) -> Self {
        Self { from: Some(from), ..Self::at(to, action) }
    }

    /// An action that takes a piece from the [`reserve`](Self::reserve) of this number.
    pub fn from_reserve(reserve: usize, to: Point, action: Action) -> Self {
        Self { reserve: Some(reserve), ..Self::at(to, action) }
    }
}

/// A position as a grid with things on it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Picture {
    /// The empty board.
    pub grid: Grid,
    /// A label for each column, from the left.
    pub columns: Vec<String>,
    /// A label for each row, from the top.
    pub rows: Vec<String>,
    /// What the first two sides are called. The browser paints a side that is named after a colour in it.
    pub sides: [&'static str; 2],
    /// What the third to the sixth side are called, as far as the game has them.
    pub further_sides: [&'static str; 4],
    /// The pieces.
    pub pieces: Vec<Piece>,
    /// The pieces that wait beside the board.
    pub reserves: Vec<Reserve>,
    /// The dice that lie beside the board.
    pub dice: Vec<Die>,
    /// The names of points that no column and row can label, such as those of backgammon.
    pub captions: Vec<(Point, String)>,
    /// The lines.
    pub lines: Vec<Line>,
    /// Lines that belong to the empty board: a side's goals, or with no side an aid to the eye.
    pub guides: Vec<Line>,
    /// Points of the grid that are no part of the board, such as the corners around a hexagon.
    pub absent: Vec<Point>,
    /// Empty points on which the mover may not play.
    pub barred: Vec<Point>,
    /// Points to draw attention to, such as the last move.
    pub marks: Vec<Point>,
    /// Where to click for the legal actions.
    pub targets: Vec<Target>,
    /// A few words on what the board does not make plain, such as `check`, or why the game is over.
    pub remark: Option<&'static str>,
    /// The territory, the dead stones and the points of a finished game that is counted so.
    pub count: Option<Count>,
}

impl Picture {
    /// What a side is called.
    pub fn side_name(&self, side: Side) -> &'static str {
        self.sides.get(side.index()).unwrap_or_else(|| &self.further_sides[side.index() - self.sides.len()])
    }

    /// The points of the board, row by row.
    pub fn points(&self) -> impl Iterator<Item = Point> {
        let grid = (0..self.rows.len()).flat_map(|y| (0..self.columns.len()).map(move |x| Point { x, y }));
        grid.filter(|at| !self.absent.contains(at))
    }

    /// Tests that it can be drawn as the picture of a position with so many `players` and these `legal` actions.
    ///
    /// # Errors
    /// The law that it breaks.
    pub fn check(&self, players: usize, legal: &[Action]) -> Result<(), &'static str> {
        let law = |holds: bool, statement| if holds { Ok(()) } else { Err(statement) };
        let is_on_grid = |at: Point| at.x < self.columns.len() && at.y < self.rows.len();
        let lines = || self.lines.iter().chain(&self.guides);

        let clicks = self.targets.iter().flat_map(|target| target.from.into_iter().chain([target.at]));
        let mut in_play = self.pieces.iter().map(|piece| piece.at).chain(clicks);
        let mut drawn = (in_play.clone())
            .chain(lines().flat_map(|line| line.ends))
            .chain(self.captions.iter().map(|&(at, _)| at))
            .chain(self.marks.iter().chain(&self.barred).chain(&self.absent).copied());
        law(self.points().next().is_some(), "a picture has a cell")?;
        law(drawn.all(is_on_grid), "everything in a picture lies on its grid")?;
        law(in_play.all(|at| !self.absent.contains(&at)), "no piece or target lies on an absent cell")?;

        let mut owners = (self.pieces.iter().map(|piece| piece.side))
            .chain(self.reserves.iter().map(|reserve| reserve.side))
            .chain(lines().filter_map(|line| line.side));
        law(owners.all(|side| side.index() < players), "each piece belongs to one of the `players`")?;
        law(self.dice.iter().all(|die| (1..=6).contains(&die.pips)), "a die shows 1 to 6")?;

        let mut reserves = self.targets.iter().filter_map(|target| target.reserve);
        law(reserves.all(|number| number < self.reserves.len()), "a target's reserve is in the picture")?;
        law(self.targets.iter().all(|target| legal.contains(&target.action)), "a picture's targets are legal")
    }

    /// The default [picture](Game::picture) of a position: square cells, on which the first plane of the input is taken
    /// for the stones of the `viewer` and each further plane for the next side's. An action is clicked on its cell.
    pub fn of_input<G: Game + ?Sized>(game: &G, state: &G::State, viewer: Side) -> Self {
        let shape = game.shape();
        let point = |cell: usize| Point { x: cell % shape.width, y: cell / shape.width };
        let mut picture = Self::new(Grid::Cells, shape.width, shape.height);
        if game.turn(state) == Turn::Chance || shape.cells() == 1 {
            return picture;
        }

        let mut input = vec![0.0; shape.inputs()];
        game.encode(state, &mut input);
        let sides = viewer.onwards(game.players());
        for (plane, side) in input.chunks(shape.cells()).zip(sides) {
            let held = (0..shape.cells()).filter(|&cell| plane[cell] > 0.0);
            picture.pieces.extend(held.map(|cell| Piece::stone(point(cell), side)));
        }

        let mut legal = Vec::new();
        game.legal(state, &mut legal);
        legal.retain(|action| action.index() < shape.action_planes * shape.cells());
        picture.targets.extend(legal.iter().map(|&action| Target::at(point(action.index() % shape.cells()), action)));
        picture
    }

    /// What its labels call a point, such as `c3`.
    #[doc(hidden)]
    pub fn label(&self, Point { x, y }: Point) -> String {
        format!("{}{}", self.columns[x], self.rows[y])
    }

    /// The point that has this [label](Self::label), in either letter case.
    #[doc(hidden)]
    pub fn labelled(&self, label: &str) -> Result<Point> {
        let found = self.points().find(|&at| self.label(at).eq_ignore_ascii_case(label));
        found.ok_or_else(|| Error::input(format!("`{label}` is not on the board")))
    }

    /// An empty board with columns lettered from `a` and rows numbered from 1.
    pub fn new(grid: Grid, width: usize, height: usize) -> Self {
        Self {
            grid,
            columns: ('a'..='z').cycle().take(width).map(String::from).collect(),
            rows: (1..=height).map(|row| row.to_string()).collect(),
            sides: ["First", "Second"],
            further_sides: ["Third", "Fourth", "Fifth", "Sixth"],
            pieces: Vec::new(),
            reserves: Vec::new(),
            dice: Vec::new(),
            captions: Vec::new(),
            lines: Vec::new(),
            guides: Vec::new(),
            absent: Vec::new(),
            barred: Vec::new(),
            marks: Vec::new(),
            targets: Vec::new(),
            remark: None,
            count: None,
        }
    }
}
