//! Withdraws a plan or hand-back.

use super::view::Review;
use crate::kernel::wire::review::Withdrawal;
use crate::toolsets::prelude::*;
use crate::workspace::publish;

pub struct WithdrawHandBack;

#[apply(arguments)]
pub struct Args {
    /// From commonly_send_plan
    id: Name,
    /// Up to 500 characters
    reason: Option<String>,
}

impl Tool for WithdrawHandBack {
    const NAME: &str = "commonly_withdraw_hand_back";
    const TITLE: &str = "Withdraw a plan";
    const DESCRIPTION: &str = "Withdraw a plan or hand-back of yours that is not yet settled.";
    const TOOLSET: Toolset = Toolset::Review;
    const EFFECT: Effect = Effect::Destructive;
    const ROUTES: Routes = routes![WITHDRAW_HAND_BACK];
    const OPTIONAL_ROUTES: &[Routes] = &[routes![GET_HAND_BACK]];
    type Args = Args;
    type Output = Review;

    async fn run(cx: &Context, args: Args) -> Result<Review> {
        let request = Withdrawal { reason: cx.prose_if("reason", args.reason)? };
        Ok(publish::withdraw_review(cx, args.id, &request).await?.into())
    }
}
