//! The bytes of the few ZooKeeper requests that the store makes, and of their replies.
//!
//! Numbers are big-endian. A text, a buffer or a list comes after its length, which is a 32-bit number. A *multi* is
//! one request that holds several others, its *parts*.

use std::io;

/// A request's type and body.
pub(super) struct Request {
    pub(super) operation: i32,
    pub(super) body: Vec<u8>,
}

/// A reply's body, or why the server refused the request.
pub(super) type Reply = Result<Reader, Code>;

/// One of ZooKeeper's error codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Code(pub(super) i32);

impl Code {
    pub(super) const CONNECTION_LOSS: Self = Self(-4);
    pub(super) const UNIMPLEMENTED: Self = Self(-6);
    pub(super) const OPERATION_TIMEOUT: Self = Self(-7);
    pub(super) const BAD_ARGUMENTS: Self = Self(-8);
    pub(super) const NO_NODE: Self = Self(-101);
    pub(super) const NO_AUTH: Self = Self(-102);
    pub(super) const BAD_VERSION: Self = Self(-103);
    pub(super) const NODE_EXISTS: Self = Self(-110);
    pub(super) const SESSION_EXPIRED: Self = Self(-112);
    pub(super) const INVALID_ACL: Self = Self(-114);
    pub(super) const AUTH_FAILED: Self = Self(-115);
    pub(super) const SESSION_MOVED: Self = Self(-118);
    pub(super) const SASL_REQUIRED: Self = Self(-124);
    pub(super) const QUOTA_EXCEEDED: Self = Self(-125);
}

/// Who may do what with a znode: permission bits, a scheme, and a name in that scheme.
pub(super) type Acl = (i32, &'static str, &'static str);

const ALL: i32 = 31;
const READ_AND_CREATE: i32 = 1 | 4;
pub(super) const ANYONE_ALL: Acl = (ALL, "world", "anyone");
pub(super) const ANYONE_READS_AND_CREATES: Acl = (READ_AND_CREATE, "world", "anyone");
pub(super) const CREATOR_ALL: Acl = (ALL, "auth", "");

pub(super) const ANY_VERSION: i32 = -1;
/// In the reply to a multi, a part of this type holds an error code.
const ERROR: i32 = -1;
const STAT_BYTES: usize = 68;

#[derive(Clone, Copy)]
pub(super) enum Lifetime {
    Persistent = 0,
    Ephemeral = 1,
}

/// What the store needs of a znode's statistics.
#[derive(Clone, Copy)]
pub(super) struct Stat {
    pub(super) modified_millis: i64,
    pub(super) version: i32,
    /// The id of the session that an ephemeral znode belongs to.
    pub(super) ephemeral_owner: i64,
}

/// What a client shows to take up its session on another connection. The default asks for a new session.
#[derive(Clone, Default)]
pub(super) struct SessionKey {
    pub(super) id: i64,
    pub(super) password: Vec<u8>,
}

impl Request {
    pub(super) const PING: i32 = 11;
    pub(super) const CLOSE: i32 = -11;
    pub(super) const AUTHENTICATE: i32 = 100;

    pub(super) fn new(operation: i32) -> Self {
        Self { operation, body: Vec::new() }
    }

    /// The first message on a connection. Unlike a request, it has no number and no type in front.
    pub(super) fn handshake(timeout_millis: i32, key: &SessionKey) -> Vec<u8> {
        let (protocol_version, last_transaction_seen, allows_read_only) = (0, 0, false);
        let start = Self::new(0).int(protocol_version).long(last_transaction_seen).int(timeout_millis);
        start.long(key.id).bytes(&key.password).flag(allows_read_only).body
    }

    pub(super) fn authenticate(digest: &[u8]) -> Self {
        Self::new(Self::AUTHENTICATE).int(0).bytes(b"digest").bytes(digest)
    }

