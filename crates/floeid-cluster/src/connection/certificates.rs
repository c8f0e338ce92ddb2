//! The files that a Redis or ZooKeeper URL names for TLS.

use floeid::store::{StoreError, StoreErrorKind};

use super::scheme::unusable;

/// Paths of PEM files. They are read for each connection, so a renewed certificate needs no restart.
#[derive(Clone, Default)]
pub(crate) struct Certificates {
    authority: Option<String>,
    /// The client's certificate, and its key.
    client: Option<(String, String)>,
}

/// What is in those files. No `Debug`: it holds a private key.
pub(crate) struct Pems {
    /// `None` stands for the system's authorities.
    pub(crate) authority: Option<Vec<u8>>,
    pub(crate) client: Option<(Vec<u8>, Vec<u8>)>,
}

impl Certificates {
    /// Takes the parameters that name a file, in libpq's spelling or in Python's, out of `parameters`.
    pub(crate) fn take(parameters: &mut Vec<(String, String)>) -> Result<Self, StoreError> {
        let mut take = |names: [&str; 2]| {
            let taken =
                parameters.extract_if(.., |(name, _)| names.iter().any(|known| name.eq_ignore_ascii_case(known)));
            taken.last().map(|(_, path)| path)
        };
        let authority = take(["sslrootcert", "ssl_ca_certs"]).filter(|path| path != "system");
        match (take(["sslcert", "ssl_certfile"]), take(["sslkey", "ssl_keyfile"])) {
            (Some(certificate), Some(key)) => Ok(Self { authority, client: Some((certificate, key)) }),
            (None, None) => Ok(Self { authority, client: None }),
            _ => Err(unusable("a client certificate needs both sslcert and sslkey")),
        }
    }

    pub(crate) fn read(&self) -> Result<Pems, StoreError> {
        let read = |path: &String| {
            let unreadable =
                |cause| StoreError::new(StoreErrorKind::InvalidInput, format!("can't read {path}: {cause}"));
            std::fs::read(path).map_err(unreadable)
        };
        let client = match &self.client {
            Some((certificate, key)) => Some((read(certificate)?, read(key)?)),
            None => None,
        };
        Ok(Pems { authority: self.authority.as_ref().map(read).transpose()?, client })
    }
}
