//! Gives an overview of a pod.

use crate::kernel::wire::pods::{self, ContextQuery, SkillMode};
use crate::toolsets::prelude::*;
use crate::workspace::people;
use crate::workspace::unread::{self, HoldCheck};

pub struct GetContext;

const STATISTICS: [&str; 6] =
    ["_status", "activityAvailable", "stats", "tags", "skillModeUsed", "contextBudget"];
/// Each is an object with a revision and a field of the same name, which is null until it is set.
const SETTINGS: [&str; 2] = ["focus", "conventions"];
const BOOKKEEPING: [&str; 13] = [
    "_id",
    "podId",
    "type",
    "timeRange",
    "metadata",
    "analytics",
    "tags",
    "sourceType",
    "sourceRef",
    "createdBy",
    "createdByType",
    "status",
    "updatedAt",
];

#[apply(arguments)]
pub struct Args {
    pod_id: PodRef,
    /// Also the pod's skills (slow)
    skills: Option<bool>,
}

#[apply(view)]
pub struct Output {
    pod: About,
    members: Vec<Member>,
    recent_messages: Vec<Preview>,
    files: Vec<File>,
    summaries: Vec<Document>,
    assets: Option<Vec<Document>>,
    #[serde(flatten)]
    extra: Extra,
}

#[apply(view)]
struct About {
    id: Option<ObjectId>,
    name: Option<String>,
    #[serde(flatten)]
    extra: Extra,
}

#[apply(view)]
struct Member {
    name: String,
    /// What to write after `@`.
    handle: Option<String>,
    is_agent: Option<bool>,
    #[serde(rename = "self")]
    is_self: Option<bool>,
    user_id: Option<ObjectId>,
    agent_name: Option<String>,
    instance_id: Option<String>,
    #[serde(flatten)]
    extra: Extra,
}

#[apply(view)]
struct Preview {
    id: MessageId,
    author: Option<String>,
    mention: Option<String>,
    system: Option<bool>,
    content: String,
    created_at: Option<Time>,
    cut: Option<bool>,
    #[serde(flatten)]
    extra: Extra,
}

#[apply(view)]
struct File {
    file_name: String,
    name: String,
    size: Option<u64>,
    #[serde(flatten)]
    extra: Extra,
}

#[apply(view)]
struct Document {
    title: Option<String>,
    content: Option<String>,
    #[serde(flatten)]
    extra: Extra,
}

impl Tool for GetContext {
    const NAME: &str = "commonly_get_context";
    const TITLE: &str = "Get a pod's overview";
    const DESCRIPTION: &str = "Overview of a pod: members and their handles, latest messages, \
        files and summaries.";
    const TOOLSET: Toolset = Toolset::Pods;
    const EFFECT: Effect = Effect::Read;
    const ROUTES: Routes = routes![CONTEXT];
    const OPTIONAL_ROUTES: &[Routes] = &[routes![SEND_FRESHNESS]];
    const OVERFLOW: &str = "commonly_get_messages and commonly_list_files have those parts whole.";
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, args: Args) -> Result<Output> {
        let pod = cx.pod(&args.pod_id).await?;
        let query =
            ContextQuery { skill_mode: (args.skills != Some(true)).then_some(SkillMode::None) };
        if cx.is_read_only && HoldCheck::send(cx, pod).await?.hold.is_some() {
            let message = "This server is read-only, and the kernel would mark this pod's unread \
                           messages read if it served the overview.";
            let next =
                "Use commonly_get_messages and commonly_list_files, which mark nothing here.";
            return Err(Status::Conflict.because(message, next));
        }
        let read = cx.send(&routes::CONTEXT, pod, &query);
        let Open { known: context, rest } =
            unread::send_shown_read(cx, pod, pods::PREVIEW_COUNT, read).await?;
        let roster = cx.rows("members", context.members);
        people::cache_roster(cx, pod, &roster);
        let summaries = cx.rows("summaries", context.summaries);
        let mut assets = cx.rows("assets", context.assets);
        assets.retain(|asset| {
            asset.content.is_none() || summaries.iter().all(|other| other.content != asset.content)
        });
        let previews = cx.rows("messages", context.recent_messages).into_iter();
        let files = cx.rows("files", context.files).into_iter().map(|Open { known, rest }| File {
            name: known.name,
            file_name: known.file_name,
            size: known.size,
            extra: Extra::of(&rest),
        });
        let Open { known: about, rest: more } = context.pod;
        Ok(Output {
            pod: About { id: about.id, name: about.name, extra: Extra::of(&more) },
            members: roster.into_iter().map(member).collect(),
            recent_messages: previews.map(|message| preview(cx, message)).collect(),
            files: files.collect(),
            summaries: summaries.into_iter().map(document).collect(),
            assets: listed(assets.into_iter().map(document).collect()),
            extra: Extra::without(&rest, &STATISTICS)
                .retain(|name, value| !SETTINGS.contains(&name) || !value[name].is_null()),
        })
    }
}

fn member(Open { known, rest }: Open<pods::Member>) -> Member {
    Member {
        name: known.name,
        handle: known.mention.filter(|handle| !handle.is_empty()),
        is_agent: flag(known.is_agent),
        is_self: flag(known.is_self),
        user_id: known.user_id,
        agent_name: known.agent_name,
        instance_id: known.instance_id,
        extra: Extra::of(&rest),
    }
}

fn preview(cx: &Context, Open { known, rest }: Open<pods::Preview>) -> Preview {
    let is_cut = known.is_cut();
    cx.note_if(is_cut, "commonly_get_messages has the full text of cut messages.");
    Preview {
        id: known.id,
        mention: known.mention.filter(|handle| Some(handle) != known.author.as_ref()),
        author: known.author,
        system: flag(known.system),
        content: known.content,
        created_at: known.created_at,
        cut: flag(is_cut),
        extra: Extra::of(&rest),
    }
}

fn document(Open { known, rest }: Open<pods::Document>) -> Document {
    Document {
        title: known.title,
        content: known.content,
        extra: Extra::without(&rest, &BOOKKEEPING),
    }
}
