//! Reads `k8s://namespace?kubeconfig=FILE&context=NAME`, in which every part after `k8s:` is optional.

use floeid::store::StoreError;

use crate::connection::scheme::{Address, unusable};

const FORMS: &str = "The forms are k8s: and k8s://NAMESPACE, with the parameters kubeconfig and context if need be";
const LONGEST_NAMESPACE: usize = 63;

/// What the URL says about the cluster and the namespace. It holds no secret.
#[derive(Clone, Debug, Default)]
pub(super) struct Cluster {
    /// `None` for the pod's own namespace, or that of the kubeconfig's context.
    pub(super) namespace: Option<String>,
    pub(super) kubeconfig: Option<String>,
    pub(super) context: Option<String>,
}

impl Cluster {
    pub(super) fn parse(url: &str) -> Result<Self, StoreError> {
        let Address::Kubernetes(rest) = Address::of(url) else {
            return Err(unusable(format_args!("it doesn't start with k8s:. {FORMS}")));
        };
        let (namespace, query) = rest.split_once('?').unwrap_or((rest, ""));
        let namespace = namespace.trim_matches('/').to_ascii_lowercase();
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
        if namespace.len() > LONGEST_NAMESPACE || !namespace.bytes().all(is_allowed) {
            return Err(unusable(format_args!("a namespace has up to 63 letters, digits and hyphens. {FORMS}")));
        }
        let mut cluster = Self::default();
        if !namespace.is_empty() {
            cluster.namespace = Some(namespace);
        }
        for (name, value) in url::form_urlencoded::parse(query.as_bytes()).into_owned() {
            match name.to_ascii_lowercase().as_str() {
                "kubeconfig" => cluster.kubeconfig = Some(value),
                "context" => cluster.context = Some(value),
                _ => return Err(unusable(format_args!("`{name}` isn't supported. {FORMS}"))),
            }
        }
        Ok(cluster)
    }
}
