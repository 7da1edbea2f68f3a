//! Generated pictures.

use std::io;

use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::{ImageEncoder, Rgb, RgbImage};

/// A grainy photo. `orientation` is its EXIF value, where 1 is upright.
///
/// As stored, its top left quarter is red and the rest is blue.
pub fn jpeg(width: u32, height: u32, orientation: u8) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = JpegEncoder::new_with_quality(&mut bytes, 90);
    // A TIFF header, then a directory whose one entry is the orientation.
    let exif = [&b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"[..], &[orientation], &[0; 6]];
    encoder.set_exif_metadata(exif.concat()).map_err(io::Error::other)?;
    encoder.encode_image(&quartered(width, height, 24)).map_err(io::Error::other)?;
    Ok(bytes)
}

/// The same scene as a PNG. With no `grain` it packs like a screenshot, and with 255 not at all.
pub fn png(width: u32, height: u32, grain: u8) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let picture = quartered(width, height, grain);
    picture.write_with_encoder(PngEncoder::new(&mut bytes)).map_err(io::Error::other)?;
    Ok(bytes)
}

fn quartered(width: u32, height: u32, grain: u8) -> RgbImage {
    let mut state = 1_u64;
    RgbImage::from_fn(width, height, |x, y| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let [red, green, blue, ..] = state.to_be_bytes().map(|random| random % grain.max(1));
        let is_red = x < width / 2 && y < height / 2;
        Rgb(if is_red { [255 - red, green, blue] } else { [red, green, 255 - blue] })
    })
}
