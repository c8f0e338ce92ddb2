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
    // Built here and not on first use, so that a wrong setting stops the start and not a request.
    let generator = Generator::new(7)?;
    let ids = IDS.get_or_init(|| generator);

    for thread in [(); 4].map(|()| thread::spawn(new_id)) {
        println!("{}", thread.join().expect("the thread doesn't panic")?);
    }

    // A static is never dropped. With a store, this is what frees the node before its lease ends.
    Ok(ids.close()?)
}
