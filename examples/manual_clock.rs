//! Testing code that makes IDs, on a clock that the test moves: `cargo test --example manual_clock`.

use std::time::Duration;

use floeid::{Error, Generator, Id};

const TO_PAY: Duration = Duration::from_secs(15 * 60);

/// The code under test. It takes a generator, and so needn't know which clock is in it.
struct Shop {
    ids: Generator,
}

impl Shop {
    fn place_order(&self) -> Result<Id, Error> {
        self.ids.next_id()
    }

    fn pay_by_millis(&self, order: Id) -> u64 {
        self.ids.layout().decode(order).unix_millis() + TO_PAY.as_millis() as u64
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let shop = Shop { ids: Generator::new(1)? };
    let order = shop.place_order()?;
    println!("pay order {order} by {}", shop.pay_by_millis(order));
    Ok(())
}

#[cfg(test)]
mod tests {
    use floeid::{Clock, ManualClock};

    use super::*;

    const START: u64 = 1_800_000_000_000;

    fn shop_on(clock: &ManualClock) -> Shop {
        Shop { ids: Generator::builder().node(1).clock(Clock::manual(clock)).build().unwrap() }
    }

    #[test]
    fn a_later_order_is_due_later() {
        let clock = ManualClock::new(START);
        let shop = shop_on(&clock);
        clock.advance(Duration::from_secs(60));
        assert_eq!(shop.pay_by_millis(shop.place_order().unwrap()), START + 16 * 60_000);
    }

    #[test]
    fn no_order_is_taken_while_the_clock_is_behind() {
        let clock = ManualClock::new(START);
        let shop = shop_on(&clock);
        let first = shop.place_order().unwrap();

        clock.set(START - 5000);
        assert!(matches!(shop.place_order(), Err(Error::ClockMovedBackwards { .. })));
        clock.set(START);
        assert!(shop.place_order().unwrap() > first);
    }
}
