//! Turns what the model typed into a DM target that the kernel cannot misread.
//!
//! The kernel stores any `agentName` that it is sent on the user whose username matches, which can
//! lock an agent out of its pods, or on an unsupported kernel turn a person into a bot. So a name
//! is sent only if the kernel has shown that very pair to be an installed agent.

use super::roster::search_rosters;
use super::{Directory, Member, Pair, fold};
use crate::kernel::wire::dm::Target;
use crate::kernel::wire::pods::{Installation, PodType};
use crate::workspace::pods::distinct;
use crate::workspace::prelude::*;

pub enum DmDestination {
    /// To be sent to the kernel, which opens the DM or returns the one that exists.
    Target(Target),
    /// The private room that the agent's owner has already opened with it.
    OwnerRoom(Installation),
}

/// `pod` is a pod that the caller shares with the target, if one is known.
pub async fn resolve_dm_destination(
    cx: &Context,
    typed: &str,
    instance: Option<&str>,
    pod: Option<ObjectId>,
) -> Result<DmDestination> {
    let instance = super::named_instance(instance).map(fold);
    let pair = Pair::new(&fold(typed), instance.as_deref()).filter(is_clean);
    let me = cx.me().await?;
    let user_id = match ObjectId::parse(typed) {
        Ok(user_id) if !cx.options.public_seat => user_id,
        _ => {
            let team_pod_count = distinct(&me).iter().filter(|pod| !pod.is_dm()).count();
            if pod.is_none()
                && team_pod_count > 1
                && let Some(target) = verify_installed(cx, pair.clone()).await
            {
                return Ok(DmDestination::Target(target));
            }
            let name = match (&pair, &instance) {
                (Some(pair), _) => pair.username(),
                (None, Some(instance)) => format!("{}-{instance}", fold(typed)),
                (None, None) => typed.into(),
            };
            let member = find_member(cx, &name, pod).await?;
            let is_room = |pod: &&Installation| pod.pod_type == Some(PodType::AgentRoom);
            let is_owner = me.owner_user_id.as_deref() == member.user_id.as_deref();
            cx.note_if(
                !member.is_agent && !is_owner && distinct(&me).iter().any(is_room),
                "They may also have a private room with you; commonly_whoami lists those.",
            );
            resolve_user_id(cx, &member)?
        }
    };
    if me.owner_user_id.as_deref() == Some(&user_id)
        && let Some(room) = find_private_room(cx, &distinct(&me), user_id).await?
    {
        return Ok(DmDestination::OwnerRoom(room));
    }
    Ok(DmDestination::Target(Target::UserId(user_id)))
}

async fn find_member(cx: &Context, name: &str, pod: Option<ObjectId>) -> Result<Member> {
    if let Some(pod) = pod
        && let Some(member) = Directory::of(cx, pod).await?.find(name)?
    {
        return Ok(member.clone());
    }
    search_rosters(cx, name).await?.get(name).cloned()
}

fn resolve_user_id(cx: &Context, member: &Member) -> Result<ObjectId> {
    // The response names the existing DM, whose history a stranger's turn could then read.
    if cx.options.public_seat && !member.is_agent {
        let message = "A public seat cannot open a DM with a person.";
        return Err(Status::Forbidden.because(message, "@mention them in the pod instead."));
    }
    super::get_user_id(member)
}

/// The kernel opens an `agent-dm` even where an `agent-room` already joins the two.
async fn find_private_room(
    cx: &Context,
    pods: &[&Installation],
    user_id: ObjectId,
) -> Result<Option<Installation>> {
    for &room in pods.iter().filter(|pod| pod.pod_type == Some(PodType::AgentRoom)) {
        if Directory::of(cx, room.pod_id).await?.find_exact(&user_id).is_some() {
            return Ok(Some(room.clone()));
        }
    }
    Ok(None)
}

/// A shared memory that names a common pod proves in one request that the pair is installed there.
async fn verify_installed(cx: &Context, pair: Option<Pair>) -> Option<Target> {
    let (instance_id, agent_name) = pair.map(|pair| (pair.instance_or_default(), pair.name))?;
    let instance_id = instance_id.ok()?;
    let path = (agent_name.clone(), instance_id.clone());
    let memory = cx.send(&routes::SHARED_MEMORY, path, &()).await.ok()?;
    (!memory.shared_pods.is_empty()).then_some(Target::Agent { agent_name, instance_id })
}

/// The kernel looks a name up by its first 40 characters from this alphabet.
fn is_clean(pair: &Pair) -> bool {
    let allowed = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
    let mut parts = [&pair.name].into_iter().chain(&pair.instance);
    parts.all(|part| part.len() <= 40 && part.bytes().all(allowed))
}
