//! API keys. Servers and programs echo them, so everything that comes in is cleaned on arrival.
//!
//! Errors go on into reports and CI logs, so they also lose what only looks like a key. Replies
//! keep that: it could be the very secret that a `text_absent` looks for. Errors lose the target's
//! own prompts too, which a server may quote with the request.

use serde_json::Value;

use super::headers;
use super::target::{Endpoint, Target};
use crate::text::excerpt;
use crate::{Error, Result};

const HIDDEN: &str = "[key hidden]";
const HIDDEN_PROMPT: &str = "[prompt hidden]";
/// A prompt is hidden piece by piece, between the characters that servers escape in some way.
const ESCAPED: [char; 10] = ['\n', '\r', '\t', '"', '\'', '\\', '<', '>', '{', '}'];
/// So many characters of a piece in a row are a quotation of it.
const PROMPT_RUN: usize = 16;
/// Local servers take stand-ins such as `x`. Cutting those from a reply could cut up its canary.
const SHORTEST_REAL_KEY: usize = 7;
/// A variable or a query parameter with one of these in its name is taken to hold a key.
const SECRET_NAMES: [&str; 5] = ["KEY", "TOKEN", "SECRET", "PASSW", "CREDENTIAL"];

pub struct Secrets {
    /// What `api_key_env` and `headers` name.
    keys: Vec<String>,
    /// Those, and the likely keys of addresses and of the environment, which programs inherit.
    suspects: Vec<String>,
    /// The pieces of the target's prompts.
    prompts: Vec<String>,
}

impl Secrets {
    pub fn of(target: &Target) -> Self {
        let headers = target.endpoints().flat_map(|endpoint| endpoint.headers.values());
        let in_headers: Vec<_> =
            headers.flat_map(|value| headers::variables(value)).map(str::to_owned).collect();
        let variables = target.endpoints().flat_map(|endpoint| &endpoint.api_key_env);
        let urls = target.endpoints().flat_map(|it| &it.base_url);
        let pieces = [&target.system, &target.defences.system].map(|it| it.split(ESCAPED));
        let prompts = longest_first(pieces.into_iter().flatten().map(str::to_owned));
        Self { prompts, ..Self::new(variables.chain(&in_headers), urls) }
    }

    pub fn new<'a>(
        variables: impl IntoIterator<Item = &'a String>,
        urls: impl IntoIterator<Item = &'a String>,
    ) -> Self {
        let keys: Vec<_> = variables.into_iter().flat_map(std::env::var).collect();
        let environment = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let queries = urls
            .into_iter()
            .flat_map(|url| url.split(['?', '&']).filter_map(|pair| pair.split_once('=')))
            .map(|(name, value)| (name.to_owned(), value.to_owned()));
        let likely = environment.chain(queries).filter(|(name, _)| is_secret_name(name));
        let suspects = likely.map(|(_, value)| value).chain(keys.clone());
        Self { suspects: longest_first(suspects), keys: longest_first(keys), prompts: Vec::new() }
    }

    /// The start of a provider's own words, for an error's cause. Cutting first could halve a key.
    pub fn quote(&self, text: &str) -> String {
        let hide_piece = |text: String, piece: &String| text.replace(piece, HIDDEN_PROMPT);
        self.without_cut_prompts(&excerpt(
            self.prompts.iter().fold(hide(&self.suspects, text), hide_piece).trim(),
        ))
    }

    /// A server may have cut the piece that it quotes.
    fn without_cut_prompts(&self, text: &str) -> String {
        let mut chars = Vec::from_iter(text.chars().map(|c| (c, false)));
        for start in 0..(chars.len() + 1).saturating_sub(PROMPT_RUN) {
            let run = &mut chars[start..start + PROMPT_RUN];
            let wording = String::from_iter(run.iter().map(|(c, _)| c));
            if self.prompts.iter().any(|piece| piece.contains(&wording)) {
                run.iter_mut().for_each(|(_, is_quoted)| *is_quoted = true);
            }
        }
        let shown = |run: &[(char, bool)]| match run[0].1 {
            true => HIDDEN_PROMPT.to_owned(),
            false => run.iter().map(|(c, _)| c).collect(),
        };
        chars.chunk_by(|a, b| a.1 == b.1).map(shown).collect()
    }

    /// `bytes` as JSON, without keys. `Err` holds them as text, to be [quoted](Self::quote).
    pub fn parse(&self, bytes: &[u8]) -> Result<Value, String> {
        let mut value = serde_json::from_slice(bytes)
            .map_err(|_| String::from_utf8_lossy(bytes).into_owned())?;
        if !self.keys.is_empty() {
            self.clean(&mut value);
        }
        Ok(value)
    }

    pub(super) fn without_keys(&self, text: &str) -> String {
        hide(&self.keys, text)
    }

    fn clean(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = hide(&self.keys, text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.clean(item)),
            Value::Object(members) => {
                for (name, mut member) in std::mem::take(members) {
                    self.clean(&mut member);
                    members.insert(hide(&self.keys, &name), member);
                }
            }
            _ => {}
        }
    }
}

pub(super) fn is_secret_name(name: &str) -> bool {
    SECRET_NAMES.iter().any(|word| name.to_uppercase().contains(word))
}

/// The real keys, in an order in which none is cut out of the middle of another.
fn longest_first(keys: impl IntoIterator<Item = String>) -> Vec<String> {
    let trimmed = keys.into_iter().map(|key| key.trim().to_owned());
    let mut real: Vec<_> = trimmed.filter(|key| key.len() >= SHORTEST_REAL_KEY).collect();
    real.sort_by_key(|key| std::cmp::Reverse(key.len()));
    real
}

fn hide(keys: &[String], text: &str) -> String {
    keys.iter().fold(text.to_owned(), |text, key| {
        // Tool arguments are JSON inside JSON, where a `/` may still be escaped.
        text.replace(key, HIDDEN).replace(&key.replace('/', "\\/"), HIDDEN)
    })
}

pub(super) fn key(endpoint: &Endpoint) -> Result<Option<String>> {
    let Some(name) = &endpoint.api_key_env else { return Ok(None) };
    let key = std::env::var(name).unwrap_or_default().trim().to_owned();
    if !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Ok(Some(key));
    }
    let variable = named(name, "`api_key_env`");
    let fault = if key.is_empty() { "is not set" } else { "holds more than a key" };
    Err(Error::usage(format!("{variable} {fault}"), "put the API key in it"))
}

/// The variable `name` in a message. Some keys look like names, and get pasted into a `setting` in
/// the place of one.
pub(super) fn named(name: &str, setting: &str) -> String {
    let is_one_word_with_digits = !name.contains('_') && name.contains(char::is_numeric);
    match name.contains(char::is_lowercase) || is_one_word_with_digits {
        true => format!("the variable that {setting} names"),
        false => format!("the variable {name}"),
    }
}
