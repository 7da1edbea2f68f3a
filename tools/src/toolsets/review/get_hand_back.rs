//! Reads a plan or hand-back.

use super::view::Review;
use crate::toolsets::prelude::*;

pub struct GetHandBack;

#[apply(arguments)]
pub struct Args {
    /// From commonly_send_plan
    id: Name,
}

impl Tool for GetHandBack {
    const NAME: &str = "commonly_get_hand_back";
    const TITLE: &str = "Read a plan";
    const DESCRIPTION: &str = "Read a plan or hand-back, with its status.";
    const TOOLSET: Toolset = Toolset::Review;
    const EFFECT: Effect = Effect::Read;
    const ROUTES: Routes = routes![GET_HAND_BACK];
    type Args = Args;
    type Output = Review;

    async fn run(cx: &Context, args: Args) -> Result<Review> {
        Ok(cx.send(&routes::GET_HAND_BACK, args.id, &()).await?.into())
    }
}
