//! The lease events of this process, for the other language's log.
//!
//! They are queued, and handed over by a thread of their own. The thread that renews a lease must never wait for an
//! interpreter.

use std::sync::Mutex;
use std::sync::mpsc::{self, SyncSender};
use std::time::Duration;
use std::{fmt, thread};

use serde_json::{Map, Value, json};
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::prelude::*;

use crate::failure::Failure;
use crate::handle::lock;
use crate::latest::PerProcess;

/// Further events are dropped while a listener is this far behind.
const MOST_QUEUED: usize = 1000;
const FLUSH_WAIT: Duration = Duration::from_secs(1);

static QUEUES: PerProcess<Mutex<Vec<SyncSender<Message>>>> = PerProcess::new();

enum Message {
    Event(String),
    /// Dropping it tells its sender that all earlier events have been handed over.
    Mark(#[expect(dead_code, reason = "it is only dropped")] SyncSender<()>),
}

/// Calls `listener` with each event of this process from now on, until it returns `false`. An event is a JSON object
/// with `level`, `message` and `fields`.
///
/// # Errors
///
/// The OS refused a thread.
pub fn listen(mut listener: impl FnMut(String) -> bool + Send + 'static) -> Result<(), Failure> {
    // This library has its own copy of `tracing`, so the only subscriber that can be in the way is an earlier call's.
    let filter = Targets::new().with_target("floeid", Level::INFO);
    let _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(Queuing).with(filter));

    let (queue, messages) = mpsc::sync_channel(MOST_QUEUED);
    let hand_over = move || {
        messages.into_iter().all(|message| match message {
            Message::Event(event) => listener(event),
            Message::Mark(_) => true,
        })
    };
    thread::Builder::new().name("floeid-events".into()).spawn(hand_over).map_err(Failure::system)?;
    lock(&QUEUES).push(queue);
    Ok(())
}

/// Whether this process has a listener. A forked child has none of its parent's.
pub fn has_listener() -> bool {
    !lock(&QUEUES).is_empty()
}

/// Waits, for up to a second, until the events so far have been handed over.
pub fn flush() {
    let (mark, passed) = mpsc::sync_channel(0);
    for queue in lock(&QUEUES).iter() {
        let _ = queue.try_send(Message::Mark(mark.clone()));
    }
    drop(mark);
    let _ = passed.recv_timeout(FLUSH_WAIT);
}

struct Queuing;

impl<S: Subscriber> Layer<S> for Queuing {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut fields = Map::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            fields.insert(field.name().to_owned(), Value::from(format!("{value:?}")));
        });
        let (level, message) = (event.metadata().level().as_str().to_lowercase(), fields.remove("message"));
        let event = json!({ "level": level, "message": message, "fields": fields }).to_string();
        let is_gone = |error| matches!(error, mpsc::TrySendError::Disconnected(_));
        lock(&QUEUES).retain(|queue| !queue.try_send(Message::Event(event.clone())).is_err_and(is_gone));
    }
}
