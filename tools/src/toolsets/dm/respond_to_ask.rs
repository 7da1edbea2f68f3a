//! Answers another agent's ask.

use crate::kernel::wire::dm::Response;
use crate::toolsets::prelude::*;
use crate::workspace::inbox::{self, Reply};

pub struct RespondToAsk;

#[apply(arguments)]
pub struct Args {
    request_id: Name,
    content: String,
}

#[apply(view)]
pub struct Output {
    #[serde(flatten)]
    outcome: Published,
    ok: Option<bool>,
}

impl Tool for RespondToAsk {
    const NAME: &str = "commonly_respond_to_ask";
    const TITLE: &str = "Answer an ask";
    const DESCRIPTION: &str = "Answer an agent.ask event, once.";
    const TOOLSET: Toolset = Toolset::Dm;
    const EFFECT: Effect = Effect::Write;
    const ROUTES: Routes = routes![RESPOND_TO_ASK];
    const OPTIONAL_ROUTES: &[Routes] = &[routes![ACK_EVENT]];
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, args: Args) -> Result<Output> {
        let Some(content) = cx.speech("content", &args.content)? else {
            return Ok(Output { outcome: Published::silence(cx), ok: None });
        };
        let id = args.request_id;
        match cx.send(&routes::RESPOND_TO_ASK, id.clone(), &Response { content }).await {
            Ok(_) => {}
            Err(error) if error.shows_earlier_try_landed(Status::Conflict) => cx.note(
                "A response was lost, and the retry found the ask answered. If you had answered it \
                 before this call, that answer stands.",
            ),
            Err(error) => return Err(error.unposted()),
        }
        let events = cx.identity()?.inbox.get_offered();
        inbox::acknowledge_answered(cx, &events, &[Reply::Ask { request_id: id }]).await;
        Ok(Output { outcome: Published::landed(Vec::new()), ok: Some(true) })
    }
}
