//! Finds a pod's file by its stored name, its card, its link or its uploaded name.

use icu_normalizer::ComposingNormalizerBorrowed;

use super::card;
use crate::kernel::wire::files::{ArtifactQuery, File, MOST_FILES};
use crate::workspace::prelude::*;
use crate::workspace::{links, suggest};

/// The largest page that the artifacts route returns.
const ARTIFACT_PAGE_SIZE: usize = 100;
const SEVERAL_MATCHES: &str = "Several files have that name, and this is the newest.";

pub struct FoundFile {
    pub stored_name: Name,
    /// Set if the lookup has already fetched it.
    record: Option<Open<File>>,
}

impl FoundFile {
    fn parse(stored_name: &str, record: Option<Open<File>>) -> Result<Self> {
        Ok(Self { stored_name: parse_name(stored_name)?, record })
    }

    /// The kernel's record of the file, which also proves that the file is this pod's.
    pub async fn fetch_record(self, cx: &Context, pod: ObjectId) -> Result<Open<File>> {
        match self.record {
            Some(record) => Ok(record),
            None => cx.send(&routes::FILE_CONTENT, (pod, self.stored_name), &()).await,
        }
    }
}

/// Finds the file that `input` means. Of several with one uploaded name, it finds the newest.
pub async fn find(cx: &Context, pod: ObjectId, input: &str) -> Result<FoundFile> {
    let input = input.trim();
    let linked_name = card::stored_name(input).map(String::from).or_else(|| links::upload(input));
    if let Some(stored_name) = linked_name.or_else(|| is_stored_name(input).then(|| input.into())) {
        return FoundFile::parse(&stored_name, None);
    }
    match cx.send(&routes::FILE_CONTENT, (pod, parse_name(input)?), &()).await {
        Ok(record) => {
            cx.note_if(record.rest.fields().any(|(name, _)| name == "olderFiles"), SEVERAL_MATCHES);
            FoundFile::parse(&record.file_name.clone(), Some(record))
        }
        // That route needs the exact spelling, and kernel 3.1.0 takes only stored names there.
        Err(error) if matches!(error.status, Status::NotFound | Status::Invalid) => {
            FoundFile::parse(&find_by_normalized_name(cx, pod, input).await?, None)
        }
        Err(error) => Err(error),
    }
}

fn parse_name(input: &str) -> Result<Name> {
    Name::parse(input).map_err(|why| ToolError::invalid(format!("Argument fileName: {why}.")))
}

/// The kernel names a file `<epoch ms>-<random>.<extension>`, with `user-<id>-` before a person's.
fn is_stored_name(name: &str) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let parts: Vec<_> = name.split('.').next().unwrap_or_default().split('-').collect();
    match parts[..] {
        [time, random] | ["user", _, time, random] => {
            time.len() == 13 && is_number(time) && is_number(random)
        }
        _ => false,
    }
}

struct Candidate {
    uploaded_name: String,
    stored_name: String,
}

/// Returns the stored name. It reads the newest files, and then searches the older ones.
async fn find_by_normalized_name(cx: &Context, pod: ObjectId, input: &str) -> Result<String> {
    let newest_files = super::list(cx, pod).await?.known.into_iter();
    let newest: Vec<_> = newest_files
        .map(|file| Candidate { uploaded_name: file.known.name, stored_name: file.known.file_name })
        .collect();
    let mut stored_name = select_newest_match(cx, &newest, input);
    if stored_name.is_none() && newest.len() >= MOST_FILES {
        stored_name = search_artifacts(cx, pod, input).await?;
    }
    stored_name.ok_or_else(|| {
        let names = newest.iter().map(|file| file.uploaded_name.as_str());
        let next = "Use a name from commonly_list_files, or the file's [[upload:…]] card.";
        Status::NotFound.because(suggest::unknown("file", input, names), next)
    })
}

async fn search_artifacts(cx: &Context, pod: ObjectId, input: &str) -> Result<Option<String>> {
    // The kernel matches a literal substring, so send one that normalisation does not change.
    let is_variable = |character: char| !character.is_ascii_graphic() || "|[]`".contains(character);
    let substring = input.split(is_variable).max_by_key(|part| part.len()).unwrap_or_default();
    let mut query = ArtifactQuery {
        pod_id: Some(pod),
        kind: None,
        q: Some(cx.text("fileName", substring)?),
        limit: ARTIFACT_PAGE_SIZE,
        after: None,
    };
    loop {
        let page = cx.send(&routes::ARTIFACTS, (), &query).await?.known;
        let candidates: Vec<_> = (cx.rows("artifacts", page.items).into_iter())
            .filter_map(|Open { known, .. }| {
                Some(Candidate { uploaded_name: known.name?, stored_name: known.file_name? })
            })
            .collect();
        let stored_name = select_newest_match(cx, &candidates, input);
        query.after = page.next_cursor.and_then(|cursor| Name::parse(&cursor).ok());
        if stored_name.is_some() || query.after.is_none() {
            return Ok(stored_name);
        }
    }
}

/// The stored name of the first match in `candidates`, which are ordered newest first.
fn select_newest_match(cx: &Context, candidates: &[Candidate], input: &str) -> Option<String> {
    // Source files are stored with `.txt` added.
    [normalize_name(input), normalize_name(&format!("{input}.txt"))].iter().find_map(|expected| {
        let mut matches =
            candidates.iter().filter(|file| normalize_name(&file.uploaded_name) == *expected);
        let newest = matches.next()?;
        cx.note_if(matches.next().is_some(), SEVERAL_MATCHES);
        Some(newest.stored_name.clone())
    })
}

/// Folds case, decomposed accents, a card's full-width characters, and special spaces such as the
/// U+202F in the name of a macOS screenshot.
fn normalize_name(name: &str) -> String {
    let label = card::label(name).replace(char::is_whitespace, " ");
    ComposingNormalizerBorrowed::new_nfc().normalize(&label).to_lowercase()
}