    pub(super) fn create(path: &str, data: &[u8], acls: &[Acl], lifetime: Lifetime) -> Self {
        let mut request = Self::on(1, path).bytes(data).int(acls.len() as i32);
        for (rights, scheme, name) in acls {
            request = request.int(*rights).bytes(scheme.as_bytes()).bytes(name.as_bytes());
        }
        request.int(lifetime as i32)
    }

    pub(super) fn delete(path: &str) -> Self {
        Self::on(2, path).int(ANY_VERSION)
    }

    /// Its reply is a [`Stat`]. Here and below, the flag says that no watch is wanted.
    pub(super) fn exists(path: &str) -> Self {
        Self::on(3, path).flag(false)
    }

    /// Its reply is read with [`Reader::data`].
    pub(super) fn get_data(path: &str) -> Self {
        Self::on(4, path).flag(false)
    }

    /// Its reply is a [`Stat`].
    pub(super) fn set_data(path: &str, data: &[u8], version: i32) -> Self {
        Self::on(5, path).bytes(data).int(version)
    }

    /// Its reply is read with [`Reader::names`].
    pub(super) fn get_children(path: &str) -> Self {
        Self::on(8, path).flag(false)
    }

    /// Makes a follower catch up with the leader before it answers the next request.
    pub(super) fn sync(path: &str) -> Self {
        Self::on(9, path)
    }

    /// Makes all of `writes`, or none of them. Its reply is read with [`Reader::failed_write`].
    pub(super) fn multi(writes: Vec<Self>) -> Self {
        Self::of_parts(14, writes)
    }

    /// Many [`get_data`](Self::get_data) as one request, from ZooKeeper 3.6 on. Its reply is read with
    /// [`Reader::each_data`].
    pub(super) fn multi_read(reads: Vec<Self>) -> Self {
        Self::of_parts(22, reads)
    }

    fn of_parts(operation: i32, parts: Vec<Self>) -> Self {
        let mut whole = Self::new(operation);
        // Each part has a header: its type, a flag that is false, and an unused error code. A last header, whose flag
        // is true, marks the end.
        for part in parts {
            whole = whole.int(part.operation).flag(false).int(-1);
            whole.body.extend(part.body);
        }
        whole.int(-1).flag(true).int(-1)
    }

    fn on(operation: i32, path: &str) -> Self {
        Self::new(operation).bytes(path.as_bytes())
    }

    fn int(self, number: i32) -> Self {
        self.raw(&number.to_be_bytes())
    }

    fn long(self, number: i64) -> Self {
        self.raw(&number.to_be_bytes())
    }

    fn flag(self, flag: bool) -> Self {
        self.raw(&[flag.into()])
    }

    fn bytes(self, bytes: &[u8]) -> Self {
        self.int(bytes.len() as i32).raw(bytes)
    }

    fn raw(mut self, bytes: &[u8]) -> Self {
        self.body.extend_from_slice(bytes);
        self
    }
}

/// Reads one message from its start. A message that ends too soon is an error.
pub(super) struct Reader {
    message: Vec<u8>,
    position: usize,
}

impl Reader {
    pub(super) fn new(message: Vec<u8>) -> Self {
        Self { message, position: 0 }
    }

    /// The answer to a handshake: the session's timeout in milliseconds, which is 0 for an unknown session, and its
    /// key.
    pub(super) fn handshake(mut self) -> io::Result<(i32, SessionKey)> {
        let _protocol_version = self.int()?;
        let timeout_millis = self.int()?;
        let id = self.long()?;
        let password = self.bytes()?;
        Ok((timeout_millis, SessionKey { id, password }))
    }

    /// The number of the request that this message answers, and the reply.
    pub(super) fn reply(mut self) -> io::Result<(i32, Reply)> {
        let number = self.int()?;
        let _transaction = self.long()?;
        let code = self.int()?;
        Ok((number, if code == 0 { Ok(self) } else { Err(Code(code)) }))
    }

