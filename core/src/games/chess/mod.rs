//! Chess, on `cozy-chess`, with the draws that it leaves to its caller.

mod input;
mod notation;

use std::cmp::Reverse;

use cozy_chess::util::{display_san_move, display_uci_move};
use cozy_chess::{BitBoard, Board, Color, File, Move, Piece, Rank, Square};

use crate::game::{
    self, Action, BuiltInModel, Exploration, Forced, Game, Grid, Options, Picture, Point, Protocol, RecordFormat,
    Shape, Side, Target, Turn, names,
};
use crate::{Error, Result, random};

/// In plies.
const FIFTY_MOVES: usize = 100;

/// Far more plies than any recorded game has. A game in which nobody claims a draw is cut off there.
const LONGEST_UNCLAIMED: usize = 3000;

/// From the pawn to the king.
const PAWNS_WORTH: [i32; Piece::NUM] = [1, 3, 3, 5, 9, 0];

/// Chess from any position. White is the first side, whoever is to move there.
///
/// The third repetition, the fiftieth quiet move and dead material draw at once, unless the GAME string says
/// `claim_draws=false`. Moves are written in UCI, and also read in SAN.
#[derive(Debug, Default)]
pub struct Chess {
    start: Board,
    /// Whether only mate and stalemate end the game, as in a record of one in which nobody claimed a draw.
    plays_on: bool,
}

/// A position of [`Chess`].
#[derive(Clone, Debug)]
pub struct ChessState {
    board: Board,
    /// The position after each quiet ply since the last capture or pawn move, by the board's clock.
    seen: [u64; FIFTY_MOVES + 1],
    turn: Turn,
    last: Option<Move>,
}

impl ChessState {
    /// The position in Forsyth–Edwards notation.
    pub fn fen(&self) -> String {
        self.board.to_string()
    }

    /// The game that starts from this board, with no memory of repetitions or quiet moves.
    pub(crate) fn afresh(&self) -> Chess {
        let mut start = self.board.clone();
        start.set_halfmove_clock(0);
        Chess { start, plays_on: false }
    }

    /// A move that the board allows, even if the game is drawn.
    pub(crate) fn any_move(&self) -> Option<String> {
        let mut found = None;
        any_move(&self.board, |step| {
            found = Some(step);
            true
        });
        found.map(|step| display_uci_move(&self.board, step).to_string())
    }

    fn clock(&self) -> usize {
        usize::from(self.board.halfmove_clock())
    }

    /// How often the position has been there before, up to twice.
    fn repetitions(&self) -> usize {
        self.seen[..self.clock()].iter().filter(|&&earlier| earlier == self.seen[self.clock()]).take(2).count()
    }

    /// What a player would call out.
    fn remark(&self) -> Option<&'static str> {
        match self.turn {
            Turn::Move(_) => (!self.board.checkers().is_empty()).then_some("check"),
            Turn::Won(_) => Some("checkmate"),
            Turn::Drawn if !can_move(&self.board) => Some("stalemate"),
            Turn::Drawn if is_dead(&self.board) => Some("too little material to mate"),
            Turn::Drawn if self.repetitions() >= 2 => Some("threefold repetition"),
            Turn::Drawn if self.clock() >= FIFTY_MOVES => Some("the fifty-move rule"),
            _ => None,
        }
    }

    /// Takes note of the board as it now is.
    fn settle(&mut self, plays_on: bool) {
        let board = &self.board;
        let capture = en_passant(board).map_or(0, |square| random::mix(square as u64));
        self.seen[usize::from(board.halfmove_clock())] = board.hash_without_ep() ^ capture;
        let mover = side(board.side_to_move());
        self.turn = match can_move(board) {
            false if !board.checkers().is_empty() => Turn::Won(!mover),
            true if plays_on => Turn::Move(mover),
            true if self.clock() < FIFTY_MOVES && self.repetitions() < 2 && !is_dead(board) => Turn::Move(mover),
            _ => Turn::Drawn,
        };
    }
}

impl Chess {
    /// The option under which a game goes on past a draw that could be claimed.
    pub(crate) const PLAYS_ON: &str = "claim_draws=false";

