//! The first pass: every row's time goes into the plan, or the row is reported.

use std::fmt::Display;

use anyhow::Context;
use floeid::{BackfillErrorKind, BackfillPlan};

use super::Args;
use super::checked::{Checked, CheckedRows};
use super::header::Header;
use super::source::{Source, no_room};
use super::spellings::DateOrder;
use super::times::Times;
use crate::failure;
use crate::input::table::{self, Step};
use crate::input::{MAX_LINE, quote};
use crate::progress::Progress;
use crate::utc::Utc;

const MAX_FAULTS_SHOWN: usize = 10;

struct Pass {
    plan: BackfillPlan,
    rows: CheckedRows,
    times: Times,
    fault_count: u64,
    faults_shown: Vec<String>,
    /// The time and the line of the oldest row before the epoch.
    oldest: Option<(u64, u64)>,
}

pub fn plan(args: &Args, source: &Source, header: &Header) -> anyhow::Result<(BackfillPlan, CheckedRows)> {
    let mut pass = Pass::run(args, source, header, args.date_order)?;
    // 01/02/2024 was refused for want of an order, but another row such as 13/02/2024 may have shown it.
    if let Some(order) = pass.times.order_shown_too_late() {
        failure::tell(format_args!(
            "note: dates are read with the {}, as some can't be read otherwise",
            order.in_words()
        ));
        drop(pass);
        pass = Pass::run(args, source, header, Some(order))?;
    }
    if pass.fault_count > 0 {
        pass.report_faults();
        return Err(failure::already_reported());
    }
    pass.times.remarks().for_each(|remark| failure::tell(format_args!("note: {remark}")));
    Ok((pass.plan, pass.rows))
}

impl Pass {
    fn run(args: &Args, source: &Source, header: &Header, order: Option<DateOrder>) -> anyhow::Result<Self> {
        let mut pass = Self {
            plan: args.generator.backfill_plan()?,
            rows: CheckedRows::new().with_context(no_room)?,
            times: Times::new(args.time_zone.clone(), order),
            fault_count: 0,
            faults_shown: Vec::new(),
            oldest: None,
        };
        let mut table = header.table();
        source.for_each_line(&Progress::of_pass("checking", Some(source.size())), |line| {
            match line.text() {
                _ if line.number < header.first_line => {}
                None => pass.fault(line.number, format_args!("it is over {MAX_LINE} bytes long: export fewer columns")),
                Some(text) => match table.line(line.number, &text) {
                    (_, Step::NoRow | Step::Unfinished) => {}
                    (first_line, Step::Fault(fault)) => pass.fault(first_line, fault),
                    (first_line, Step::Cell(cell)) => {
                        if let Some(unix_millis) = pass.plan_row(first_line, cell) {
                            let row = Checked { unix_millis, first_line, last_line: line.number };
                            pass.rows.push(row).with_context(no_room)?;
                        }
                    }
                },
            }
            Ok(())
        })?;
        if let Some((first_line, fault)) = table.fault_at_the_end() {
            pass.fault(first_line, fault);
        }
        Ok(pass)
    }

    /// The row's time, unless the row is refused.
    fn plan_row(&mut self, line: u64, cell: &str) -> Option<u64> {
        match self.times.read(cell).map(|time| (time, self.plan.add(time))) {
            Ok((time, Ok(()))) => return Some(time),
            Ok((time, Err(error))) => {
                if error.kind() == BackfillErrorKind::BeforeEpoch {
                    self.oldest = Some(self.oldest.map_or((time, line), |oldest| oldest.min((time, line))));
                }
                self.fault(line, error);
            }
            Err(_) if table::is_null(cell) => {
                self.fault(line, "the row has no time: give it one in the export, as with COALESCE");
            }
            Err(fault) => self.fault(line, format_args!("{}: {fault}", quote(cell.trim()))),
        }
        None
    }

    fn fault(&mut self, line: u64, fault: impl Display) {
        self.fault_count += 1;
        if self.faults_shown.len() < MAX_FAULTS_SHOWN {
            self.faults_shown.push(format!("error: line {line}: {fault}"));
        }
    }

    fn report_faults(&self) {
        self.faults_shown.iter().for_each(failure::tell);
        if let Some((time, line)) = self.oldest {
            failure::tell(format_args!(
                "note: the oldest row is on line {line}: give --epoch {} or earlier, here and to every generator of the \
                 service. If the service has issued IDs, its epoch must stay: give the older rows the epoch as their time",
                Utc(time).day()
            ));
        }
        let rows = if self.fault_count == 1 { "row was" } else { "rows were" };
        failure::tell(format_args!("error: {} {rows} refused, so no row got an ID", self.fault_count));
    }
}
