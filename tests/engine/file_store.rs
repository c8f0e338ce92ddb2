//! What the file store keeps, and what it does when that is damaged or can't be written.

use std::fs;

use floeid::FileStore;
use floeid::store::{Holder, StoreErrorKind};
use tempfile::TempDir;

use super::*;

/// Format 1, as released. Never edit these: every later release must open them.
const LAYOUT_FILE: &str =
    "floeid-layout 1 time=41,datacenter=5,worker=5,sequence=12,unit=1ms,epoch=1767225600000 check=8c39a266590b2e93\n";
const HELD_FILE: &str = "floeid-lease 1 node=0 version=12 token=4242 reserved_until=1800000005000 host=web-1 ip=192.0.2.1 pid=4711 check=1df2a71afc0b8f3a\n";
const RELEASED_FILE: &str =
    "floeid-lease 1 node=1 version=2 token=99 reserved_until=1799999999999 check=b216a4d0c7fe9296\n";

fn stored(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("default")).unwrap();
    for (name, content) in files {
        fs::write(folder.path().join("default").join(name), content).unwrap();
    }
    folder
}

fn build(folder: impl AsRef<std::path::Path>) -> Result<Generator, StoreError> {
    manual().0.store(FileStore::new(&folder)).build().map_err(|error| error.store_error().unwrap().clone())
}

#[test]
fn format_1_opens_whole() {
    let files = [("layout", LAYOUT_FILE), ("0.lease", HELD_FILE), ("1.lease", RELEASED_FILE), ("notes.txt", "")];
    let folder = stored(&files.map(|(name, text)| (name, text.as_bytes())));
    let mut records = FileStore::new(&folder).list(&Service::default(), Instant::now()).unwrap();
    records.sort_by_key(Record::node);
    let holder = Holder::new("web-1", "192.0.2.1", 4711);
    assert_eq!(records, [Record::new(0, 12, 4242, T + 5000, Some(holder)), Record::new(1, 2, 99, T - 1, None)]);
    assert_eq!(build(&folder).unwrap().status().node(), Some(1));
}

#[test]
fn a_record_names_its_holder() {
    let folder = stored(&[]);
    let _ids = build(&folder).unwrap();
    let record: Record = fs::read_to_string(folder.path().join("default/0.lease")).unwrap().parse().unwrap();
    let holder = record.holder().unwrap();
    assert_eq!(holder.pid(), std::process::id());
    assert!(cfg!(not(unix)) || !holder.host().is_empty() && holder.ip().parse::<std::net::IpAddr>().is_ok());
}

#[test]
fn any_holder_text_survives_a_round_trip() {
    for text in ["", "a b\nc", "x check=1 ip=2", "größe", &"x".repeat(5000)] {
        let record = Record::new(u64::MAX, 0, 1, 2, Some(Holder::new(text, text, 3)));
        assert_eq!(record.to_string().parse(), Ok(record));
    }
}

#[test]
fn a_record_saved_by_an_editor_still_opens() {
    let resaved = format!("\u{feff}{}\r\n\r\n", HELD_FILE.trim());
    assert_eq!(build(stored(&[("0.lease", resaved.as_bytes())])).unwrap().status().node(), Some(1));
}

#[test]
fn a_damaged_record_is_never_read_as_empty() {
    let earlier = HELD_FILE.replace("1800000005000", "1700000005000");
    let mut damage =
        vec![earlier.as_bytes(), RELEASED_FILE.as_bytes(), LAYOUT_FILE.as_bytes(), &[0xff; 10_000], &[0; 100]];
    damage.extend((0..HELD_FILE.len() - 1).map(|cut| &HELD_FILE.as_bytes()[..cut]));
    for content in damage {
        let folder = stored(&[("layout", LAYOUT_FILE.as_bytes()), ("0.lease", content)]);
        let error = build(&folder).unwrap_err();
        assert!(error.kind() == StoreErrorKind::Damaged && error.to_string().contains("0.lease"), "{error}");
        assert_eq!(fs::read(folder.path().join("default/0.lease")).unwrap(), content);
    }
    assert_eq!(build(stored(&[("layout", b"")])).unwrap_err().kind(), StoreErrorKind::Damaged);
}

#[test]
fn a_newer_format_asks_for_an_upgrade() {
    for file in [("0.lease", &b"floeid-lease 2 anything"[..]), ("layout", b"floeid-layout 2 anything")] {
        let error = build(stored(&[file])).unwrap_err();
        assert!(error.kind() == StoreErrorKind::NewerFormat && error.to_string().contains("upgrade"), "{error}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error_that_leaves_the_record_whole() {
    let folder = stored(&[("0.lease", HELD_FILE.as_bytes()), ("1.lease", RELEASED_FILE.as_bytes())]);
    // Every write to this device fails as on a full disk.
    std::os::unix::fs::symlink("/dev/full", folder.path().join("default/1.new")).unwrap();
    assert!(build(&folder).unwrap_err().to_string().contains("free some space"));
    assert_eq!(fs::read_to_string(folder.path().join("default/1.lease")).unwrap(), RELEASED_FILE);
}

#[test]
fn a_path_that_is_no_folder_is_named() {
    let folder = stored(&[("file", b"")]);
    assert!(build(folder.path().join("default/file")).unwrap_err().to_string().contains("writable folder"));
    assert_eq!(build("").unwrap_err().kind(), StoreErrorKind::InvalidInput);
    build(folder.path().join("not/yet/there")).unwrap();
}

#[test]
fn a_url_does_not_become_a_folder() {
    let error = build("postgres://app:hunter2@127.0.0.1/shop").unwrap_err();
    assert!(error.kind() == StoreErrorKind::InvalidInput && !error.to_string().contains("hunter2"), "{error}");
    assert!(!fs::exists("postgres:").unwrap());
}

#[test]
fn a_process_stopped_with_a_lock_blocks_only_its_own_node() {
    let folder = stored(&[("0.lock", b"")]);
    let lock = fs::File::open(folder.path().join("default/0.lock")).unwrap();
    lock.lock().unwrap();
    assert!((1..512).contains(&build(&folder).unwrap().status().node().unwrap()));
}