    pub(crate) const USUAL_START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

    /// The game from the position that a FEN describes. Its two counts of moves may be left out.
    ///
    /// # Errors
    /// Unless that is a legal position.
    pub fn from_fen(fen: &str) -> Result<Self> {
        let mut fields: Vec<_> = fen.split_whitespace().collect();
        fields.extend(["0", "1"].iter().skip(fields.len().saturating_sub(4)));
        // Some programs count the moves from 0.
        fields.last_mut().into_iter().filter(|number| **number == "0").for_each(|number| *number = "1");
        // Others count quiet moves beyond the draw, and leave rights to castle that are long gone.
        let is_past_draw = |clock: &&mut &str| clock.parse::<usize>().is_ok_and(|clock| clock > FIFTY_MOVES);
        fields.get_mut(4).filter(is_past_draw).into_iter().for_each(|clock| *clock = "100");
        let with_rights = |rights: &str| {
            let fields: Vec<_> =
                fields.iter().enumerate().map(|(place, &field)| if place == 2 { rights } else { field }).collect();
            Board::from_fen(&fields.join(" "), false)
        };
        let holds = |right: &char| {
            let colour = if right.is_ascii_uppercase() { Color::White } else { Color::Black };
            !"KQkq".contains(*right)
                || with_rights(&right.to_string()).is_ok_and(|board| board.king(colour).file() == File::E)
        };
        let rights: String = fields.get(2).unwrap_or(&"").chars().filter(holds).collect();
        let start = with_rights(if rights.is_empty() { "-" } else { &rights });
        let start =
            start.map_err(|error| Error::input(format!("`{fen}` is not the FEN of a legal position. {error}")))?;
        Ok(Self { start, plays_on: false })
    }

    /// The game with the options `fen` and `claim_draws` of a GAME string.
    ///
    /// # Errors
    /// Unless that is a legal position.
    pub fn from_options(options: &mut Options) -> Result<Self> {
        let game = options.text("fen").map_or_else(|| Ok(Self::default()), |fen| Self::from_fen(&fen))?;
        Ok(Self { plays_on: !options.switch("claim_draws", true)?, ..game })
    }

    /// The FEN of the start, unless it is the usual one.
    pub(crate) fn start_fen(&self) -> Option<String> {
        (self.start != Board::startpos()).then(|| self.start.to_string())
    }

    /// The legal `actions` of a game as a score sheet has them.
    pub(crate) fn written_moves(&self, actions: &[Action]) -> Vec<WrittenMove> {
        let mut board = self.start.clone();
        let write = |&action: &Action| {
            let step = step(&board, action);
            let written = WrittenMove {
                number: board.fullmove_number(),
                is_white: board.side_to_move() == Color::White,
                san: display_san_move(&board, step).to_string(),
            };
            board.play_unchecked(step);
            written
        };
        actions.iter().map(write).collect()
    }
}

pub(crate) struct WrittenMove {
    pub number: u16,
    pub is_white: bool,
    pub san: String,
}

fn side(colour: Color) -> Side {
    Side::BOTH[colour as usize]
}

fn point(square: Square) -> Point {
    Point { x: square.file() as usize, y: square.rank().flip() as usize }
}

/// `cozy-chess` castles by taking the rook, and UCI by two steps of the king.
fn action(board: &Board, mut step: Move) -> Action {
    if board.colors(board.side_to_move()).has(step.to) {
        step.to = Square::new(if step.to.file() == File::H { File::G } else { File::C }, step.to.rank());
    }
    input::action(step, board.side_to_move())
}

fn step(board: &Board, action: Action) -> Move {
    from_uci(board, input::uci_move(action, board.side_to_move()))
}

fn from_uci(board: &Board, mut step: Move) -> Move {
    if board.king(board.side_to_move()) == step.from
        && step.from.file() == File::E
        && step.from.rank() == step.to.rank()
    {
        let rook = [(File::G, File::H), (File::C, File::A)].into_iter().find(|&(king, _)| king == step.to.file());
        step.to = rook.map_or(step.to, |(_, rook)| Square::new(rook, step.to.rank()));
    }
    step
}

