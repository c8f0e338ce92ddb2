//! Any text that parses as a layout prints back to the same layout, and that layout's arithmetic holds.

#![no_main]

use floeid::{Id, Layout};

libfuzzer_sys::fuzz_target!(|input: (u64, &str)| {
    let (raw, text) = input;
    // Random text rarely has the required fields, so it is also tried between them.
    for text in [text.to_owned(), format!("time={},{text},sequence={}", raw % 67, raw / 67 % 67)] {
        let Ok(layout) = text.parse::<Layout>() else { continue };
        assert_eq!(layout.to_string().parse(), Ok(layout));
        assert!(layout.last_millis() >= layout.epoch_millis());

        let (id, fields) = (Id::from(raw), layout.decode(raw));
        let time = fields.unix_millis();
        assert_eq!(layout.compose(time, fields.node(), fields.sequence()).ok(), layout.fits(id).then_some(id));
        assert_eq!(layout.id_range(time..time.saturating_add(1)).is_some_and(|ids| ids.contains(&id)), layout.fits(id));
    }
});
