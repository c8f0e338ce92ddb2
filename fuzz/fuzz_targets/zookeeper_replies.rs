//! The replies of a ZooKeeper server: no bytes panic, a well-formed reply reads back as what was written, and a reply
//! that is cut short is an error and never another value.

#![no_main]
#![allow(dead_code, reason = "the store uses more of this file")]

#[path = "../../crates/floeid-cluster/src/store/zookeeper/wire.rs"]
mod wire;

use std::fmt::Debug;
use std::io;

use wire::{Code, Reader};

/// A znode's data, the time of its last change, its version, and the session that owns it.
type Znode = (Vec<u8>, i64, i32, i64);

const GET_DATA: i32 = 4;
const SET_DATA: i32 = 5;
const ERROR: i32 = -1;

/// Writes a message as a server does. It shares no code with the reader.
#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    fn int(&mut self, number: i32) -> &mut Self {
        self.0.extend(number.to_be_bytes());
        self
    }

    fn long(&mut self, number: i64) -> &mut Self {
        self.0.extend(number.to_be_bytes());
        self
    }

    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.int(bytes.len() as i32).0.extend(bytes);
        self
    }

    /// The data, and the statistics. The fields that the store has no use for get small numbers.
    fn znode(&mut self, (data, modified_millis, version, owner): &Znode) -> &mut Self {
        self.bytes(data);
        self.long(1).long(2).long(3).long(*modified_millis);
        self.int(*version).int(4).int(5).long(*owner);
        self.int(data.len() as i32).int(6).long(7)
    }

    /// The header of one part of the reply to a multi.
    fn part(&mut self, operation: i32, code: i32) -> &mut Self {
        self.int(operation).0.push(0);
        self.int(code)
    }

    /// The header that ends the reply to a multi.
    fn end(&mut self) -> &mut Self {
        self.int(-1).0.push(1);
        self.int(-1)
    }
}

fn read_znode(reader: Reader) -> io::Result<Znode> {
    let (data, stat) = reader.data()?;
    Ok((data, stat.modified_millis, stat.version, stat.ephemeral_owner))
}

/// The whole message reads as `expected`. Cut short, it fails or still reads the same, since its end may go unread.
fn assert_reads<T: Debug + PartialEq>(
    message: &Message,
    cut: usize,
    expected: T,
    read: impl Fn(Reader) -> io::Result<T>,
) {
    assert_eq!(read(Reader::new(message.0.clone())).unwrap(), expected);
    match read(Reader::new(message.0[..cut % message.0.len()].to_vec())) {
        Ok(value) => assert_eq!(value, expected),
        Err(error) => assert_eq!(error.kind(), io::ErrorKind::InvalidData),
    }
}

/// Whatever a length or a count in the message claims, no more comes out than went in.
fn check_any_bytes(bytes: &[u8], count: usize) {
    let reader = || Reader::new(bytes.to_vec());
    assert_eq!(reader().reply().is_ok(), bytes.len() >= 16);
    assert!(reader().handshake().ok().is_none_or(|(_, key)| key.password.len() < bytes.len()));
    assert!(reader().data().ok().is_none_or(|(data, _)| data.len() < bytes.len()));
    assert!(reader().names().ok().is_none_or(|names| 4 * names.len() < bytes.len()));
    if let Ok(Some((index, code))) = reader().failed_write() {
        assert!(index < bytes.len() && code != Code(0));
    }
    if let Ok(replies) = reader().each_data(count) {
        assert_eq!(replies.len(), count);
        assert!(replies.into_iter().flatten().all(|part| part.data().is_ok()));
    }
}

fn check_single_replies(znode: &Znode, code: i32, cut: usize) {
    let (data, _, number, session) = znode.clone();
    let mut handshake = Message::default();
    handshake.int(0).int(number).long(session).bytes(&data);
    assert_reads(&handshake, cut, (number, session, data), |reader| {
        let (timeout_millis, key) = reader.handshake()?;
        Ok((timeout_millis, key.id, key.password))
    });

    for code in [0, code] {
        let mut reply = Message::default();
        reply.int(number).long(8).int(code).znode(znode);
        let expected = if code == 0 { Ok(znode.clone()) } else { Err(Code(code)) };
        assert_reads(&reply, cut, (number, expected), |reader| match reader.reply()? {
            (number, Ok(body)) => Ok((number, Ok(read_znode(body)?))),
            (number, Err(code)) => Ok((number, Err(code))),
        });
    }
}

fn check_names(names: Vec<String>, cut: usize) {
    let mut message = Message::default();
    message.int(names.len() as i32);
    for name in &names {
        message.bytes(name.as_bytes());
    }
    assert_reads(&message, cut, names, Reader::names);
}

fn check_multi_read(parts: &[Result<Znode, i32>], cut: usize) {
    let mut message = Message::default();
    for part in parts {
        match part {
            Ok(znode) => message.part(GET_DATA, 0).znode(znode),
            Err(code) => message.part(ERROR, *code).int(*code),
        };
    }
    let expected: Vec<_> = parts.iter().map(|part| part.clone().map_err(Code)).collect();
    assert_reads(message.end(), cut, expected, |reader| {
        let replies = reader.each_data(parts.len())?;
        Ok(replies.into_iter().map(|reply| reply.map(|part| read_znode(part).unwrap())).collect())
    });
}

/// Above all, a write that failed must never read as made.
fn check_multi_write(failed_index: usize, code: i32, cut: usize) {
    let mut success = Message::default();
    success.part(SET_DATA, 0).0.extend([0; 68]);
    assert_reads(success.end(), cut, None, Reader::failed_write);

    // The server gives the writes before the failed one the code 0, and those after it -2.
    let mut failure = Message::default();
    for part_code in std::iter::repeat_n(0, failed_index).chain([code, -2]) {
        failure.part(ERROR, part_code).int(part_code);
    }
    assert_reads(failure.end(), cut, Some((failed_index, Code(code))), Reader::failed_write);
}

type Input<'a> = (u8, i32, usize, Vec<Result<Znode, i32>>, Vec<String>, &'a [u8]);

libfuzzer_sys::fuzz_target!(|input: Input<'_>| {
    let (count, code, cut, parts, names, bytes) = input;
    let count = usize::from(count % 8);
    check_any_bytes(bytes, count);
    for znode in parts.iter().flatten() {
        check_single_replies(znode, code, cut);
    }
    check_names(names, cut);
    check_multi_read(&parts, cut);
    if code != 0 {
        check_multi_write(count, code, cut);
    }
});
