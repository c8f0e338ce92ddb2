//! One generator for the whole program: `cargo run --example global`.

use std::sync::OnceLock;
use std::thread;

use floeid::{Error, Generator, Id};

static IDS: OnceLock<Generator> = OnceLock::new();

/// Any thread may call this once `main` has set the generator up.
fn new_id() -> Result<Id, Error> {
    IDS.get().expect("main sets the generator first").next_id()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The generator is built here and not on first use, so that a wrong setting fails at startup and not in a request.
    let generator = Generator::new(7)?;
    let ids = IDS.get_or_init(|| generator);

    let threads: Vec<_> = (0..4).map(|_| thread::spawn(new_id)).collect();
    for thread in threads {
        println!("{}", thread.join().expect("the thread doesn't panic")?);
    }

    // A static is never dropped. So a generator with a store must be closed, or its node stays taken until its lease
    // ends.
    Ok(ids.close()?)
}
