//! Reads a public GitHub pull request through the kernel.

use std::sync::Arc;
use std::time::Duration;

use url::Url;

use crate::kernel::wire::review::PullQuery;
use crate::toolsets::prelude::*;

pub struct ReadPublicPr;

/// The pages of one diff must fit together, and each fetch can spend an hourly allowance.
const KEPT_FOR_PAGING: Duration = Duration::from_secs(1800);

#[apply(arguments)]
pub struct Args {
    url: Option<String>,
    owner: Option<Name>,
    repo: Option<Name>,
    number: Option<i64>,
    /// nextOffset, for more of the diff
    offset: Option<i64>,
}

#[apply(view)]
pub struct Output {
    title: Option<String>,
    #[serde(flatten)]
    extra: Extra,
    diff: String,
    next_offset: Option<usize>,
}

impl Tool for ReadPublicPr {
    const NAME: &str = "commonly_read_public_pr";
    const TITLE: &str = "Read a pull request";
    const DESCRIPTION: &str = "Read a public GitHub pull request and its diff, by \
        url or by owner, repo and number. 15 an hour.";
    const TOOLSET: Toolset = Toolset::Review;
    const EFFECT: Effect = Effect::Read;
    const ROUTES: Routes = routes![PUBLIC_PR];
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, args: Args) -> Result<Output> {
        let not_a_pull = "Argument url must be like https://github.com/OWNER/REPO/pull/1.";
        let query = match (args.url, args.owner, args.repo, args.number) {
            (Some(url), None, None, None) => {
                split(&url).ok_or_else(|| ToolError::invalid(not_a_pull))?
            }
            (None, Some(owner), Some(repo), Some(number)) => PullQuery { owner, repo, number },
            _ => {
                return Err(ToolError::invalid(
                    "Give either url, or all of owner, repo and number.",
                ));
            }
        };
        let (offset, kept) = (offset(args.offset)?, &cx.identity()?.pull);
        let pull = match kept.fresh(&query, KEPT_FOR_PAGING).filter(|_| offset > 0) {
            Some(pull) => pull,
            None => Arc::new(cx.send(&routes::PUBLIC_PR, (), &query).await?),
        };
        cx.note_if(pull.truncated, "The kernel cut this pull request short.");
        let extra = Extra::without(&pull.rest, if offset > 0 { &["files", "body"] } else { &[] });
        let room = fit::PAGE_BUDGET.saturating_sub(fit::size(&extra)).max(4000);
        let (part, next_offset) = fit::page(&pull.diff, offset, room);
        let output = Output { title: pull.title.clone(), extra, diff: part.into(), next_offset };
        match next_offset {
            Some(_) => kept.put(query, pull),
            None => kept.forget(&query),
        }
        Ok(output)
    }
}

/// The URL is taken apart here, so that the kernel never fetches one that a model chose.
fn split(url: &str) -> Option<PullQuery> {
    let url = Url::parse(url.trim()).ok()?;
    match (url.host_str()?, &url.path_segments()?.collect::<Vec<_>>()[..]) {
        ("github.com" | "www.github.com", [owner, repo, "pull", number, ..]) => Some(PullQuery {
            owner: Name::parse(owner).ok()?,
            repo: Name::parse(repo).ok()?,
            number: number.parse().ok()?,
        }),
        _ => None,
    }
}
