//! Saves a pod's file for the agent's own tools.

use std::path::PathBuf;

use crate::tool::LocalFiles;
use crate::toolsets::prelude::*;
use crate::workspace::files;

pub struct DownloadFile;

#[apply(arguments)]
pub struct Args {
    pod_id: PodRef,
    /// Its name, card or link
    file_name: String,
}

#[apply(view)]
pub struct Output {
    path: PathBuf,
    size: usize,
}

impl Tool for DownloadFile {
    const NAME: &str = "commonly_download_file";
    const TITLE: &str = "Download a file";
    const DESCRIPTION: &str = "Save a pod's file under commonly-files/, for your own tools.";
    const TOOLSET: Toolset = Toolset::Files;
    const EFFECT: Effect = Effect::Write;
    const ORIGIN: Origin = Origin::Ours;
    const ROUTES: Routes = routes![FILE_CONTENT];
    const OPTIONAL_ROUTES: &[Routes] = &[routes![LIST_FILES, ARTIFACTS, DOWNLOAD]];
    const IDEMPOTENT: Option<bool> = Some(true);
    const LOCAL_FILES: LocalFiles = LocalFiles::WholeTool;
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, args: Args) -> Result<Output> {
        let pod = cx.pod(&args.pod_id).await?;
        let found = files::find(cx, pod, &args.file_name).await?;
        let stored = found.stored_name.clone();
        let file = found.fetch_record(cx, pod).await?;
        let bytes = files::download(cx, stored.clone(), file.size).await?;
        let size = bytes.len();
        Ok(Output { path: files::save(cx, &stored, &file.name, bytes).await?, size })
    }
}
