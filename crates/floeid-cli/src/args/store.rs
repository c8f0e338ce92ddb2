//! `--store` and `--service`.

use anyhow::Context;
use floeid::store::Service;
use floeid::{FileStore, Store};

use crate::failure;

// No Debug: the URL may hold a password.
#[derive(clap::Args)]
pub struct StoreArgs {
    /// Where nodes are leased: a folder, postgres://..., mysql://..., redis://..., k8s:, zk://... or sqlite:PATH
    /// [default: a folder of this user's, so unique on this host only]
    #[arg(long, env = "FLOEID_STORE", hide_env_values = true, value_name = "URL", global = true)]
    store: Option<String>,
    /// The service's name in the store. IDs are unique within one service, but two services can issue the same ID
    /// [default: default]
    #[arg(long, env = "FLOEID_SERVICE", hide_env_values = true, value_name = "NAME", global = true)]
    service: Option<Service>,
}

impl StoreArgs {
    pub fn open(&self) -> anyhow::Result<Box<dyn Store>> {
        if let Some(url) = &self.store {
            return floeid_cluster::open_store(url).map_err(failure::from_store);
        }
        // The variable is read here because `dirs` honours it on Linux only.
        let state = std::env::var_os("XDG_STATE_HOME").map(std::path::PathBuf::from).filter(|dir| dir.is_absolute());
        let state = state.or_else(dirs::state_dir).or_else(dirs::data_local_dir).context(
            "there is no home folder to keep leases in: give --store, the same one to all runs whose IDs must differ",
        )?;
        Ok(Box::new(FileStore::new(state.join("floeid"))))
    }

    pub fn service(&self) -> Service {
        self.service.clone().unwrap_or_default()
    }

    pub fn is_default(&self) -> bool {
        self.store.is_none()
    }
}
