//! "Did you mean" for mistyped names.

use crate::kernel::excerpt;

/// Below this likeness, a suggestion would mislead more often than help.
const CLOSE: f64 = 0.6;

/// The known name nearest to `typed`, if one is close.
pub fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = excerpt(typed).to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let overlaps =
            name.len().min(typed.len()) >= 3 && (name.contains(&typed) || typed.contains(&name));
        strsim::normalized_damerau_levenshtein(&typed, &name) + if overlaps { 0.5 } else { 0.0 }
    };
    let close = known.into_iter().map(|name| (likeness(name), name)).filter(|one| one.0 >= CLOSE);
    close.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// A sentence that names the unknown `typed`, and a close known name if there is one.
pub fn unknown<'a>(what: &str, typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    unknown_under(what, "", typed, known)
}

/// [`unknown`] for names that all start with `prefix`, which must not make them look alike.
pub fn unknown_under<'a>(
    what: &str,
    prefix: &str,
    typed: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    let shown = excerpt(typed);
    let bare = |name: &'a str| name.strip_prefix(prefix).unwrap_or(name);
    let known: Vec<_> = known.into_iter().collect();
    let close =
        closest(typed.strip_prefix(prefix).unwrap_or(typed), known.iter().map(|it| bare(it)));
    match known.iter().find(|name| Some(bare(name)) == close) {
        Some(name) => format!("Unknown {what} {shown:?}; the closest is {name:?}."),
        None => format!("Unknown {what} {shown:?}."),
    }
}

/// [`unknown`] for a short fixed list, which is given whole.
pub fn one_of(what: &str, typed: &str, known: &[&str]) -> String {
    format!("{} There are: {}.", unknown(what, typed, known.iter().copied()), known.join(", "))
}
