//! `zerokiln play`

mod loaded;
mod seat;
mod session;

use std::io::{self, BufRead, IsTerminal, Write};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use console::{Key, Term, style};

use self::loaded::Loaded;
use self::seat::Seat;
use self::session::Session;
use super::terminal::print;
use crate::commands::records::{self, Charset, ENCODING_HELP};
use crate::commands::{Context, PLAYER_HELP};
use crate::game::{Rules, Side};
use crate::player::{Difficulty, PlayerSpec};
use crate::{Error, Result};

/// Between the moves of two bots on a terminal, so that the eye can follow.
const PAUSE: Duration = Duration::from_millis(400);

const HELP: &str = "\
A move      its name, such as h8, 4 or e2e4; in Gomoku also steps right and up from the centre, such as -1,1
undo        take back your last move and the answer to it
hint        ask the opponent's network, or else the built-in one
resign      give up
resume      in Go, play on instead of counting; there, naming a stone marks it dead or alive
new         start again
switch      move everybody to the next seat
easy, hard  change the opponent
save FILE   write the game as .jsonl, .pgn, .sgf, .psq or .T1; load FILE reads one
moves       list the legal moves
quit        leave";

/// Play a game in the terminal
#[derive(Args)]
#[command(
    after_help = "Examples:\n  zerokiln play\n  zerokiln play gomoku9 --colour white\n  zerokiln play gomoku15 mcts\n  \
                  zerokiln play --game dots --names Ada,Bo"
)]
pub struct Arguments {
    #[arg(num_args = 0..=6, value_name = "PLAYER", help = format!("Your opponents, or a bot for each seat to watch: {PLAYER_HELP}"))]
    players: Vec<String>,
    /// The game [default: the model's, or gomoku]
    #[arg(long)]
    game: Option<String>,
    /// Your side: first, second and so on, or its colour, such as white
    #[arg(long, alias = "color", default_value = "first")]
    colour: String,
    /// The opponent, if no PLAYER is given [default: hard]
    #[arg(long, value_enum, conflicts_with = "players")]
    difficulty: Option<Level>,
    /// People take all seats
    #[arg(long, conflicts_with_all = ["players", "difficulty"])]
    humans: bool,
    /// The people's names, the first side's first; each name is a person
    #[arg(long, value_name = "NAME[,NAME]", value_delimiter = ',')]
    names: Vec<String>,
    /// Go on with the last game of this file
    #[arg(long, value_name = "FILE")]
    load: Option<PathBuf>,
    #[arg(long, value_name = "LABEL", help = ENCODING_HELP)]
    encoding: Option<Charset>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    /// 400 random playouts
    Easy,
    /// The built-in network with search
    Hard,
}

impl From<Level> for Difficulty {
    fn from(level: Level) -> Self {
        match level {
            Level::Easy => Self::Easy,
            Level::Hard => Self::Hard,
        }
    }
}

