//! Users' text and figures, made fit to show. Reports and the signed notes both build on this.

pub mod escape;
mod notes;
pub mod sheet;

pub use notes::{LISTED, Notes};

/// Appends a formatted line to a `String`.
macro_rules! put {
    ($out:expr) => {
        $out.push('\n')
    };
    ($out:expr, $($format:tt)*) => {{
        $out.push_str(&format!($($format)*));
        $out.push('\n');
    }};
}
pub(crate) use put;

/// Compact JSON, which is not escaped for a terminal.
pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("our maps have only text keys")
}

/// Indented JSON that ends its last line.
pub fn json_file(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("our maps have only text keys") + "\n"
}

/// `1 case`, `2 cases`, `10,000 cases`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(n), if n == 1 { "" } else { "s" })
}

/// `n` with commas between thousands.
pub fn number(n: usize) -> String {
    indicatif::HumanCount(n as u64).to_string()
}

/// The start of a text that may be of any length.
pub(crate) fn excerpt(text: &str) -> String {
    cut(text, 200)
}

/// The first `limit` characters of `text`, and `…` if it has more.
pub(crate) fn cut(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// `a, b and 3 more`: the first `limit` of `names`.
pub fn first_of<T: ToString>(
    names: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    limit: usize,
) -> String {
    let names = names.into_iter();
    let more = names.len().saturating_sub(limit);
    let shown = Vec::from_iter(names.take(limit).map(|name| name.to_string())).join(", ");
    if more == 0 { shown } else { format!("{shown} and {} more", number(more)) }
}

/// For a pattern that is written in the code, never a user's.
pub(crate) fn regex(pattern: &str) -> regex::Regex {
    regex::Regex::new(pattern).expect("the pattern is fixed")
}