/// Whether any legal move passes the `test`, which sees them until one does.
fn any_move(board: &Board, mut test: impl FnMut(Move) -> bool) -> bool {
    board.generate_moves(|moves| moves.into_iter().any(&mut test))
}

fn can_move(board: &Board) -> bool {
    board.generate_moves(|_| true)
}

fn after(board: &Board, step: Move) -> Board {
    let mut next = board.clone();
    next.play_unchecked(step);
    next
}

fn is_mate(board: &Board) -> bool {
    !board.checkers().is_empty() && !can_move(board)
}

/// The square on which the mover may legally capture en passant.
fn en_passant(board: &Board) -> Option<Square> {
    let mover = board.side_to_move();
    let to = Square::new(board.en_passant()?, Rank::Sixth.relative_to(mover));
    let mut pawns = (cozy_chess::get_pawn_attacks(to, !mover) & board.colored_pieces(mover, Piece::Pawn)).into_iter();
    pawns.any(|from| board.is_legal(Move { from, to, promotion: None })).then_some(to)
}

/// Bare kings, one minor piece, or only bishops that are all on one colour.
fn is_dead(board: &Board) -> bool {
    let (others, bishops) = (board.occupied() ^ board.pieces(Piece::King), board.pieces(Piece::Bishop));
    others.len() == 1 && others == board.pieces(Piece::Knight)
        || [BitBoard::DARK_SQUARES, BitBoard::LIGHT_SQUARES].iter().any(|&colour| others == bishops & colour)
}

fn material(board: &Board, colour: Color) -> i32 {
    Piece::ALL
        .iter()
        .zip(PAWNS_WORTH)
        .map(|(&piece, worth)| worth * board.colored_pieces(colour, piece).len() as i32)
        .sum()
}

impl Game for Chess {
    type State = ChessState;

    fn name(&self) -> String {
        let name = self.start_fen().map_or("chess".to_owned(), |fen| format!("chess:fen={fen}"));
        if self.plays_on { names::with_option(&name, Self::PLAYS_ON) } else { name }
    }

    fn settings(&self) -> String {
        "
        budget.games = 0 # no self-play after the records; --minutes or --games adds some
        records.epochs = 1
        network.blocks = 5
        network.channels = 48
        network.score = true
        search.simulations = 16
        search.rescale_epsilon = 0.2
        search.try_moves = false
        selfplay.last_threat = false
        selfplay.opening_moves = 6
        selfplay.policy_share = 0.7
        selfplay.draw_after = 2.5 # 160 plies
        replay.min_window = 20000
        train.batch_size = 256
        train.replay_ratio = 1.5
        train.learning_rate = 0.005
        train.muon_learning_rate = 0.008
        train.decay_share = 0.7
        growth.steps = 4000
        evaluation.opponents = []
        "
        .to_owned()
    }

    fn title(&self) -> String {
        "Chess".to_owned()
    }

    fn about(&self) -> String {
        let draws = if self.plays_on { "do not end this game" } else { "draw at once" };
        format!(
            "Checkmate the king. Click a piece and then its square; to castle, move the king two squares. The third \
             repetition, fifty quiet moves and too little material {draws}."
        )
    }

    fn models() -> Vec<BuiltInModel> {
        built_in_models!["chess"]
    }

    fn record_formats() -> Vec<RecordFormat> {
        vec![RecordFormat::Pgn]
    }

    fn protocol(&self) -> Protocol {
        Protocol::Uci
    }

    fn shape(&self) -> Shape {
        input::SHAPE
    }

    fn start(&self) -> ChessState {
        let mut state = ChessState { board: self.start.clone(), seen: [0; _], turn: Turn::Drawn, last: None };
        state.settle(self.plays_on);
        state
    }

    fn turn(&self, state: &ChessState) -> Turn {
        state.turn
    }

    fn legal(&self, state: &ChessState, actions: &mut Vec<Action>) {
        if state.turn.mover().is_some() {
            state.board.generate_moves(|moves| {
                actions.extend(moves.into_iter().map(|step| action(&state.board, step)));
                false
            });
        }
    }

