//! Escapes text from a target or a file, so that it cannot act as markup or as a command.

/// One line that can neither steer a terminal nor reorder itself nor command a CI runner.
pub fn terminal(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let is_invisible = matches!(
            character,
            '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}'
                | '\u{feff}' | '\u{e0000}'..='\u{e007f}'
        );
        if character.is_control() || is_invisible {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    // GitHub's runner obeys this older form of command anywhere in a line.
    shown.replace("##[", "##\\[")
}

/// No markup, link, mention or table border.
pub fn markdown(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut previous = ' ';
    for character in terminal(text).chars() {
        let is_markup = match character {
            // After a letter it cannot start emphasis, and tool names stay legible.
            '_' => !previous.is_alphanumeric(),
            '.' => previous == 'w',
            _ => "\\`*[]<>|~&$".contains(character),
        };
        if is_markup {
            shown.push('\\');
        }
        shown.push(character);
        // GitHub finds mentions and issue numbers after unescaping.
        if matches!(character, '@' | '#') {
            shown.push_str("&#8203;");
        }
        previous = character;
    }
    shown.replace("://", "\\://")
}

/// The message of a workflow command.
pub fn github(text: &str) -> String {
    terminal(text).replace('%', "%25")
}

pub fn github_property(text: &str) -> String {
    github(text).replace(':', "%3A").replace(',', "%2C")
}
