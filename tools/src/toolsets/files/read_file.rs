//! Shows a pod's file as text or as a picture, or the lines of it that match a query.

use base64::prelude::{BASE64_STANDARD, Engine};
use commonly_documents::{Content, Format};

use crate::tool::Image;
use crate::toolsets::prelude::*;
use crate::workspace::files::{self, lines, reading};
use crate::workspace::search::Matcher;

pub struct ReadFile;

#[apply(arguments)]
pub struct Args {
    pod_id: PodRef,
    /// Its name, card or link
    file_name: String,
    /// Only lines with all these words
    query: Option<String>,
    /// Start at this character; negative counts from the end
    offset: Option<i64>,
    /// A path inside a zip
    entry: Option<String>,
}

#[apply(view)]
#[derive(Default)]
pub struct Output {
    file_name: String,
    name: String,
    content_type: String,
    size: u64,
    /// Of plain text that is not UTF-8.
    encoding: Option<String>,
    content: Option<String>,
    matches: Option<Vec<Match>>,
    /// Matching lines, shown or not.
    match_count: Option<usize>,
    /// The whole text's length, when only a part is shown.
    characters: Option<usize>,
    next_offset: Option<usize>,
    #[serde(flatten)]
    extra: Extra,
    #[serde(skip)]
    image: Option<Image>,
}

#[apply(view)]
struct Match {
    offset: usize,
    line: usize,
    under: Option<String>,
    text: String,
}

impl Tool for ReadFile {
    const NAME: &str = "commonly_read_file";
    const TITLE: &str = "Read a file";
    const DESCRIPTION: &str = "Read or search a pod's file: text, PDF, Office, zip or image.";
    const TOOLSET: Toolset = Toolset::Files;
    const EFFECT: Effect = Effect::Read;
    const ROUTES: Routes = routes![FILE_CONTENT];
    const OPTIONAL_ROUTES: &[Routes] = &[routes![LIST_FILES, ARTIFACTS, DOWNLOAD]];
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, args: Args) -> Result<Output> {
        let matcher = args.query.as_deref().map(Matcher::new).transpose()?;
        let pod = cx.pod(&args.pod_id).await?;
        let found = files::find(cx, pod, &args.file_name).await?;
        let reading = reading::read(cx, pod, found, args.entry).await?;
        let mut output = Output {
            file_name: reading.file.file_name.clone(),
            name: reading.file.name.clone(),
            content_type: reading.file.content_type.clone().unwrap_or_default(),
            size: reading.file.size.unwrap_or_default(),
            // The kernel's note says that it cannot show the file, which we may.
            extra: Extra::without(&reading.file.rest, &["note"]),
            ..Output::default()
        };
        match &reading.content {
            Ok(Content::Text { text, format, encoding, notes }) => {
                notes.iter().for_each(|note| cx.note(note));
                output.encoding = encoding.clone().filter(|name| name != "UTF-8");
                let length = text.chars().count();
                let from = start(args.offset.unwrap_or(0), length);
                cx.note_if(from > 0 && from >= length, "The offset is past the end.");
                match matcher {
                    Some(matcher) => output.show_matches(cx, text, &matcher, from, *format),
                    None => output.show_page(text, from),
                }
                let has_more = output.next_offset.is_some();
                output.characters = (has_more || from > 0).then_some(length);
                cx.note_if(has_more, "There is more: pass nextOffset as offset, or use query.");
            }
            Ok(Content::Picture { bytes, mime_type, notes }) => {
                notes.iter().for_each(|note| cx.note(note));
                let has_options = matcher.is_some() || args.offset.is_some_and(|at| at != 0);
                cx.note_if(has_options, "query and offset do not apply to a picture.");
                let base64 = BASE64_STANDARD.encode(bytes);
                output.image = Some(Image { base64, mime_type: mime_type.clone() });
            }
            Err(cause) => cx.note(format!("It cannot be shown: {cause}. {}", reading::way_on(cx))),
        }
        Ok(output)
    }

    fn take_image(output: &mut Output) -> Option<Image> {
        output.image.take()
    }
}

fn start(offset: i64, length: usize) -> usize {
    let distance = usize::try_from(offset.unsigned_abs()).unwrap_or(usize::MAX);
    if offset < 0 { length.saturating_sub(distance) } else { distance }
}

impl Output {
    fn show_page(&mut self, text: &str, from: usize) {
        let (part, next_offset) = fit::page(text, from, fit::PAGE_BUDGET);
        (self.content, self.next_offset) = (Some(part.to_owned()), next_offset);
    }

    fn show_matches(
        &mut self,
        cx: &Context,
        text: &str,
        matcher: &Matcher,
        from: usize,
        format: Format,
    ) {
        let found = lines::find(text, matcher, from, format != Format::Text);
        let names_only = "Only the entries' names were searched. Pass entry to search inside one.";
        cx.note_if(format == Format::Zip, names_only);
        cx.note_if(found.count == 0, "No single line has all those words.");
        let shown =
            |lines::Passage { offset, line, under, text }| Match { offset, line, under, text };
        self.matches = Some(found.passages.into_iter().map(shown).collect());
        (self.match_count, self.next_offset) = (Some(found.count), found.next_offset);
    }
}
