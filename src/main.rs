//! The `zerokiln` program.

fn main() -> std::process::ExitCode {
    zerokiln::cli::run(zerokiln::games::registry())
}
