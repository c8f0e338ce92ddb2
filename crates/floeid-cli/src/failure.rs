//! How a command fails: cause and cure on stderr, then exit status 1, or 2 for wrong usage.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::error::{ContextKind, ErrorKind};

/// A failure that is not the plain kind, which prints its message and exits with 1.
#[derive(Debug)]
enum Special {
    Usage(String),
    Silent(ExitCode),
}

impl Display for Special {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Usage(message) => f.write_str(message),
            Self::Silent(_) => f.write_str("the command ended early"),
        }
    }
}

impl std::error::Error for Special {}

/// The flags or their values are wrong.
pub fn usage(message: impl Display) -> anyhow::Error {
    Special::Usage(message.to_string()).into()
}

/// The command failed, and has already said why.
pub fn already_reported() -> anyhow::Error {
    Special::Silent(ExitCode::FAILURE).into()
}

/// A write to stdout failed. A reader that left, as `head` does, has all it wants: that ends the command quietly.
pub fn output(error: io::Error) -> anyhow::Error {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Special::Silent(ExitCode::SUCCESS).into(),
        _ => anyhow::anyhow!("can't write the output: {error}. Make room for it, or send it somewhere else"),
    }
}

/// What to say when the FILE argument can't be opened. A database's URL given there by mistake isn't quoted.
pub fn cannot_open(path: &Path) -> String {
    if path.to_string_lossy().contains("://") {
        return "can't open FILE, which looks like a URL. It isn't shown, as it may hold a password".to_owned();
    }
    format!("can't open {path:?}")
}

/// Writes one line to stderr, in one piece. Unlike `eprintln!`, it doesn't panic when stderr is closed.
pub fn tell(message: impl Display) {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

/// Prints the error and gives the exit status.
pub fn report(error: &anyhow::Error) -> ExitCode {
    if let Some(error) = error.downcast_ref() {
        return report_from_clap(error);
    }
    let status = match error.downcast_ref() {
        Some(Special::Silent(status)) => return *status,
        Some(Special::Usage(_)) => 2,
        None => 1,
    };
    tell(format_args!("error: {error:#}"));
    ExitCode::from(status)
}

fn report_from_clap(error: &clap::Error) -> ExitCode {
    let quoted = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    let may_hold_password = |kind| ["://", "@", "password="].iter().any(|sign| quoted(kind).contains(sign));
    let hidden = "It isn't shown, as it may hold a password. A store's URL goes after --store; see --help";
    if may_hold_password(ContextKind::InvalidArg) || may_hold_password(ContextKind::InvalidSubcommand) {
        tell(format_args!("error: an argument looks like a URL, and none is expected there. {hidden}"));
    } else if may_hold_password(ContextKind::InvalidValue) {
        tell(format_args!("error: '{}' can't take the URL it was given. {hidden}", quoted(ContextKind::InvalidArg)));
    } else {
        let _ = error.print();
    }
    if matches!(error.kind(), ErrorKind::ArgumentConflict | ErrorKind::InvalidValue | ErrorKind::ValueValidation) {
        name_variables_behind(&[quoted(ContextKind::InvalidArg), quoted(ContextKind::PriorArg)].join(" "));
    }
    ExitCode::from(if error.use_stderr() { 2 } else { 0 })
}

/// clap names a flag even where the value came from the flag's variable, which the user may have forgotten.
fn name_variables_behind(flags: &str) {
    for flag in flags.split([' ', ',']).filter_map(|word| word.strip_prefix("--")) {
        let variable = format!("FLOEID_{}", flag.to_ascii_uppercase().replace('-', "_"));
        if std::env::var_os(&variable).is_some() {
            tell(format_args!("note: {variable} is set in the environment, and counts as --{flag}"));
        }
    }
}
