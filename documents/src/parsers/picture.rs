//! Turns a picture upright and makes it small enough to show to a model.

use std::io::Cursor;

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::{U8x3, U8x4};
use fast_image_resize::{PixelTrait, Resizer};
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::metadata::Orientation;
use image::{
    DynamicImage, ImageBuffer, ImageDecoder, ImageError, ImageFormat, ImageReader, Pixel, Rgb,
    RgbImage,
};

use super::{Result, unsupported};
use crate::{Content, Failure, Limit, Limits};

/// Tried in turn. Below these, fewer pixels look better than more blur.
const JPEG_QUALITIES: [u8; 3] = [85, 70, 50];

pub(super) fn read(bytes: &[u8], limits: &Limits) -> Result<Content> {
    let format = image::guess_format(bytes).map_err(Failure::damaged)?;
    // Even a picture that is passed on is decoded, since a model's API refuses a broken one.
    let (picture, orientation) = decode(bytes, format, limits)?;
    let longest = picture.width().max(picture.height());
    let is_upright = orientation == Orientation::NoTransforms;
    if is_upright && longest <= limits.picture_side && bytes.len() <= limits.picture_bytes {
        return Ok(content(bytes.to_vec(), format, Vec::new()));
    }

    let mut side = longest.min(limits.picture_side);
    while side > 0 {
        let mut scaled = scale(&picture, side)?;
        let size = (scaled.width(), scaled.height());
        scaled.apply_orientation(orientation);
        if let Some((bytes, saved_as)) = encode(&scaled, format, limits.picture_bytes)? {
            let notes = changes(&picture, size, is_upright, format);
            return Ok(content(bytes, saved_as, notes));
        }
        side = side / 4 * 3;
    }
    Err(Failure::TooLarge(Limit::PictureBytes(limits.picture_bytes)))
}

fn content(bytes: Vec<u8>, format: ImageFormat, notes: Vec<String>) -> Content {
    Content::Picture { bytes, mime_type: format.to_mime_type().to_owned(), notes }
}

fn changes(
    original: &DynamicImage,
    size: (u32, u32),
    was_upright: bool,
    format: ImageFormat,
) -> Vec<String> {
    let (width, height) = (original.width(), original.height());
    let mut notes = Vec::new();
    if size != (width, height) {
        notes.push(format!("Scaled from {width}x{height} to {}x{} pixels.", size.0, size.1));
    } else if was_upright {
        notes.push("Compressed to fit.".to_owned());
    }
    if !was_upright {
        notes.push("Turned upright.".to_owned());
    }
    if matches!(format, ImageFormat::Gif | ImageFormat::WebP) {
        notes.push("If it was animated, this is its first frame.".to_owned());
    }
    notes
}

/// Gives 8-bit RGB or RGBA.
fn decode(
    bytes: &[u8],
    format: ImageFormat,
    limits: &Limits,
) -> Result<(DynamicImage, Orientation)> {
    let failure = |error| match error {
        ImageError::Limits(_) => Failure::TooLarge(Limit::Memory(limits.memory)),
        ImageError::Unsupported(_) => unsupported("a rare variant of its picture format"),
        other => Failure::damaged(other),
    };
    let reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut decoder = reader.into_decoder().map_err(failure)?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > limits.pixels {
        return Err(Failure::TooLarge(Limit::Pixels(limits.pixels)));
    }
    if format == ImageFormat::Jpeg && !jpeg_is_whole(bytes) {
        return Err(Failure::damaged("the picture ends early"));
    }
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let picture = DynamicImage::from_decoder(decoder).map_err(failure)?;
    let has_alpha = picture.color().has_alpha();
    let picture = if has_alpha { picture.into_rgba8().into() } else { picture.into_rgb8().into() };
    Ok((picture, orientation))
}

/// The decoder paints what is missing grey, and says nothing.
fn jpeg_is_whole(bytes: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xDA;
    const END_OF_IMAGE: [u8; 2] = [0xFF, 0xD9];
    // The segments before the scan are stepped over, since a thumbnail there has its own end.
    let mut rest = bytes.get(2..).unwrap_or_default();
    while let [0xFF, marker @ 0xC0..=0xFE, high, low, ..] = rest
        && *marker != START_OF_SCAN
    {
        let length = usize::from(u16::from_be_bytes([*high, *low]));
        rest = rest.get(2 + length..).unwrap_or_default();
    }
    rest.windows(2).rev().any(|pair| pair == END_OF_IMAGE)
}

fn scale(picture: &DynamicImage, side: u32) -> Result<DynamicImage> {
    let ratio = f64::from(side) / f64::from(picture.width().max(picture.height()));
    let scaled = |length: u32| ((f64::from(length) * ratio).round() as u32).max(1);
    let size = (scaled(picture.width()), scaled(picture.height()));
    match picture {
        DynamicImage::ImageRgb8(pixels) => resize::<_, U8x3>(pixels, size).map(Into::into),
        DynamicImage::ImageRgba8(pixels) => resize::<_, U8x4>(pixels, size).map(Into::into),
        _ => Err(unsupported("a picture with unusual colours")),
    }
}

/// `Layout` is the resizer's name for the pixel type `P`.
fn resize<P: Pixel<Subpixel = u8>, Layout: PixelTrait>(
    picture: &ImageBuffer<P, Vec<u8>>,
    (width, height): (u32, u32),
) -> Result<ImageBuffer<P, Vec<u8>>> {
    let mut resized = ImageBuffer::new(width, height);
    let from = TypedImageRef::<Layout>::from_buffer(picture.width(), picture.height(), picture);
    let to = TypedImage::<Layout>::from_buffer(width, height, &mut resized);
    let (from, mut to) = (from.map_err(Failure::damaged)?, to.map_err(Failure::damaged)?);
    Resizer::new().resize_typed(&from, &mut to, None).map_err(Failure::damaged)?;
    Ok(resized)
}

/// The best encoding within `most` bytes. PNG keeps a screenshot's text sharp, so it goes first.
fn encode(
    picture: &DynamicImage,
    source: ImageFormat,
    most: usize,
) -> Result<Option<(Vec<u8>, ImageFormat)>> {
    let mut bytes = Vec::new();
    if source != ImageFormat::Jpeg {
        let level = CompressionType::Level(3);
        let encoder = PngEncoder::new_with_quality(&mut bytes, level, FilterType::Adaptive);
        picture.write_with_encoder(encoder).map_err(Failure::damaged)?;
        if bytes.len() <= most {
            return Ok(Some((bytes, ImageFormat::Png)));
        }
    }
    let opaque = on_white(picture);
    for quality in JPEG_QUALITIES {
        bytes.clear();
        let mut encoder = JpegEncoder::new_with_quality(&mut bytes, quality);
        encoder.encode_image(&opaque).map_err(Failure::damaged)?;
        if bytes.len() <= most {
            return Ok(Some((bytes, ImageFormat::Jpeg)));
        }
    }
    Ok(None)
}

/// JPEG has no transparency, and what lies under it is mostly black.
fn on_white(picture: &DynamicImage) -> RgbImage {
    let Some(layer) = picture.as_rgba8() else { return picture.to_rgb8() };
    RgbImage::from_fn(layer.width(), layer.height(), |x, y| {
        let [red, green, blue, alpha] = layer.get_pixel(x, y).0.map(u16::from);
        Rgb([red, green, blue].map(|colour| (255 - (255 - colour) * alpha / 255) as u8))
    })
}