pub fn run(arguments: &Arguments, context: &Context<'_>, json: bool) -> Result<()> {
    if json {
        return Err(Error::input("`play` is for people and has no --json; `engine --json` serves a program"));
    }
    let mut session = open(arguments, context)?;
    let (terminal, mut lines) = (Term::stdout(), io::stdin().lock().split(b'\n'));
    let mut redraw = true;
    loop {
        if redraw {
            terminal.is_term().then(|| terminal.clear_screen()).transpose().map_err(Error::stream)?;
            print(session.screen())?;
        }
        if session.bot_is_to_move() {
            if !session.has_human() && terminal.is_term() {
                std::thread::sleep(PAUSE);
            }
            redraw = session.let_bot_move().map(|()| true)?;
            continue;
        }
        if !session.has_human() {
            return Ok(());
        }
        let mut stdout = io::stdout();
        write!(stdout, "{} ", style(session.prompt()).bold()).and_then(|()| stdout.flush()).map_err(Error::stream)?;
        let line = if session.takes_arrows() && terminal.is_term() && io::stdin().is_terminal() {
            Some(arrow_or_line(&terminal))
        } else {
            lines.next().map(|line| line.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
        };
        let Some(line) = line.transpose().map_err(Error::stream)? else { return print("") };
        match obey(&mut session, line.trim(), context) {
            Ok(Reply::Quit) => return Ok(()),
            Ok(Reply::Changed) => redraw = true,
            Ok(Reply::Text(text)) => redraw = print(text).map(|()| false)?,
            Err(error) => redraw = print(style(error).red()).map(|()| false)?,
        }
    }
}

/// An arrow key is a move at once. Any other character begins a line.
fn arrow_or_line(terminal: &Term) -> io::Result<String> {
    const END_OF_INPUT: char = '\u{4}';
    let name = match terminal.read_key()? {
        Key::ArrowLeft => "left",
        Key::ArrowRight => "right",
        Key::ArrowUp => "up",
        Key::ArrowDown => "down",
        Key::Char(END_OF_INPUT) => "quit",
        Key::Char(first) => return Ok(format!("{first}{}", terminal.read_line_initial_text(&first.to_string())?)),
        _ => "",
    };
    terminal.write_line(name).map(|()| name.to_owned())
}

fn open(arguments: &Arguments, context: &Context<'_>) -> Result<Session> {
    let specs = arguments.players.iter().map(|text| context.player(text)).collect::<Result<Vec<_>>>()?;
    let rules = context.game(arguments.game.as_deref(), specs.iter().find_map(|spec| spec.rules()))?;
    let given = records::given(rules.clone(), arguments.game.as_deref(), arguments.encoding);
    let loaded = arguments.load.as_ref().map(|path| Loaded::read(path, given, context)).transpose()?;
    let rules = match (&loaded, rules) {
        (Some(loaded), _) => loaded.record.rules.clone(),
        (None, Some(rules)) => rules.among_people(arguments.game.as_deref()),
        (None, None) => context.default_game()?,
    };
    let named = arguments.players.iter().map(String::as_str).zip(specs).collect();
    let seats = seats(arguments, named, &rules, context)?;
    let mut session = Session::new(rules, seats, context);
    loaded.into_iter().try_for_each(|loaded| session.take_up(loaded, context))?;
    Ok(session)
}

/// The people come first, from the chosen colour on. The last bot also takes the seats that are left over.
fn seats(
    arguments: &Arguments,
    mut bots: Vec<(&str, PlayerSpec)>,
    rules: &Rules,
    context: &Context<'_>,
) -> Result<Vec<Seat>> {
    let count = rules.players();
    if arguments.names.len() + bots.len() > count {
        return Err(Error::input(format!(
            "{} has seats for {count}, and --names and the PLAYERs come to more",
            rules.name()
        )));
    }
    let people = if arguments.humans { count } else { arguments.names.len().max(usize::from(bots.len() < count)) };
    if bots.is_empty() && people < count {
        let name = arguments.difficulty.map_or(Difficulty::Hard, Difficulty::from).player(rules, &context.registry);
        bots.push((name, context.player(name)?));
    }
    let seat = |number: usize| match number.checked_sub(people) {
        None => Ok(Seat::Human(arguments.names.get(number).map_or("", |name| name.trim()).to_owned())),
        Some(number) => {
            let (name, spec) = &bots[number.min(bots.len() - 1)];
            Seat::bot(name, spec.clone(), rules, context)
        }
    };
    let mut seats = (0..count).map(seat).collect::<Result<Vec<_>>>()?;
    seats.rotate_right(chosen_side(&arguments.colour, rules)?.index());
    Ok(seats)
}

fn chosen_side(colour: &str, rules: &Rules) -> Result<Side> {
    let ordinals = rules.kind().sides().map(|side| format!("{side:?}"));
    let names: Vec<_> = ordinals
        .chain(rules.side_names().into_iter().map(str::to_owned))
        .map(|name| name.to_ascii_lowercase())
        .collect();
    let place = names.iter().position(|name| name.eq_ignore_ascii_case(colour));
    place
        .map(|place| Side::ALL[place % rules.players()])
        .ok_or_else(|| Error::unknown("colour", colour, names.iter().map(String::as_str)))
}

fn opponent(difficulty: Difficulty, rules: &Rules, context: &Context<'_>) -> Result<Seat> {
    let name = difficulty.player(rules, &context.registry);
    Seat::bot(name, context.player(name)?, rules, context)
}

enum Reply {
    Changed,
    Text(String),
    Quit,
}

fn obey(session: &mut Session, line: &str, context: &Context<'_>) -> Result<Reply> {
    let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let file = || Some(PathBuf::from(rest.trim().trim_matches('"'))).filter(|_| !rest.is_empty());
    let file = || file().ok_or_else(|| Error::input(format!("Name a file, as in: {word} game.jsonl")));
    match word.to_ascii_lowercase().as_str() {
        "" | "help" | "?" => return Ok(Reply::Text(HELP.to_owned())),
        "quit" | "exit" | "q" => return Ok(Reply::Quit),
        "hint" => return session.hint(|rules| opponent(Difficulty::Hard, rules, context)).map(Reply::Text),
        "save" => return session.save(&file()?, &context.registry).map(Reply::Text),
        "load" => session.load(&file()?, context)?,
        "moves" => return Ok(Reply::Text(session.legal_moves())),
        "undo" => session.undo()?,
        "resume" => session.resume()?,
        "resign" => session.resign()?,
        "new" => session.restart(),
        "switch" => session.switch(),
        "easy" => session.replace_bot(|rules| opponent(Difficulty::Easy, rules, context))?,
        "hard" => session.replace_bot(|rules| opponent(Difficulty::Hard, rules, context))?,
        _ => session.play(line).map_err(|error| Error::input(format!("{error}. Try again, or type help.")))?,
    }
    Ok(Reply::Changed)
}
