//! Acknowledges one event.

use crate::toolsets::prelude::*;
use crate::workspace::inbox::{self, EventRef};

pub struct CheckpointEvent;

#[apply(arguments)]
pub struct Args {
    event_id: EventRef,
    /// Needed if the event has one
    delivery_id: Option<Name>,
}

#[apply(view)]
pub struct Output {
    success: bool,
}

impl Tool for CheckpointEvent {
    const NAME: &str = "commonly_checkpoint_event";
    const TITLE: &str = "Acknowledge an event";
    const DESCRIPTION: &str = "Acknowledge an event once you have handled it, so that it is not \
        delivered again. Post your answer first.";
    const TOOLSET: Toolset = Toolset::Chat;
    const EFFECT: Effect = Effect::Write;
    const ROUTES: Routes = routes![ACK_EVENT];
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, args: Args) -> Result<Output> {
        let (event_id, delivery_id) = args.event_id.split()?;
        let is_known = cx.identity()?.inbox.has_offered(event_id);
        for outcome in
            inbox::checkpoint(cx, &[(event_id, args.delivery_id.or(delivery_id))]).await?
        {
            outcome?;
        }
        cx.note_if(!is_known, "The kernel answers the same for an id that it does not know.");
        Ok(Output { success: true })
    }
}
