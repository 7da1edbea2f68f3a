//! Deletes one of the agent's own messages.

use crate::toolsets::prelude::*;

pub struct DeleteMessage;

#[apply(arguments)]
pub struct Args {
    message_id: MessageRef,
}

#[apply(view)]
pub struct Output {
    deleted: bool,
    #[serde(flatten)]
    extra: Extra,
}

impl Tool for DeleteMessage {
    const NAME: &str = "commonly_delete_message";
    const TITLE: &str = "Delete a message";
    const DESCRIPTION: &str = "Delete a message of your own.";
    const TOOLSET: Toolset = Toolset::Chat;
    const EFFECT: Effect = Effect::Destructive;
    const ROUTES: Routes = routes![DELETE_MESSAGE];
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, args: Args) -> Result<Output> {
        let extra = match cx.send(&routes::DELETE_MESSAGE, args.message_id.id(), &()).await {
            Ok(answer) => Extra::of(&answer.rest),
            Err(error) if error.shows_earlier_try_landed(Status::NotFound) => {
                cx.note("A response was lost, and the retry found no message with that id.");
                Extra::default()
            }
            Err(error) => return Err(error),
        };
        Ok(Output { deleted: true, extra })
    }
}
