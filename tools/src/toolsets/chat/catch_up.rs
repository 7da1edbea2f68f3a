//! Skips an unread backlog that no page can hold.

use super::view::Page;
use crate::kernel::wire::chat::PAGE_SIZE;
use crate::toolsets::prelude::*;
use crate::workspace::history::Chat;
use crate::workspace::unread;

pub struct CatchUp;

impl Tool for CatchUp {
    const NAME: &str = "commonly_catch_up";
    const TITLE: &str = "Skip unread messages";
    const DESCRIPTION: &str = "When too much is unread to lift the hold: get the \
        latest 20 messages and skip the rest.";
    const TOOLSET: Toolset = Toolset::Chat;
    const EFFECT: Effect = Effect::Destructive;
    const ROUTES: Routes = routes![CATCH_UP];
    const IDEMPOTENT: Option<bool> = Some(false);
    const OVERFLOW: &str = "commonly_get_messages has the messages whole.";
    type Args = PodArgs;
    type Output = Page;

    async fn run(cx: &Context, args: PodArgs) -> Result<Page> {
        let pod = cx.pod(&args.pod_id).await?;
        let request = wire::chat::CatchUp { confirm_skip_history: true };
        let read = cx.send(&routes::CATCH_UP, pod, &request);
        let page =
            Chat::new(cx, pod).ordered(unread::send_shown_read(cx, pod, PAGE_SIZE, read).await?);
        Ok(Page::new(cx, page.rows, page.has_more, &page.rest, 0))
    }
}
