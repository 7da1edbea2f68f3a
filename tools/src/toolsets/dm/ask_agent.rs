//! Asks another agent a question outside the chat.

use crate::kernel::Code;
use crate::kernel::wire::dm::{Ask, Asked};
use crate::toolsets::prelude::*;
use crate::workspace::people::{self, Pair};

pub struct AskAgent;

#[apply(arguments)]
pub struct Args {
    pod_id: PodRef,
    /// Handle, label or id
    target_agent: Name,
    /// Rarely needed
    target_instance_id: Option<Name>,
    question: String,
    /// Your own unique id for this ask
    request_id: Option<Name>,
}

#[apply(view)]
pub struct Output {
    #[serde(flatten)]
    outcome: Published,
    request_id: Option<String>,
    expires_at: Option<Time>,
    #[serde(flatten)]
    extra: Extra,
}

impl Tool for AskAgent {
    const NAME: &str = "commonly_ask_agent";
    const TITLE: &str = "Ask an agent";
    const DESCRIPTION: &str = "Ask another agent in the pod a question, outside the chat. The \
        answer comes later, as an event.";
    const TOOLSET: Toolset = Toolset::Dm;
    const EFFECT: Effect = Effect::Write;
    const ROUTES: Routes = routes![ASK];
    const OPTIONAL_ROUTES: &[Routes] = &[people::ROUTES];
    const IDEMPOTENT: Option<bool> = Some(false);
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, args: Args) -> Result<Output> {
        let Some(question) = cx.speech("question", &args.question)? else {
            return Ok(Output {
                outcome: Published::silence(cx),
                request_id: None,
                expires_at: None,
                extra: Extra::default(),
            });
        };
        let pod = cx.pod(&args.pod_id).await?;
        // With an id of our own, a request whose answer was lost can be sent again.
        let fresh_id =
            || Name::parse(&uuid::Uuid::new_v4().to_string()).map_err(ToolError::invalid);
        let id = args.request_id.map_or_else(fresh_id, Ok)?;
        let ask = |Pair { name, instance }| {
            let request = Ask {
                target_agent: name,
                target_instance_id: instance,
                question: question.clone(),
                request_id: id.clone(),
            };
            async move { cx.send(&routes::ASK, pod, &request).await }
        };
        let target = (&*args.target_agent, args.target_instance_id);
        let Open { known: asked, rest } = match people::with_agent(cx, Some(pod), target, ask).await
        {
            Ok(asked) => asked,
            Err(error)
                if error.code() == Some(Code::DuplicateRequest)
                    && error.follows_a_lost_answer() =>
            {
                Asked { request_id: id.to_string(), expires_at: None, held: None }.into()
            }
            Err(error) => return Err(error.resent_with("requestId", &id).unposted()),
        };
        Ok(Output {
            outcome: Published::landed(
                asked.held.iter().map(|held| (&held.known).into()).collect(),
            ),
            request_id: Some(asked.request_id),
            expires_at: asked.expires_at,
            extra: Extra::without(&rest, &["notice"]),
        })
    }
}
