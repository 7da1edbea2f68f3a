//! Hands finished work to the reviewer of its plan.

use super::view::Review;
use crate::kernel::wire::review::{self, ChangeKind, Work};
use crate::toolsets::prelude::*;
use crate::workspace::publish;

pub struct HandBack;

#[apply(arguments)]
pub struct Args {
    /// From commonly_send_plan
    id: Name,
    #[schemars(length(min = 1, max = 20))]
    changed: Vec<Change>,
    #[schemars(length(max = 20))]
    checked: Vec<Check>,
    #[schemars(length(max = 20))]
    unverified: Vec<Gap>,
}

#[apply(arguments)]
struct Change {
    kind: ChangeKind,
    /// Its link, hash, path or id
    r#ref: String,
    note: Option<String>,
}

#[apply(arguments)]
struct Check {
    what: String,
    how: String,
}

#[apply(arguments)]
struct Gap {
    what: String,
    why: Option<String>,
}

impl Tool for HandBack {
    const NAME: &str = "commonly_hand_back";
    const TITLE: &str = "Hand work back";
    const DESCRIPTION: &str = "Hand finished work to the reviewer of an accepted plan, once: what \
        changed, what you checked, and what you could not. Up to 20 items each, of 500 characters.";
    const TOOLSET: Toolset = Toolset::Review;
    const EFFECT: Effect = Effect::Write;
    const ROUTES: Routes = routes![HAND_BACK];
    const OPTIONAL_ROUTES: &[Routes] = &[routes![GET_HAND_BACK]];
    type Args = Args;
    type Output = Review;

    async fn run(cx: &Context, args: Args) -> Result<Review> {
        let changed = args.changed.into_iter().map(|Change { kind, r#ref, note }| {
            let (r#ref, note) = (cx.prose("changed", &r#ref)?, cx.prose_if("changed", note)?);
            Ok(review::Change { kind, r#ref, note })
        });
        let checked = args.checked.into_iter().map(|Check { what, how }| {
            Ok(review::Check { what: cx.prose("checked", &what)?, how: cx.prose("checked", &how)? })
        });
        let unverified = args.unverified.into_iter().map(|Gap { what, why }| {
            let (what, why) = (cx.prose("unverified", &what)?, cx.prose_if("unverified", why)?);
            Ok(review::Gap { what, why })
        });
        let work = Work {
            changed: changed.collect::<Result<_>>()?,
            checked: checked.collect::<Result<_>>()?,
            unverified: unverified.collect::<Result<_>>()?,
        };
        Ok(publish::hand_back_work(cx, args.id, &work).await?.into())
    }
}
