//! The first pass: every row's time goes into the plan, or the row is reported.

use floeid::{BackfillErrorKind, BackfillPlan};

use super::Args;
use super::header::Header;
use super::rows::{self, Event};
use super::source::Source;
use super::spellings::DateOrder;
use super::times::Times;
use crate::failure;
use crate::input::{quote, table};
use crate::progress::Progress;
use crate::utc::Utc;

const MAX_FAULTS_SHOWN: usize = 10;

#[derive(Default)]
struct Faults {
    count: u64,
    shown: Vec<String>,
    /// The time and the line of the oldest row before the epoch.
    oldest: Option<(u64, u64)>,
}

/// Returns the plan, and the reader that understood its times.
pub fn plan(args: &Args, source: &Source, header: &Header) -> anyhow::Result<(BackfillPlan, Times)> {
    let pass = |order| try_to_plan(args, source, header, order);
    let (mut plan, mut times, mut faults) = pass(args.date_order)?;
    // 01/02/2024 was refused for want of an order, but another row such as 13/02/2024 may have shown it.
    if let Some(order) = times.order_shown_too_late() {
        failure::tell(format_args!(
            "note: dates are read with the {}, as some can't be read otherwise",
            order.in_words()
        ));
        (plan, times, faults) = pass(Some(order))?;
    }
    if faults.count > 0 {
        faults.report();
        return Err(failure::already_reported());
    }
    times.remarks().for_each(|remark| failure::tell(format_args!("note: {remark}")));
    Ok((plan, times))
}

fn try_to_plan(
    args: &Args,
    source: &Source,
    header: &Header,
    order: Option<DateOrder>,
) -> anyhow::Result<(BackfillPlan, Times, Faults)> {
    let mut plan = args.generator.backfill_plan()?;
    let mut times = Times::new(args.time_zone.clone(), order);
    let mut faults = Faults::default();
    let progress = Progress::of_pass("checking", Some(source.size()));
    rows::for_each(source, header, &progress, |line, event| {
        match event {
            Event::Fault(fault) => faults.add(line, fault),
            Event::Row { cell, .. } if table::is_null(cell) => {
                faults.add(line, "the row has no time: give it one in the export, as with COALESCE");
            }
            Event::Row { cell, .. } => match times.read(cell).map(|time| (time, plan.add(time))) {
                Ok((_, Ok(()))) => {}
                Ok((time, Err(error))) => {
                    if error.kind() == BackfillErrorKind::BeforeEpoch {
                        faults.oldest = Some(faults.oldest.map_or((time, line), |oldest| oldest.min((time, line))));
                    }
                    faults.add(line, error);
                }
                Err(fault) => faults.add(line, format_args!("{}: {fault}", quote(cell.trim()))),
            },
        }
        Ok(())
    })?;
    Ok((plan, times, faults))
}

impl Faults {
    fn add(&mut self, line: u64, fault: impl std::fmt::Display) {
        self.count += 1;
        if self.shown.len() < MAX_FAULTS_SHOWN {
            self.shown.push(format!("error: line {line}: {fault}"));
        }
    }

    fn report(&self) {
        self.shown.iter().for_each(failure::tell);
        if let Some((time, line)) = self.oldest {
            failure::tell(format_args!(
                "note: the oldest row is on line {line}: give --epoch {} or earlier, here and to every generator of the \
                 service. If the service has issued IDs, its epoch must stay: give the older rows the epoch as their time",
                Utc(time).day()
            ));
        }
        let rows = if self.count == 1 { "row was" } else { "rows were" };
        failure::tell(format_args!("error: {} {rows} refused, so no row got an ID", self.count));
    }
}
