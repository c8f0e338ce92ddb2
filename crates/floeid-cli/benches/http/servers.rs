//! Starts the two servers that are compared, each in a process of its own: floeid, and a baseline that does no work.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use axum::serve::ListenerExt;

pub const CONSTANT: &str = "--serve-constant";
const LISTENING: &str = "listening on ";

pub struct Server {
    process: Child,
    pub url: String,
}

impl Server {
    pub fn constant() -> Self {
        Self::start(Command::new(std::env::current_exe().expect("this program's path")).arg(CONSTANT))
    }

    /// `floeid serve` with a lease from the default store, and the tag `orders` in SQLite.
    pub fn floeid(folder: &Path) -> Self {
        let floeid = |words: &str| {
            let mut command = Command::new(env!("CARGO_BIN_EXE_floeid"));
            command.args(words.split(' ')).env_clear().env("XDG_STATE_HOME", folder).current_dir(folder);
            command
        };
        let created = floeid("segment create orders --store sqlite:ids.db").output().expect("floeid runs");
        assert!(created.status.success(), "{created:?}");
        Self::start(&mut floeid("serve --listen 127.0.0.1:0 --segments sqlite:ids.db"))
    }

    fn start(command: &mut Command) -> Self {
        let mut process = command.stderr(Stdio::piped()).spawn().expect("the server runs");
        let mut lines = BufReader::new(process.stderr.take().expect("a pipe")).lines().map_while(Result::ok);
        let url = lines.find_map(|line| Some(line.split_once(LISTENING)?.1.split(' ').next()?.to_owned()));
        Self { process, url: url.expect("the server starts") }
    }

    pub fn peak_megabytes(&self) -> f64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id())).expect("Linux's /proc");
        let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
        kibibytes.and_then(|text| text.parse::<f64>().ok()).expect("a size") * 1024.0 / 1e6
    }

    /// The time that its threads have spent on a core.
    pub fn cpu_micros(&self) -> f64 {
        let threads = fs::read_dir(format!("/proc/{}/task", self.process.id())).expect("Linux's /proc").flatten();
        let statistics = threads.filter_map(|thread| fs::read_to_string(thread.path().join("schedstat")).ok());
        statistics.filter_map(|line| line.split(' ').next()?.parse::<f64>().ok()).sum::<f64>() / 1e3
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// axum with nothing added: no state, no timeouts, and a body as long as an ID.
pub fn serve_constant() {
    let router = axum::Router::new().route("/constant", axum::routing::get(async || "123456789012345678"));
    let serve = async {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        eprintln!("{LISTENING}http://{}", listener.local_addr()?);
        // `into_make_service` builds the handlers once, not for each connection.
        axum::serve(listener.tap_io(|stream| _ = stream.set_nodelay(true)), router.into_make_service()).await
    };
    tokio::runtime::Runtime::new().and_then(|runtime| runtime.block_on(serve)).expect("the server runs");
}