    pub(super) fn data(mut self) -> io::Result<(Vec<u8>, Stat)> {
        Ok((self.bytes()?, self.stat()?))
    }

    /// Splits the reply to a multi-read of `count` znodes into the replies that single reads would have had.
    pub(super) fn each_data(mut self, count: usize) -> io::Result<Vec<Reply>> {
        let mut replies = Vec::new();
        for _ in 0..count {
            if self.part_header()? == ERROR {
                replies.push(Err(Code(self.int()?)));
                continue;
            }
            let start = self.position;
            let _data = self.bytes()?;
            let _stat = self.take(STAT_BYTES)?;
            replies.push(Ok(Self::new(self.message[start..self.position].to_vec())));
        }
        Ok(replies)
    }

    pub(super) fn stat(mut self) -> io::Result<Stat> {
        let _two_transactions_and_creation_time = self.take(24)?;
        let modified_millis = self.long()?;
        let version = self.int()?;
        let _versions_of_children_and_acls = self.take(8)?;
        Ok(Stat { modified_millis, version, ephemeral_owner: self.long()? })
    }

    pub(super) fn names(mut self) -> io::Result<Vec<String>> {
        let count = self.int()?;
        let mut names = Vec::new();
        for _ in 0..count {
            names.push(String::from_utf8_lossy(&self.bytes()?).into_owned());
        }
        Ok(names)
    }

    /// Which write of a multi failed, and why; `None` if all were made.
    pub(super) fn failed_write(mut self) -> io::Result<Option<(usize, Code)>> {
        // If any write failed, every part of the reply is an error. So the first part tells whether all were made.
        if self.part_header()? != ERROR {
            return Ok(None);
        }
        // The parts before the write that failed have the code 0.
        let mut index = 0;
        loop {
            let code = self.int()?;
            if code != 0 {
                return Ok(Some((index, Code(code))));
            }
            self.part_header()?;
            index += 1;
        }
    }

    /// Reads the header of one part of a multi's reply, and returns the part's type.
    fn part_header(&mut self) -> io::Result<i32> {
        let operation = self.int()?;
        let _is_end = self.take(1)?;
        let _code = self.int()?;
        Ok(operation)
    }

    fn int(&mut self) -> io::Result<i32> {
        self.take(4)?.try_into().map(i32::from_be_bytes).map_err(|_| garbled())
    }

    fn long(&mut self) -> io::Result<i64> {
        self.take(8)?.try_into().map(i64::from_be_bytes).map_err(|_| garbled())
    }

    /// Reads a length and that many bytes. A znode that was created with no data has the length -1, which counts as 0.
    fn bytes(&mut self) -> io::Result<Vec<u8>> {
        let length = usize::try_from(self.int()?).unwrap_or(0);
        self.take(length).map(<[u8]>::to_vec)
    }

    fn take(&mut self, length: usize) -> io::Result<&[u8]> {
        let taken = self.message[self.position..].get(..length).ok_or_else(garbled)?;
        self.position += length;
        Ok(taken)
    }
}

pub(super) fn garbled() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "its answer isn't ZooKeeper's")
}

#[cfg(test)]
mod tests {
    use super::Reader;

    #[test]
    fn no_message_panics() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut read = [0, 0];
        for _ in 0..20_000 {
            let message: Vec<u8> =
                (0..random.usize(..90)).map(|_| [0, 0, 0, 1, 4, 127, 255][random.usize(..7)]).collect();
            let reader = || Reader::new(message.clone());
            let outcomes = [
                reader().handshake().is_ok(),
                reader().reply().is_ok(),
                reader().data().is_ok(),
                reader().each_data(1).is_ok(),
                reader().names().is_ok(),
                reader().failed_write().is_ok(),
            ];
            outcomes.into_iter().for_each(|is_ok| read[usize::from(is_ok)] += 1);
        }
        assert!(read.iter().all(|count| *count > 10_000), "{read:?}");
    }
}
