//! Who the caller is, which pods it is in, and which pod a name or link means.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::links;
use super::prelude::*;
use crate::kernel::wire::Limit;
use crate::kernel::wire::pods::{Installation, Installations, MOST_PODS};
use crate::kernel::{excerpt, id};

/// Long enough for one turn's calls, short enough that a renamed pod is soon noticed.
const FRESH_FOR: Duration = Duration::from_secs(30);
const MOST_CANDIDATES: usize = 30;

id! {
    /// A pod's id, name or link; [`Context::pod`] turns it into the id.
    PodRef(String), "a pod's id or name", |text| (!text.is_empty()).then(|| text.into())
}

impl PodRef {
    /// The id, if that can be told without asking the kernel.
    pub fn id(&self) -> Option<ObjectId> {
        ObjectId::parse(self).ok().or_else(|| links::pod(self))
    }
}

pub type Me = Arc<Open<Installations>>;

impl Context {
    /// Asks the kernel who the caller is, which also marks the agent as connected.
    pub async fn installations(&self) -> Result<Me> {
        let mut me = self.send(&routes::INSTALLATIONS, (), &()).await?;
        // A stranger can start a public seat's turn, and must not learn of its DMs.
        if self.options.public_seat {
            me.installations.readable.retain(|pod| !pod.is_dm());
        }
        let me = Arc::new(me);
        self.identity()?.me.put((), me.clone());
        Ok(me)
    }

    /// The ids of the pods that [`Self::installations`] leaves out.
    pub(crate) async fn list_hidden_pods(&self) -> Result<Vec<ObjectId>> {
        if !self.options.public_seat {
            return Ok(Vec::new());
        }
        let me = self.send(&routes::INSTALLATIONS, (), &()).await?;
        Ok(me.installations.iter().filter(|pod| pod.is_dm()).map(|pod| pod.pod_id).collect())
    }

    pub(crate) async fn me(&self) -> Result<Me> {
        match self.identity()?.me.fresh(&(), FRESH_FOR) {
            Some(me) => Ok(me),
            None => self.installations().await,
        }
    }

    /// Call this when the agent has joined a pod.
    pub(crate) fn forget_pods(&self) -> Result<()> {
        self.identity()?.me.forget(&());
        Ok(())
    }

    /// The id of the pod that the model named. An id costs no request.
    pub(crate) async fn pod(&self, pod: &PodRef) -> Result<ObjectId> {
        if let Some(id) = pod.id() {
            return Ok(id);
        }
        let pick_from = |me: Me| {
            pick(pod, me.installations.iter().map(|pod| named(pod)).collect(), "your pods")
        };
        match self.identity()?.me.fresh(&(), FRESH_FOR).and_then(|me| pick_from(me).ok()) {
            Some(id) => Ok(id),
            None => pick_from(self.installations().await?),
        }
    }

    pub(crate) async fn pod_if(&self, pod: Option<PodRef>) -> Result<Option<ObjectId>> {
        match pod {
            Some(pod) => self.pod(&pod).await.map(Some),
            None => Ok(None),
        }
    }
}

/// A pod to join: one of the agent's own, or an open one that the kernel lists.
pub async fn find_open(cx: &Context, pod: &PodRef) -> Result<ObjectId> {
    if let Some(id) = pod.id() {
        return Ok(id);
    }
    let listed = cx.send(&routes::LIST_PODS, (), &Limit { limit: MOST_PODS }).await?;
    let pods = listed.pods.iter().map(|pod| (pod.pod_id, pod.name.as_str())).collect();
    pick(pod, pods, "the listed pods").map_err(|mut error| {
        error.next += " A pod that is not listed can be joined only by its id: ask a member.";
        error
    })
}

/// Each of the agent's pods once: the kernel lists some DMs twice.
pub fn distinct(me: &Installations) -> Vec<&Installation> {
    let mut seen = std::collections::HashSet::new();
    me.installations.iter().map(|pod| &pod.known).filter(|pod| seen.insert(pod.pod_id)).collect()
}

pub fn named(pod: &Installation) -> (ObjectId, &str) {
    (pod.pod_id, pod.pod_name.as_deref().unwrap_or_default())
}

/// Picks from ids and names. A near miss is never taken: a message would go to the wrong room.
fn pick(typed: &str, mut pods: Vec<(ObjectId, &str)>, among: &str) -> Result<ObjectId> {
    let fold = |name: &str| super::people::fold(name.trim().trim_start_matches('#'));
    let wanted = fold(typed);
    pods.sort_unstable();
    pods.dedup();
    let namesakes: Vec<_> = pods.iter().filter(|(_, name)| fold(name) == wanted).copied().collect();
    let (status, problem, candidates) = match namesakes[..] {
        [(id, _)] => return Ok(id),
        [] => {
            let wanted = excerpt(&wanted);
            pods.sort_by_cached_key(|(_, name)| strsim::levenshtein(&fold(name), wanted));
            (Status::NotFound, "None", pods)
        }
        _ => (Status::Conflict, "More than one", namesakes),
    };
    let listed = candidates.iter().take(MOST_CANDIDATES);
    let listed: Vec<_> = listed.map(|(id, name)| json!({ "podId": id, "name": name })).collect();
    let message = format!("{problem} of {among} is called {:?}.", excerpt(typed));
    Err(status.because(message, "Use a podId from body.candidates.").with("candidates", listed))
}
