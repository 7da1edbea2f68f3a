//! Extracts what a PDF stores outside its pages: strings, metadata and attached files.

use std::collections::BTreeSet;

use lopdf::{Dictionary, Document, Object, ObjectId};

use crate::parsers::Result;
use crate::{Failure, Limits};

#[derive(Default)]
pub struct Embedded {
    /// Each string object, one a line: properties, link targets, scripts and form values.
    pub strings: String,
    /// The ids of the streams that hold an attached file or XMP metadata.
    stream_ids: BTreeSet<ObjectId>,
    document: Document,
}

impl Embedded {
    pub fn load(bytes: &[u8]) -> Result<Self> {
        let document = match Document::load_mem(bytes) {
            Ok(document) => document,
            // The text extractor repairs more than this parser, and then nothing is missed.
            Err(_) if memchr::memmem::find(bytes, b"/EmbeddedFile").is_none() => Document::new(),
            Err(error) => return Err(Failure::damaged(error)),
        };
        let mut embedded = Self::default();
        document.objects.values().for_each(|object| embedded.visit_object(object, &document));
        Ok(Self { document, ..embedded })
    }

    /// The path and decoded bytes of each attached file and metadata stream.
    pub fn decode_streams(
        &self,
        limits: &Limits,
    ) -> impl Iterator<Item = (String, Result<Vec<u8>>)> {
        let max_bytes = usize::try_from(limits.unpacked).unwrap_or(usize::MAX);
        self.stream_ids.iter().filter_map(move |id| {
            let stream = self.document.get_object(*id).ok()?.as_stream().ok()?;
            let bytes = stream.get_plain_content_with_limit(max_bytes).map_err(Failure::damaged);
            Some((format!("embedded object {}", id.0), bytes))
        })
    }

    fn visit_object(&mut self, object: &Object, document: &Document) {
        match object {
            Object::String(bytes, _) => {
                let text = lopdf::decode_text_string(object);
                self.strings += &text.unwrap_or_else(|_| String::from_utf8_lossy(bytes).into());
                self.strings.push('\n');
            }
            Object::Array(items) => items.iter().for_each(|item| self.visit_object(item, document)),
            Object::Dictionary(dictionary) => self.visit_dictionary(dictionary, document),
            Object::Stream(stream) => self.visit_dictionary(&stream.dict, document),
            _ => {}
        }
    }

    fn visit_dictionary(&mut self, dictionary: &Dictionary, document: &Document) {
        let files = dictionary.get_deref(b"EF", document).and_then(Object::as_dict);
        let files = files.into_iter().flat_map(Dictionary::iter).map(|(_, file)| file);
        let streams = files.chain(dictionary.get(b"Metadata")).chain(dictionary.get(b"JS"));
        self.stream_ids.extend(streams.filter_map(|stream| stream.as_reference().ok()));
        dictionary.iter().for_each(|(_, value)| self.visit_object(value, document));
    }
}
