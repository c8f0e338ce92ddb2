//! Requests for Lease objects, and what the API server's refusals mean.

use std::time::{Duration, SystemTime};

use floeid::store::{StoreError, StoreErrorKind};
use k8s_openapi::api::coordination::v1::Lease;
use kube::api::{GetParams, ListParams, ObjectList, PostParams};
use kube::core::{Request, Status};
use kube::{Client, Resource};
use serde::de::DeserializeOwned;
use tokio::task::JoinHandle;

use super::cluster::{Cluster, Place, without_secrets};

/// How long to pause when the server asks for fewer requests. It names a second itself.
const BUSY_PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
enum Call<'a> {
    Get(&'a str),
    /// With a label selector.
    List(&'a str),
    Create(&'a Lease),
    Update(&'a Lease),
    Readiness,
}

struct Answer {
    status: u16,
    date: Option<SystemTime>,
    body: Vec<u8>,
    is_from_unready_server: bool,
}

pub(super) struct Api {
    cluster: Cluster,
    client: Option<Client>,
    /// A client that is being made. It outlasts a call that runs out of time, or a slow login could never finish.
    next_client: Option<JoinHandle<Result<(Client, Place), StoreError>>>,
    /// Where the first call went. A store never moves, whatever becomes of its kubeconfig.
    pub(super) place: Option<Place>,
}

impl Api {
    pub(super) fn new(cluster: Cluster, place: Option<Place>) -> Self {
        Self { cluster, client: None, next_client: None, place }
    }

    /// The object, if it exists, and the server's time in whole seconds.
    pub(super) async fn get(&mut self, name: &str) -> Result<(Option<Lease>, Option<SystemTime>), StoreError> {
        let answer = self.send(Call::Get(name)).await?;
        let lease = if answer.lacks("leases") { None } else { Some(answer.value("get")?) };
        Ok((lease, answer.date))
    }

    pub(super) async fn list(&mut self, selector: &str) -> Result<Vec<Lease>, StoreError> {
        Ok(self.send(Call::List(selector)).await?.value::<ObjectList<Lease>>("list")?.items)
    }

    /// False if the object exists already.
    pub(super) async fn create(&mut self, lease: &Lease) -> Result<bool, StoreError> {
        let answer = self.send(Call::Create(lease)).await?;
        if answer.status == 409 { Ok(false) } else { answer.value::<Lease>("create").map(|_| true) }
    }

    /// False if the object has changed or gone since `lease` was read. That needs its `uid` as well as its
    /// `resourceVersion`: without one, the server would bring a deleted Lease back.
    pub(super) async fn update(&mut self, lease: &Lease) -> Result<bool, StoreError> {
        let answer = self.send(Call::Update(lease)).await?;
        let is_refused = answer.status == 409 || answer.lacks("leases");
        if is_refused { Ok(false) } else { answer.value::<Lease>("update").map(|_| true) }
    }

    /// Repeats only what is known not to have been carried out, and reads.
    async fn send(&mut self, call: Call<'_>) -> Result<Answer, StoreError> {
        let mut is_known_ready = false;
        loop {
            let was_kept = self.client.is_some();
            match self.send_once(call).await {
                // The token has been rotated, and the client would go on with the old one for up to a minute.
                Ok(answer) if answer.status == 401 && was_kept => self.client = None,
                Ok(answer) if answer.status == 429 => tokio::time::sleep(BUSY_PAUSE).await,
                // A server that has just started forbids everything, until it has read its Roles.
                Ok(answer) if answer.status == 403 && !is_known_ready => {
                    is_known_ready = self.send_once(Call::Readiness).await?.status == 200;
                    if !is_known_ready {
                        return Ok(Answer { is_from_unready_server: true, ..answer });
                    }
                }
                Ok(answer) => return Ok(answer),
                Err(error) => {
                    // The connection may have died while it was idle, or the server may have a new certificate.
                    self.client = None;
                    if !was_kept || matches!(call, Call::Create(_) | Call::Update(_)) {
                        return Err(error);
                    }
                }
            }
        }
    }

    async fn send_once(&mut self, call: Call<'_>) -> Result<Answer, StoreError> {
        let (client, namespace) = self.client().await?;
        let leases = Request::new(Lease::url_path(&(), Some(&namespace)));
        let json = |lease: &Lease| serde_json::to_vec(lease).map_err(garbled);
        let request = match call {
            Call::Get(name) => leases.get(name, &GetParams::default()),
            Call::Readiness => Request::new("").get("readyz", &GetParams::default()),
            Call::List(selector) => leases.list(&ListParams::default().labels(selector)),
            Call::Create(lease) => leases.create(&PostParams::default(), json(lease)?),
            Call::Update(lease) => {
                leases.replace(lease.metadata.name.as_deref().unwrap_or_default(), &PostParams::default(), json(lease)?)
            }
        };
        // Not through `kube::Api`, which hides the answer's date.
        let (head, body) =
            client.send(request.map_err(garbled)?.map(Into::into)).await.map_err(without_secrets)?.into_parts();
        let date = head.headers.get("date").and_then(|date| httpdate::parse_http_date(date.to_str().ok()?).ok());
        let body = body.collect_bytes().await.map_err(without_secrets)?.into();
        Ok(Answer { status: head.status.as_u16(), date, body, is_from_unready_server: false })
    }

    async fn client(&mut self) -> Result<(Client, String), StoreError> {
        if let (Some(client), Some(place)) = (&self.client, &self.place) {
            return Ok((client.clone(), place.namespace.clone()));
        }
        let made = self.next_client.get_or_insert_with(|| self.cluster.start_client()).await;
        self.next_client = None;
        let (client, place) = made.map_err(garbled)??;
        if *self.place.get_or_insert_with(|| place.clone()) != place {
            let message = format!(
                "the kubeconfig now leads to namespace {} at {}, which has other leases. Name a context in the URL",
                place.namespace, place.server
            );
            return Err(StoreError::new(StoreErrorKind::InvalidInput, message));
        }
        Ok((self.client.insert(client).clone(), place.namespace))
    }
}

impl Answer {
    fn refusal(&self) -> Option<Status> {
        serde_json::from_slice(&self.body).ok()
    }

    /// Whether an object of this kind doesn't exist. A 404 from some other web server doesn't say so.
    fn lacks(&self, kind: &str) -> bool {
        self.status == 404
            && self.refusal().and_then(|status| status.details).is_some_and(|details| details.kind == kind)
    }

    fn value<T: DeserializeOwned>(&self, verb: &str) -> Result<T, StoreError> {
        use StoreErrorKind::{Denied, InvalidInput, Unavailable};

        let (kind, cure) = match self.status {
            200..300 => return serde_json::from_slice(&self.body).map_err(garbled),
            401 => (Denied, "The token has expired, or isn't valid here".to_owned()),
            403 if self.is_from_unready_server => (
                Unavailable,
                format!("The server isn't ready; if this lasts, check that the Role has the verb `{verb}`"),
            ),
            403 => (Denied, format!("The account's Role needs the verb `{verb}` on `leases` in `coordination.k8s.io`")),
            404 if self.lacks("namespaces") => (InvalidInput, "Create the namespace, or correct the URL".to_owned()),
            _ => (Unavailable, "Check the API server's state".to_owned()),
        };
        let words = self.refusal().map(|status| status.message).unwrap_or_default();
        Err(StoreError::new(kind, format!("can't {verb} Lease objects: {} {words}. {cure}", self.status)))
    }
}

fn garbled(cause: impl std::fmt::Display) -> StoreError {
    let message = format!("a message can't be understood: {cause}. Check that the server is Kubernetes' API server");
    StoreError::new(StoreErrorKind::Unavailable, message)
}