    fn play(&self, state: &mut ChessState, action: Action) {
        state.last = Some(input::uci_move(action, state.board.side_to_move()));
        state.board.play_unchecked(step(&state.board, action));
        state.settle(self.plays_on);
    }

    fn encode(&self, state: &ChessState, planes: &mut [f32]) {
        input::encode(state, planes);
    }

    fn action_name(&self, state: &ChessState, action: Action) -> String {
        input::uci_move(action, state.board.side_to_move()).to_string()
    }

    fn picture(&self, state: &ChessState) -> Picture {
        let (board, mut picture, mut legal) = (&state.board, Picture::new(Grid::Chequered, 8, 8), Vec::new());
        picture.rows.reverse();
        picture.sides = ["White", "Black"];
        picture.remark = state.remark();
        for (colour, piece) in Color::ALL.into_iter().flat_map(|colour| Piece::ALL.map(|piece| (colour, piece))) {
            let (squares, kind) = (board.colored_pieces(colour, piece), char::from(piece).to_ascii_uppercase());
            picture.pieces.extend(squares.into_iter().map(|at| game::Piece::of_kind(point(at), side(colour), kind)));
        }
        picture.marks.extend(state.last.iter().flat_map(|step| [step.from, step.to]).map(point));
        self.legal(state, &mut legal);
        for action in legal {
            let Move { from, to, .. } = input::uci_move(action, board.side_to_move());
            picture.targets.push(Target::from_to(point(from), point(to), action));
        }
        picture
    }

    fn parse_action(&self, state: &ChessState, text: &str) -> Result<Action> {
        notation::parse(&state.board, text).map(|step| action(&state.board, step)).ok_or_else(|| {
            Error::input(format!("`{text}` is not a legal move; write one such as e2e4, e7e8q, Nf3 or O-O"))
        })
    }

    /// The fifty-move rule ends every other game.
    fn max_moves(&self) -> usize {
        if self.plays_on { LONGEST_UNCLAIMED } else { usize::MAX }
    }

    fn score(&self, state: &ChessState) -> Option<(&'static str, [i32; 2])> {
        Some(("material", Color::ALL.map(|colour| material(&state.board, colour))))
    }

    /// Mates in one, and mates in two that begin with a check.
    fn forced(&self, state: &ChessState, depth: usize, actions: &mut Vec<Action>) -> Forced {
        let (board, first) = (&state.board, actions.len());
        let mates_next = |check: Move| {
            let mut checked = state.clone();
            self.play(&mut checked, action(board, check));
            let escapes = |reply: Move| {
                let mut next = checked.clone();
                self.play(&mut next, action(&checked.board, reply));
                next.turn == Turn::Drawn || !any_move(&next.board, |step| is_mate(&after(&next.board, step)))
            };
            checked.turn != Turn::Drawn && !any_move(&checked.board, escapes)
        };
        for plies in [1, 3].into_iter().take(depth) {
            any_move(board, |step| {
                let next = after(board, step);
                if !next.checkers().is_empty() && if plies == 1 { !can_move(&next) } else { mates_next(step) } {
                    actions.push(action(board, step));
                }
                false
            });
            if actions.len() > first {
                return Forced::Win { plies };
            }
        }
        Forced::Nothing
    }

    fn exploration(&self) -> Exploration {
        Exploration::BY_VALUE
    }

    fn heuristic(&self, state: &ChessState) -> Option<i32> {
        let mover = state.board.side_to_move();
        Some(1000 * (material(&state.board, mover) - material(&state.board, !mover)))
    }

    /// Captures first: of the dearest piece, by the cheapest.
    fn candidates(&self, state: &ChessState, actions: &mut Vec<Action>) {
        let first = actions.len();
        self.legal(state, actions);
        actions[first..].sort_by_cached_key(|&action| {
            let Move { from, to, .. } = input::uci_move(action, state.board.side_to_move());
            (Reverse(state.board.piece_on(to)), state.board.piece_on(from))
        });
    }

    fn key(&self, state: &ChessState) -> Option<u64> {
        Some(state.seen[state.clock()] ^ random::mix((4 * state.clock() + state.repetitions() + Square::NUM) as u64))
    }
}
