//! Writes the body of an upload.
//!
//! reqwest's form cannot be sent again after a 429. `filename*` carries any name unchanged,
//! quotes and line breaks included.

use super::failure::Failure;
use super::route::{Encoded, Payload, Spec, encode};
use super::wire::files::Upload;

/// A form with the one field `file`.
impl Payload for Upload {
    fn encode(&self, _: &Spec) -> Result<Encoded, Failure> {
        let (boundary, content_type) = (uuid::Uuid::new_v4().simple(), self.content_type);
        let name: String = encode(&self.name).collect();
        let head = format!(
            "--{boundary}\r\nContent-Disposition: form-data; name=\"file\"; filename=\"{name}\"; \
             filename*=UTF-8''{name}\r\nContent-Type: {content_type}\r\n\r\n"
        );
        let tail = format!("\r\n--{boundary}--\r\n");
        let body = [head.as_bytes(), &self.bytes, tail.as_bytes()].concat();
        Ok(Encoded::Body(format!("multipart/form-data; boundary={boundary}"), body.into()))
    }
}
