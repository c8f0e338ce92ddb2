//! Reading URLs. Nothing here connects.

use floeid::store::StoreErrorKind;
use floeid_cluster::{SqlStore, ZooKeeperStore, open_store};

use crate::fixture::{assert_says, record, soon};

#[test]
fn what_cannot_be_used_is_refused_without_its_password() {
    let cases = [
        ("", "empty"),
        ("file:", "names no store"),
        ("file://host/ids", "no host"),
        ("redis://app:hunter2@127.0.0.1", "names no store"),
        ("jdbc:mysql://127.0.0.1/ids?password=hunter2", "names no store"),
        ("app:hunter2@tcp(127.0.0.1)/ids", "names no store"),
        ("127.0.0.1:2181", "names no store"),
        ("postgres//app:hunter2@127.0.0.1/ids", "neither a URL nor"),
        ("host=127.0.0.1 password=hunter2", "neither a URL nor"),
        ("file:~/ids", "full path"),
        ("~/ids", "full path"),
        ("mysql://127.0.0.1/ids?user=app&password=hunter2", "before the host"),
        ("postgres://127.0.0.1/ids?pwd=hunter2", "before the host"),
        ("$DATABASE_URL", "neither a URL nor"),
        ("postgres:app:hunter2@127.0.0.1/ids", "`//` is missing"),
        ("postgres://app:hunter2/x@127.0.0.1/ids", "%2F"),
        ("postgres://app:12/hunter2@127.0.0.1/ids", "%2F"),
        ("postgres://app:12?hunter2@127.0.0.1/ids", "%3F"),
        ("mysql://app:12#hunter2@127.0.0.1/ids", "%23"),
        ("mysql://app:hunter2@127.0.0.1:port/ids", "invalid port"),
        ("mysql://app:hunter2@127.0.0.1/ids?useSSL=true", "sslmode=verify_identity"),
        ("postgres://app:hunter2@127.0.0.1/ids?sslmode=yes", "ssl_mode"),
        ("sqlite::memory:", "in-memory"),
        ("sqlite://:memory:", "in-memory"),
        ("sqlite:%3Amemory%3A", "in-memory"),
        ("sqlite:", "in-memory"),
        ("sqlite:ids.db?mode=memory", "in-memory"),
        ("sqlite:file::memory:", "in-memory"),
        ("zk:127.0.0.1", "zk://"),
        ("zk://", "host or port"),
        ("zk://app:hunter2", "host or port"),
        ("zk://app:hunter2@127.0.0.1:99999", "host or port"),
        ("zk://127.0.0.1,", "host or port"),
        ("zk://hunter2@127.0.0.1", "both a user and a password"),
        ("zk://app:hunter2@127.0.0.1/../x", "chroot"),
        ("zk://127.0.0.1?password=hunter2", "no parameters"),
    ];
    for (url, words) in cases {
        let error = open_store(url).err().unwrap_or_else(|| panic!("{url} was accepted"));
        assert_eq!(error.kind(), StoreErrorKind::InvalidInput);
        assert_says(&error, words);
        assert!(!error.to_string().contains("hunter2"), "{error}");
    }
}

#[test]
fn debug_shows_the_place_and_no_password() {
    for (url, place) in [
        ("\u{feff} PostgreSQL://app:hunter2@127.0.0.1:5/ids\r\n", "postgres://127.0.0.1:5/ids"),
        ("postgres://127.0.0.1/ids?user=app@corp&password=hunter2", "postgres://127.0.0.1/ids"),
        ("mariadb://app:x@hunter2@127.0.0.1/ids?ssl-mode=required", "mysql://127.0.0.1/ids"),
        ("SQLite://ids.db", "sqlite:ids.db"),
    ] {
        assert_eq!(format!("{:?}", SqlStore::new(url).unwrap()), format!("SqlStore({place:?})"));
    }
    let store = ZooKeeperStore::new("zk://app:hunter2@127.0.0.1/shop").unwrap();
    assert_eq!(format!("{store:?}"), r#"ZooKeeperStore("zk://127.0.0.1:2181/shop")"#);
}

#[test]
fn every_spelling_of_a_folder_is_one_store() {
    let (parent, service) = (tempfile::tempdir().unwrap(), Default::default());
    let path = format!("{}/my ids", parent.path().display());
    let mut store = open_store(&path).unwrap();
    assert_eq!(store.compare_and_set(&service, None, &record(0, 1, 1), soon()), Ok(true));
    for url in [format!("file:{path}"), format!(" FILE://{}\n", path.replace(' ', "%20")), format!("{path}/\r\n")] {
        assert_eq!(open_store(&url).unwrap().list(&service, soon()), Ok(vec![record(0, 1, 1)]), "{url}");
    }
}

#[test]
fn no_text_panics() {
    let pieces = [
        "zk:",
        "mysql:",
        "postgres:",
        "sqlite:",
        "file:",
        "//",
        "/",
        ":",
        "@",
        "?",
        "#",
        "%",
        "[",
        "]",
        ",",
        "é",
        "=",
        "a",
        "1",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let accepted = (0..5000).filter(|_| {
        let url: String = (0..random.usize(..8)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        open_store(&url).is_ok()
    });
    assert!((100..4900).contains(&accepted.count()));
}
