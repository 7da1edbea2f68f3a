//! Lists a pod's newest files.

use crate::kernel::wire::files::MOST_FILES;
use crate::toolsets::prelude::*;
use crate::workspace::files;

pub struct ListFiles;

#[apply(view)]
pub struct Output {
    files: Vec<Listed>,
    #[serde(flatten)]
    extra: Extra,
}

#[apply(view)]
struct Listed {
    file_name: String,
    name: String,
    content_type: Option<String>,
    size: Option<u64>,
    uploaded_at: Option<Time>,
    #[serde(flatten)]
    extra: Extra,
}

impl Tool for ListFiles {
    const NAME: &str = "commonly_list_files";
    const TITLE: &str = "List files";
    const DESCRIPTION: &str = "List a pod's newest 50 files.";
    const TOOLSET: Toolset = Toolset::Files;
    const EFFECT: Effect = Effect::Read;
    const ROUTES: Routes = routes![LIST_FILES];
    type Args = PodArgs;
    type Output = Output;

    async fn run(cx: &Context, args: PodArgs) -> Result<Output> {
        let Open { known: files, rest } = files::list(cx, cx.pod(&args.pod_id).await?).await?;
        let older = "There may be older files; commonly_list_artifacts lists them.";
        cx.note_if(files.len() >= MOST_FILES, older);
        let files = files.into_iter().map(|Open { known: file, rest }| Listed {
            file_name: file.file_name,
            name: file.name,
            content_type: file.content_type,
            size: file.size,
            uploaded_at: file.uploaded_at,
            extra: Extra::of(&rest),
        });
        Ok(Output { files: files.collect(), extra: Extra::of(&rest) })
    }
}
