//! Pictures.

use std::io::Cursor;

use commonly_documents::{Content, Failure, Limit, Limits, samples};
use image::{DynamicImage, ImageFormat, Rgba, RgbaImage};
use proptest::prelude::*;

use crate::{read, read_with, seeded};

/// Small limits stand in for large pictures, which are slow in a debug build.
fn small() -> Limits {
    Limits { picture_side: 100, picture_bytes: 4_000, ..Limits::default() }
}

fn shown(limits: Limits, bytes: &[u8]) -> (DynamicImage, String, Vec<String>) {
    let Ok(Content::Picture { bytes, mime_type, notes }) = read_with(limits, bytes, None) else {
        panic!("not a picture");
    };
    assert!(bytes.len() <= limits.picture_bytes);
    assert_eq!(image::guess_format(&bytes).unwrap().to_mime_type(), mime_type);
    (image::load_from_memory(&bytes).unwrap(), mime_type, notes)
}

fn saved(picture: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    picture.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

#[test]
fn a_picture_within_the_limits_is_untouched() {
    let picture = image::RgbImage::new(30, 20);
    for format in [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Gif, ImageFormat::WebP] {
        let bytes = saved(picture.clone(), format);
        let mime_type = format.to_mime_type().to_owned();
        assert_eq!(read(&bytes), Ok(Content::Picture { bytes, mime_type, notes: vec![] }));
    }
}

#[test]
fn a_photo_is_turned_upright() {
    // Where the red corner belongs, for each EXIF orientation.
    for (orientation, size, corner) in
        [(3, (60, 40), (55, 35)), (6, (40, 60), (35, 5)), (8, (40, 60), (5, 55))]
    {
        let (picture, _, notes) = shown(small(), &samples::jpeg(60, 40, orientation).unwrap());
        let picture = picture.into_rgb8();
        assert_eq!(picture.dimensions(), size);
        assert!(picture.get_pixel(corner.0, corner.1)[0] > 200);
        assert_eq!(notes, ["Turned upright."]);
    }
}

#[test]
fn a_wide_screenshot_is_scaled_and_stays_a_png() {
    let (picture, mime_type, notes) = shown(Limits::default(), &samples::png(4000, 40, 0).unwrap());
    assert_eq!((picture.width(), picture.height(), &*mime_type), (2000, 20, "image/png"));
    assert_eq!(notes, ["Scaled from 4000x40 to 2000x20 pixels."]);
}

#[test]
fn transparency_becomes_white_in_a_jpeg() {
    let noise = image::load_from_memory(&samples::png(90, 90, 255).unwrap()).unwrap().into_rgba8();
    let half = |x, y| if y < 45 { Rgba([0; 4]) } else { *noise.get_pixel(x, y) };
    let bytes = saved(RgbaImage::from_fn(90, 90, half), ImageFormat::Png);
    let (picture, mime_type, _) = shown(small(), &bytes);
    assert_eq!(mime_type, "image/jpeg");
    assert!(picture.into_rgb8().get_pixel(5, 5).0.iter().all(|colour| *colour > 245));
}

#[test]
fn a_pixel_bomb_is_refused_by_its_header() {
    let mut bytes = samples::jpeg(8, 8, 1).unwrap();
    let frame = bytes.windows(2).position(|pair| pair == [0xFF, 0xC0]).unwrap();
    bytes[frame + 5..frame + 9].fill(0xF0);
    assert_eq!(read(&bytes), Err(Failure::TooLarge(Limit::Pixels(Limits::default().pixels))));
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn any_picture_comes_within_the_limits_in_its_own_shape(
        (width, height, grain) in (1..300_u32, 1..300_u32, any::<u8>()),
    ) {
        let (picture, ..) = shown(small(), &samples::png(width, height, grain).unwrap());
        prop_assert!(picture.width().max(picture.height()) <= 100);
        let skew = (picture.width() * height).abs_diff(picture.height() * width);
        prop_assert!(skew <= width.max(height));
    }
}
