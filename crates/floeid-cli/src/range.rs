//! `floeid range`.

use std::io::{self, Write};

use anyhow::Context;

use crate::args::{LayoutArgs, values};
use crate::failure;
use crate::utc::Utc;

const EXAMPLES: &str = "\
Examples:
  floeid range 2026-03-01 2026-04-01
  floeid range '2024-05-01 09:00+02:00' '2024-05-01 17:00+02:00' --layout discord";

/// Print the lowest and highest ID of a time range, for WHERE id BETWEEN
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The start, included: Unix milliseconds or a date, in UTC unless it has an offset
    #[arg(value_parser = values::unix_millis)]
    from: i64,
    /// The end, not included
    #[arg(value_parser = values::unix_millis)]
    to: i64,
    #[command(flatten)]
    layout: LayoutArgs,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let layout = args.layout.resolve()?;
    if args.from >= args.to {
        return Err(failure::usage("FROM must be before TO, which is not included: for one day, give the next as TO"));
    }
    // No layout has IDs before 1970.
    let [from, to] = [args.from, args.to].map(|millis| u64::try_from(millis).unwrap_or(0));
    let ids = layout.id_range(from..to).with_context(|| {
        let (first, last, unit) = (Utc(layout.epoch_millis()), Utc(layout.last_millis()), layout.unit());
        format!(
            "no ID has a time from {} to {}: the layout's ticks start every {unit:?} from {first} to {last}. Check the \
             dates, --layout and --epoch",
            Utc(from),
            Utc(to)
        )
    })?;
    writeln!(io::stdout(), "{}\n{}", ids.start(), ids.end()).map_err(failure::output)
}
