//! `floeid decode`.

mod doubt;
mod lines;
mod list;
mod printer;

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};

use anyhow::Context;
use floeid::Encoding;

use crate::args::LayoutArgs;
use crate::failure;
use crate::utc::Utc;
use doubt::Judge;
use lines::{Line, Lines, MAX_LINE};
use printer::Printer;

const EXAMPLES: &str = "\
A list may have several IDs on a line, quotes, commas and brackets; a line may be 1 MiB long.
A bad line is reported with its number, the rest is still decoded, and the exit status is 1.

Examples:
  floeid decode 1228393702244134912 --layout twitter
  floeid decode 0AXS751X00W7C --layout tsid --encoding base32
  floeid decode --json --layout discord < ids.txt";

/// Show the time, node and sequence of IDs, and the version and time of UUIDs
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// With none, or -, they are read from stdin
    #[arg(value_name = "ID", allow_negative_numbers = true)]
    ids: Vec<String>,
    #[command(flatten)]
    layout: LayoutArgs,
    /// How the IDs are written: decimal, hex, base32, base36, base58 or base62
    #[arg(long, value_name = "ENC", default_value_t)]
    encoding: Encoding,
    /// Prints one JSON object a line
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let judge = Judge { layout: args.layout.resolve()?, chosen: args.layout.is_given(), now: Utc::now() };
    let printer = Printer::new(BufWriter::with_capacity(1 << 16, io::stdout().lock()), judge, args.json);
    let mut decoder = Decoder { printer, encoding: args.encoding, written: Ok(()), all_good: true };
    if args.ids.is_empty() || args.ids == ["-"] {
        decoder.stdin()?;
    } else {
        decoder.arguments(&args.ids)?;
    }
    if decoder.all_good && !decoder.printer.has_printed() {
        failure::tell("note: the input holds no ID");
    }
    if decoder.all_good { Ok(()) } else { Err(failure::already_reported()) }
}

struct Decoder {
    printer: Printer<BufWriter<StdoutLock<'static>>>,
    encoding: Encoding,
    /// The first failed write, kept for the next flush.
    written: io::Result<()>,
    all_good: bool,
}

impl Decoder {
    fn arguments(&mut self, arguments: &[String]) -> anyhow::Result<()> {
        for (number, argument) in (1..).zip(arguments) {
            if argument.trim().is_empty() {
                self.refuse(("argument", number), "it is empty: give an ID");
            }
            // "$(cat ids.txt)" is one argument of many lines.
            argument.lines().for_each(|line| self.list(("argument", number), line));
        }
        self.flush()
    }

    fn stdin(&mut self) -> anyhow::Result<()> {
        if io::stdin().is_terminal() {
            failure::tell("Type or paste IDs; Ctrl-D ends.");
        }
        let mut lines = Lines::new(io::stdin().lock());
        loop {
            let more = lines.read(|number, line| self.line(number, line));
            // Before the next read, which may wait for someone who is waiting for these answers.
            self.flush()?;
            if !more.context("can't read the IDs from stdin")? {
                return Ok(());
            }
        }
    }

    fn line(&mut self, number: u64, line: Line<'_>) {
        match line {
            Some(line) if !self.printer.has_printed() && list::is_header(line) => {
                failure::tell(format_args!("note: line {number} is taken as a header"));
            }
            Some(line) => self.list(("line", number), line),
            None => self.refuse(("line", number), format_args!("it is over {MAX_LINE} bytes long: give one ID a line")),
        }
    }

    fn list(&mut self, place: (&str, u64), line: &str) {
        list::read(line, self.encoding, |item| match item {
            Ok(item) => self.write(|printer| printer.print(item)),
            Err(fault) => self.refuse(place, fault),
        });
    }

    fn refuse(&mut self, (unit, number): (&str, u64), fault: impl Display) {
        self.all_good = false;
        // Keeps answers and errors in order where both go to one place.
        self.write(|printer| printer.out.flush());
        failure::tell(format_args!("error: {unit} {number}: {fault}"));
    }

    fn write(&mut self, write: impl FnOnce(&mut Printer<BufWriter<StdoutLock<'static>>>) -> io::Result<()>) {
        if self.written.is_ok() {
            self.written = write(&mut self.printer);
        }
    }

    fn flush(&mut self) -> anyhow::Result<()> {
        self.write(|printer| printer.out.flush());
        std::mem::replace(&mut self.written, Ok(())).map_err(failure::output)
    }
}
