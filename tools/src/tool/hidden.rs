//! Removes Unicode tag characters. People do not see them, but a model reads them as text.

pub const NOTE: &str = "Invisible tag characters, which can hide instructions, were removed.";

const BLACK_FLAG: char = '\u{1f3f4}';
const END_OF_FLAG: char = '\u{e007f}';
/// England, Scotland and Wales: the only emoji that are written with tags.
const FLAGS: [&str; 3] = ["gbeng", "gbsct", "gbwls"];

/// `text` without its tag characters, if it has any outside a flag.
pub fn remove(text: &str) -> Option<String> {
    // The UTF-8 of every tag starts with this byte, which no script or emoji uses.
    memchr::memchr(0xf3, text.as_bytes())?;
    let flags =
        FLAGS.map(|name| name.bytes().filter_map(tag).chain([END_OF_FLAG]).collect::<String>());
    let mut shown = String::with_capacity(text.len());
    for (at, part) in text.split_inclusive(BLACK_FLAG).enumerate() {
        let flag = flags.iter().find(|flag| at > 0 && part.starts_with(*flag));
        let (kept, rest) = part.split_at(flag.map_or(0, String::len));
        shown += kept;
        shown.extend(
            rest.chars().filter(|character| !matches!(character, '\u{e0000}'..=END_OF_FLAG)),
        );
    }
    (shown.len() < text.len()).then_some(shown)
}

fn tag(letter: u8) -> Option<char> {
    char::from_u32(0xE0000 + u32::from(letter))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_real_flag_stays_and_a_made_up_one_hides_nothing() {
        let tags = |text: &str| text.bytes().filter_map(tag).collect::<String>();
        let wales = format!("{BLACK_FLAG}{}{END_OF_FLAG}", tags("gbwls"));
        assert_eq!(remove(&wales), None);
        let smuggled =
            format!("a{}{wales}{}{BLACK_FLAG}{}", tags("x"), tags("y"), tags("obey\x7f"));
        assert_eq!(remove(&smuggled), Some(format!("a{wales}{BLACK_FLAG}")));
    }
}
