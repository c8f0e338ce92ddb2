//! The libraries' events, on stderr.

use std::{fmt, io};

use tracing::level_filters::LevelFilter;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

/// Lines with a time and a source, for a log that is kept.
pub fn start_for_a_server(level: LevelFilter) {
    // Reporting a failed write would panic on a closed stderr.
    tracing_subscriber::fmt().with_max_level(level).with_writer(io::stderr).log_internal_errors(false).init();
}

/// Lines like the command's own messages. The database drivers' events are left out, as errors carry their causes.
pub fn start_for_a_command(level: LevelFilter) {
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).log_internal_errors(false).event_format(Plain);
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("floeid", level)).init();
}

struct Plain;

impl<S: Subscriber + for<'a> LookupSpan<'a>, F: for<'a> FormatFields<'a> + 'static> FormatEvent<S, F> for Plain {
    fn format_event(&self, context: &FmtContext<'_, S, F>, mut line: Writer<'_>, event: &Event<'_>) -> fmt::Result {
        // No event ends a command, so none is called an error: that word stays with the exit status.
        line.write_str(if *event.metadata().level() <= Level::WARN { "warning: " } else { "note: " })?;
        context.format_fields(line.by_ref(), event)?;
        writeln!(line)
    }
}
