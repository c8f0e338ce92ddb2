//! Reads `k8s://namespace`, and finds the cluster and the credentials.

use floeid::store::{StoreError, StoreErrorKind};
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};
use tokio::task::JoinHandle;

use crate::connection::choose_cryptography;
use crate::connection::scheme::{Address, unusable};

const FORMS: &str = "The forms are k8s: and k8s://NAMESPACE, with the parameters kubeconfig and context if need be";

#[derive(Clone, Debug, Default)]
pub(super) struct Cluster {
    /// `None` for the pod's own, or that of the kubeconfig's context.
    namespace: Option<String>,
    kubeconfig: Option<String>,
    context: Option<String>,
}

/// Where leases are kept.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Place {
    pub(super) server: String,
    pub(super) namespace: String,
}

impl Cluster {
    pub(super) fn parse(url: &str) -> Result<Self, StoreError> {
        let Address::Kubernetes(rest) = Address::of(url) else {
            return Err(unusable(format_args!("it doesn't start with k8s:. {FORMS}")));
        };
        let (namespace, query) = rest.split_once('?').unwrap_or((rest, ""));
        let namespace = namespace.trim_matches('/').to_ascii_lowercase();
        if namespace.len() > 63 || !namespace.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            return Err(unusable(format_args!("a namespace has up to 63 letters, digits and hyphens. {FORMS}")));
        }
        let mut cluster = Self { namespace: Some(namespace).filter(|name| !name.is_empty()), ..Self::default() };
        for (name, value) in url::form_urlencoded::parse(query.as_bytes()).into_owned() {
            match name.to_ascii_lowercase().as_str() {
                "kubeconfig" => cluster.kubeconfig = Some(value),
                "context" => cluster.context = Some(value),
                _ => return Err(unusable(format_args!("`{name}` isn't supported. {FORMS}"))),
            }
        }
        Ok(cluster)
    }

    /// Reads the credentials afresh, on a thread of its own: a kubeconfig can name a slow program that gets them.
    pub(super) fn start_client(&self) -> JoinHandle<Result<(Client, Place), StoreError>> {
        let cluster = self.clone();
        tokio::task::spawn_blocking(move || futures_lite::future::block_on(cluster.client()))
    }

    async fn client(&self) -> Result<(Client, Place), StoreError> {
        let mut config = self.config().await?;
        // The client would repeat a write that timed out, and then report the conflict with its own first attempt.
        config.default_retry = false;
        let namespace = self.namespace.as_ref().unwrap_or(&config.default_namespace).trim().to_owned();
        let host = config.cluster_url.authority().and_then(|authority| authority.as_str().rsplit('@').next());
        let place = Place { server: format!("{}{}", host.unwrap_or_default(), config.cluster_url.path()), namespace };
        choose_cryptography();
        Ok((Client::try_from(config).map_err(without_secrets)?, place))
    }

    /// Not `Config::infer`, which passes over a kubeconfig that it can't read, and so could reach another cluster.
    async fn config(&self) -> Result<Config, StoreError> {
        let is_set = |variable| std::env::var_os(variable).is_some_and(|value| !value.is_empty());
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        let kubeconfig = match &self.kubeconfig {
            Some(path) => Kubeconfig::read_from(path),
            None if is_set("KUBERNETES_SERVICE_HOST") && !is_set("KUBECONFIG") && self.context.is_none() => {
                return Config::incluster().map_err(no_credentials);
            }
            None => Kubeconfig::read(),
        };
        let config = async {
            let kubeconfig = kubeconfig?;
            let clusters = kubeconfig.clusters.iter().flat_map(|named| &named.cluster);
            let named_proxies = Vec::from_iter(clusters.filter_map(|cluster| cluster.proxy_url.clone()));
            let mut config = Config::from_custom_kubeconfig(kubeconfig, &options).await?;
            // The client would also take HTTPS_PROXY, but ignore the exceptions in NO_PROXY.
            config.proxy_url.take_if(|proxy| !named_proxies.iter().any(|named| *proxy == **named));
            Ok(config)
        };
        config.await.map_err(|error| match error {
            // The parser's message quotes the file, which holds secrets.
            KubeconfigError::Parse(_) => {
                no_credentials("the kubeconfig is malformed; `kubectl config view` says where")
            }
            error => no_credentials(error),
        })
    }
}

/// The client's errors can quote a private key, what a credentials program printed, and a proxy's password.
pub(super) fn without_secrets(error: kube::Error) -> StoreError {
    const NO_TOKEN: &str = "the kubeconfig's user gives no valid token; `kubectl version` says why";
    match error {
        kube::Error::Auth(error @ kube::client::AuthError::ReadTokenFile(..)) => no_credentials(error),
        kube::Error::Auth(_) => no_credentials(NO_TOKEN),
        kube::Error::Service(error) if error.is::<kube::client::AuthError>() => no_credentials(NO_TOKEN),
        kube::Error::RustlsTls(_) => no_credentials("a certificate or key of the kubeconfig is unfit"),
        kube::Error::ProxyProtocolDisabled { .. } | kube::Error::ProxyProtocolUnsupported { .. } => {
            no_credentials("only an HTTP proxy is supported")
        }
        error => {
            let innermost =
                std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source()).last();
            let cause = innermost.map(ToString::to_string).unwrap_or_default();
            StoreError::new(StoreErrorKind::Unavailable, format!("can't reach the API server: {cause}"))
        }
    }
}

fn no_credentials(cause: impl std::fmt::Display) -> StoreError {
    let message = format!(
        "can't get Kubernetes credentials: {cause}. In a pod, mount the service account's token; elsewhere, set KUBECONFIG"
    );
    StoreError::new(StoreErrorKind::Denied, message)
}
