//! Bytes to numbered lines, in constant memory.

use std::io::{self, Read};

/// The longest line, in bytes of UTF-8.
pub const MAX_LINE: usize = 1 << 20;

/// A line without its ending, or `None` for one over [`MAX_LINE`].
pub type Line<'a> = Option<&'a str>;

/// Reads UTF-8, or UTF-16 with a byte order mark. A line ends at LF, CRLF or CR.
pub struct Lines<R> {
    input: R,
    decoder: encoding_rs::Decoder,
    bytes: Vec<u8>,
    /// The start of a line whose end has not been read yet.
    pending: String,
    number: u64,
    after_cr: bool,
    skipping: bool,
}

impl<R: Read> Lines<R> {
    pub fn new(input: R) -> Self {
        let (decoder, bytes) = (encoding_rs::UTF_8.new_decoder(), vec![0; 1 << 16]);
        Self { input, decoder, bytes, pending: String::new(), number: 1, after_cr: false, skipping: false }
    }

    /// Reads once, and hands over each line that this completes. Returns `false` at the end of the input.
    pub fn read(&mut self, mut each: impl FnMut(u64, Line<'_>)) -> io::Result<bool> {
        let len = self.input.read(&mut self.bytes)?;
        let ended = len == 0;
        let mut text = String::with_capacity(self.decoder.max_utf8_buffer_length(len).unwrap_or_default());
        // With that capacity it takes all the bytes. Malformed ones become U+FFFD, which is in no ID.
        let _ = self.decoder.decode_to_string(&self.bytes[..len], &mut text, ended);

        let mut rest = text.as_str();
        while let Some(end) = rest.bytes().position(|byte| byte == b'\n' || byte == b'\r') {
            let is_cr = rest.as_bytes()[end] == b'\r';
            let completes_a_crlf = std::mem::replace(&mut self.after_cr, is_cr) && !is_cr && end == 0;
            if !completes_a_crlf {
                self.end_line(&rest[..end], &mut each);
            }
            rest = &rest[end + 1..];
        }
        self.after_cr &= rest.is_empty();
        self.append(rest, &mut each);
        if ended && !self.pending.is_empty() {
            self.end_line("", &mut each);
        }
        Ok(!ended)
    }

    fn append(&mut self, content: &str, each: &mut impl FnMut(u64, Line<'_>)) {
        if self.skipping {
            return;
        }
        self.pending.push_str(content);
        if self.pending.len() > MAX_LINE {
            self.pending.clear();
            self.skipping = true;
            each(self.number, None);
        }
    }

    fn end_line(&mut self, last_piece: &str, each: &mut impl FnMut(u64, Line<'_>)) {
        if self.pending.is_empty() && !self.skipping {
            // It came in one read, which is far below the limit, and needn't be copied.
            each(self.number, Some(last_piece));
        } else {
            self.append(last_piece, each);
            if !std::mem::take(&mut self.skipping) {
                each(self.number, Some(&self.pending));
            }
            self.pending.clear();
        }
        self.number += 1;
    }
}
