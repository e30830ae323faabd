//! `zerokiln play`

mod loaded;
mod session;

use std::io::{self, BufRead, Write};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use console::{Term, style};

use self::loaded::Loaded;
use self::session::{Seat, Session};
use super::terminal::print;
use crate::commands::records::{self, Charset, ENCODING_HELP};
use crate::commands::{Context, PLAYER_HELP};
use crate::game::{Rules, Side};
use crate::player::Difficulty;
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
switch      exchange the colours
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
    #[arg(num_args = 0..=2, value_name = "PLAYER", help = format!("Your opponent, or two bots to watch: {PLAYER_HELP}"))]
    players: Vec<String>,
    /// The game [default: the model's, or gomoku]
    #[arg(long)]
    game: Option<String>,
    /// Your side: first, second, or its colour, such as white
    #[arg(long, alias = "color", default_value = "first")]
    colour: String,
    /// The opponent, if no PLAYER is given [default: hard]
    #[arg(long, value_enum, conflicts_with = "players")]
    difficulty: Option<Level>,
    /// Two people play each other
    #[arg(long, conflicts_with_all = ["players", "difficulty"])]
    humans: bool,
    /// The people's names, the first side's first; two names are two people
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
        let Some(line) = lines.next().transpose().map_err(Error::stream)? else { return print("") };
        match obey(&mut session, String::from_utf8_lossy(&line).trim(), context) {
            Ok(Reply::Quit) => return Ok(()),
            Ok(Reply::Changed) => redraw = true,
            Ok(Reply::Text(text)) => redraw = print(text).map(|()| false)?,
            Err(error) => redraw = print(style(error).red()).map(|()| false)?,
        }
    }
}

fn open(arguments: &Arguments, context: &Context<'_>) -> Result<Session> {
    let specs = arguments.players.iter().map(|text| context.player(text)).collect::<Result<Vec<_>>>()?;
    let rules = context.game(arguments.game.as_deref(), specs.iter().find_map(|spec| spec.rules()))?;
    let given = records::given(rules.clone(), arguments.encoding);
    let loaded = arguments.load.as_ref().map(|path| Loaded::read(path, given, context)).transpose()?;
    let rules = match (&loaded, rules) {
        (Some(loaded), _) => loaded.record.rules.clone(),
        (None, Some(rules)) => rules.among_people(arguments.game.as_deref()),
        (None, None) => context.default_game()?,
    };
    let mut bots = arguments
        .players
        .iter()
        .zip(specs)
        .map(|(name, spec)| Seat::bot(name, spec, &rules, context))
        .collect::<Result<Vec<_>>>()?;
    if bots.is_empty() && !arguments.humans && arguments.names.len() < 2 {
        bots.push(opponent(arguments.difficulty.map_or(Difficulty::Hard, Difficulty::from), &rules, context)?);
    }
    if arguments.names.len() + bots.len() > 2 {
        return Err(Error::input("a game has two sides, and --names and the PLAYERs come to more"));
    }
    let people =
        (0..2).map(|number| Seat::Human(arguments.names.get(number).map_or("", |name| name.trim()).to_owned()));
    let mut seats = people.take(2 - bots.len()).chain(bots);
    let [first, second] = [(); 2].map(|()| seats.next().expect("both seats are taken"));
    let names = rules.start().picture().sides.map(str::to_ascii_lowercase);
    let choices =
        [("first", Side::First), ("second", Side::Second), (&names[0], Side::First), (&names[1], Side::Second)];
    let side = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(&arguments.colour));
    let &(_, side) = side.ok_or_else(|| Error::unknown("colour", &arguments.colour, choices.map(|(name, _)| name)))?;
    let seats = if side == Side::First { [first, second] } else { [second, first] };
    let mut session = Session::new(rules, seats, context.seed());
    loaded.into_iter().try_for_each(|loaded| session.take_up(loaded, context))?;
    Ok(session)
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
