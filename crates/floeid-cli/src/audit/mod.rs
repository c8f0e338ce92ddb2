//! `floeid audit`.

mod findings;
mod pile;
mod report;

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;

use anyhow::{Context, bail};

use crate::args::LayoutArgs;
use crate::failure;
use crate::input::{InputArgs, Item, Judge, Reader, Sink};
use crate::progress::Progress;
use crate::utc::Utc;
use findings::Findings;
use pile::Pile;

/// They take 8 GB.
const MAX_IDS: u64 = 1_000_000_000;
/// After this many IDs, a file's size says well enough how many it has.
const SAMPLE: u64 = 100_000;
const MAX_FAULTS_SHOWN: u64 = 10;

const EXAMPLES: &str = "\
The exit status is 1 if an ID repeats or a line can't be read. Each ID takes 8 bytes of memory.

Examples:
  floeid audit ids.txt
  floeid audit orders.csv --column order_id --layout twitter
  psql -c 'SELECT id FROM orders UNION ALL SELECT id FROM old_orders' | floeid audit --json";

/// Find repeated IDs in an export, and show its nodes and its time span
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A list, CSV, a database client's table or JSON. With none, or -, stdin is read
    file: Option<PathBuf>,
    #[command(flatten)]
    layout: LayoutArgs,
    #[command(flatten)]
    input: InputArgs,
    /// Prints the report as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let judge = Judge::new(&args.layout)?;
    let (input, name, size) = open(args)?;
    let progress = Progress::of_pass("reading", size);
    let mut collector =
        Collector { pile: Pile::default(), progress: &progress, faults: 0, last_line: 0, shares_lines: false };
    Reader::new(&args.input, &judge, false).read(progress.counting(input), &name, &mut collector)?;

    let Collector { pile, faults, shares_lines, .. } = collector;
    if faults > 0 && pile.len() == 0 {
        return Err(failure::already_reported());
    }
    progress.begin_comparing(pile.len());
    let findings = Findings::of(pile.into_sorted(), &judge.layout, Utc::now(), |done| progress.set(done));
    drop(progress);

    // Two columns, such as an order and its buyer, can repeat each other with no fault.
    if shares_lines && findings.repeats > 0 {
        failure::tell("note: some lines hold several IDs, and all are counted. For one column only, give --column");
    }
    report::remarks(&findings, &judge).iter().for_each(|remark| failure::tell(format_args!("note: {remark}")));
    let printed = report::print(&findings, &judge.layout, faults, args.json);
    // The verdict holds even if the reader has left.
    if findings.repeats > 0 || faults > 0 {
        if let Some(error) = printed.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            return Err(failure::output(error));
        }
        return Err(failure::already_reported());
    }
    printed.map_err(failure::output)
}

/// The input, its name, and its size if it is a plain file.
fn open(args: &Args) -> anyhow::Result<(Box<dyn Read>, String, Option<u64>)> {
    let Some(path) = args.file.as_ref().filter(|path| path.as_os_str() != "-") else {
        if io::stdin().is_terminal() {
            failure::tell("Paste IDs; Ctrl-D ends.");
        }
        return Ok((Box::new(io::stdin().lock()), "stdin".to_owned(), None));
    };
    let file = File::open(path).with_context(|| failure::cannot_open(path))?;
    let size = file.metadata().ok().filter(|about| about.is_file()).map(|about| about.len());
    Ok((Box::new(file), format!("{path:?}"), size))
}

struct Collector<'a> {
    pile: Pile,
    progress: &'a Progress,
    faults: u64,
    last_line: u64,
    shares_lines: bool,
}

impl Sink for Collector<'_> {
    #[inline]
    fn item(&mut self, line: u64, item: Item) {
        let (Item::Id(id) | Item::Negative(id) | Item::Linked(id)) = item else {
            return self.fault(line, "this is a UUID, and only Snowflake IDs are audited");
        };
        self.shares_lines |= std::mem::replace(&mut self.last_line, line) == line;
        self.pile.push(id);
    }

    fn fault(&mut self, line: u64, message: &str) {
        self.faults += 1;
        if self.faults <= MAX_FAULTS_SHOWN {
            self.progress.tell(format_args!("error: line {line}: {message}"));
        } else if self.faults == MAX_FAULTS_SHOWN + 1 {
            self.progress.tell("note: further errors are only counted");
        }
    }

    fn note(&mut self, message: &str) {
        self.progress.tell(format_args!("note: {message}"));
    }

    fn pause(&mut self) -> anyhow::Result<()> {
        let so_far = self.pile.len();
        let expected = self.progress.fraction().filter(|_| so_far >= SAMPLE).map(|read| so_far as f64 / read);
        // With a margin, as later rows may be longer than the first.
        if so_far > MAX_IDS || expected.is_some_and(|expected| expected > 1.25 * MAX_IDS as f64) {
            bail!(
                "the input holds over {MAX_IDS} IDs, the most that one run takes. Export one range of IDs at a time \
                 (see `floeid range`): both copies of a repeat are always in the same range"
            );
        }
        Ok(())
    }
}
