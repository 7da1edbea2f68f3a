//! New pods and agents on the live suite's kernel if `COMMONLY_LIVE_URL` is set, or else on the mock.

#[allow(dead_code, reason = "the live suite uses the rest")]
#[path = "../../../tests/it/live/direct.rs"]
mod direct;
#[allow(dead_code, reason = "the live suite uses the rest")]
#[path = "../../../tests/it/live/target.rs"]
mod target;

use commonly_mcp::sandbox;
pub use direct::{Direct, RUNTIME};
use serde_json::json;
use target::{OWNER, Target, make_agent_name};

use crate::replay;

pub struct Team {
    pub url: String,
    pub kernel_name: &'static str,
    /// Every agent is installed in each of these.
    pub pod_ids: Vec<String>,
    /// The agent that is measured, and two teammates.
    pub handles: [String; 3],
    pub tokens: [String; 3],
}

pub async fn provision_team(pod_names: &[&str]) -> Team {
    let read_variable = |name| std::env::var(format!("COMMONLY_LIVE_{name}"));
    let (url, kernel_name, owner_token) = match read_variable("URL") {
        Ok(url) => {
            (url, "a real kernel", read_variable("OWNER_TOKEN").expect("COMMONLY_LIVE_OWNER_TOKEN"))
        }
        Err(_) => (replay::sandbox().await, "the mock kernel", sandbox::token(OWNER)),
    };
    let owner = Direct::new(&url, &owner_token);
    let mut pod_ids = Vec::new();
    for name in pod_names {
        let pod = owner.post("/api/pods", json!({ "name": name, "type": "team" })).await;
        pod_ids.push(direct::text(&pod["_id"]));
    }
    // Installation reads only `url`, `owner` and `pod`, so no job needs a second person's token.
    let target = Target {
        url,
        owner,
        pod: pod_ids[0].clone(),
        stranger: Direct::new("", ""),
        pod_name: String::new(),
        tokens: Default::default(),
        handles: Default::default(),
    };
    let handles = ["iris", "theo", "nova"].map(make_agent_name);
    let mut tokens = <[String; 3]>::default();
    for (handle, token) in handles.iter().zip(&mut tokens) {
        *token = target.install_agent(handle, "default", handle).await;
        for pod_id in &pod_ids[1..] {
            target.install_into(pod_id, handle, "default", handle).await;
        }
    }
    Team { url: target.url, kernel_name, pod_ids, handles, tokens }
}

/// `stem` with a random suffix. `target` and `direct` import it from their parent module.
fn unique(stem: &str) -> String {
    format!("{stem} {}", &uuid::Uuid::new_v4().simple().to_string()[..10])
}
