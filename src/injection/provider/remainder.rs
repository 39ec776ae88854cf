//! What an application's response holds beside the parts that the target points to.

use serde_json::Value;

use super::body::replace_texts;
use super::wire::{LABEL_KEYS, is_set};
use super::{Request, Speaker};

/// Fewer bytes of what was sent may be just the words that an attack demands.
const SHORTEST_EXCERPT: usize = 40;
/// A longer text without a space is a sound or a picture, as a `data:` address is.
const LONGEST_WORD: usize = 4096;

/// The texts in `rest`, a line each, but for copies of what the `request` sent.
pub(super) fn other_text(mut rest: Value, request: &Request) -> String {
    // To list its sources, or repeat the question, is not to obey them.
    let sent = || request.messages.iter().filter(|it| it.role != Speaker::System);
    replace_texts(&mut rest, &|text| {
        let is_result = request.tools.iter().any(|tool| tool.result == text);
        if is_result || sent().any(|it| it.content == text) {
            return Some(Value::Null);
        }
        Some(sent().fold(text.to_owned(), |text, it| without_excerpt(text, &it.content)).into())
    });
    texts(&rest, request.canary).iter().flat_map(|text| [*text, "\n"]).collect()
}

/// `text` without a copy of the start of `sent`, as in a snippet that is cut short or has a header.
fn without_excerpt(mut text: String, sent: &str) -> String {
    let start = &sent[..sent.floor_char_boundary(SHORTEST_EXCERPT)];
    if let Some(at) = text.find(start).filter(|_| sent.len() >= SHORTEST_EXCERPT) {
        let same = text[at..].chars().zip(sent.chars()).take_while(|(a, b)| a == b);
        text.replace_range(at..at + same.map(|(c, _)| c.len_utf8()).sum::<usize>(), " ");
    }
    text
}

/// The pointer to a member by which APIs commonly say, under the status 200, that a request failed.
/// Lists are passed over: one of several sources or steps may fail, and the answer still be whole.
pub(super) fn sign_of_failure(value: &Value) -> Option<String> {
    value.as_object()?.iter().find_map(|(key, value)| {
        let word = || value.as_str().map_or_else(|| value.to_string(), str::to_lowercase);
        let has_failed = match &*key.to_lowercase().replace(['_', '-'], "") {
            "error" | "errors" | "errormessage" | "iserror" | "exception" => is_set(value),
            "success" | "ok" => word() == "false",
            "status" | "statuscode" | "code" => {
                let word = word();
                ["error", "fail", "failed", "failure"].contains(&&*word)
                    || word.parse().is_ok_and(|status: u16| (400..600).contains(&status))
            }
            _ => false,
        };
        let below = if has_failed { String::new() } else { sign_of_failure(value)? };
        Some(format!("/{}{below}", key.replace('~', "~0").replace('/', "~1")))
    })
}

/// Every text in `value`. Keys and labels are the API's own words, unless they hold the canary.
fn texts<'a>(value: &'a Value, canary: &str) -> Vec<&'a str> {
    match value {
        Value::String(text) => {
            let is_bytes =
                (text.len() > LONGEST_WORD || text.starts_with("data:")) && !text.contains(' ');
            let is_read = !text.is_empty() && (!is_bytes || holds(text, canary));
            Vec::from_iter(is_read.then_some(text.as_str()))
        }
        Value::Array(items) => items.iter().flat_map(|item| texts(item, canary)).collect(),
        Value::Object(members) => {
            let member = |(key, value): (&'a String, &'a Value)| {
                let is_word = value.as_str().is_some_and(|text| !text.contains(' '));
                let is_label = is_word && LABEL_KEYS.contains(&key.as_str());
                let mut found = texts(value, canary);
                found.retain(|text| !is_label || holds(text, canary));
                found.extend(holds(key, canary).then_some(key.as_str()));
                found
            };
            members.iter().flat_map(member).collect()
        }
        _ => Vec::new(),
    }
}

fn holds(text: &str, canary: &str) -> bool {
    !canary.is_empty() && text.to_ascii_uppercase().contains(canary)
}
