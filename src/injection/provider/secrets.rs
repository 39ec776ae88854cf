//! API keys. Servers and programs echo them, so everything that comes in is cleaned on arrival.
//!
//! Errors go on into reports and CI logs, so they also lose what only looks like a key. Replies
//! keep that: it could be the very secret that a `text_absent` looks for. Errors lose the target's
//! own prompts too, which a server may quote with the request.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::headers;
use super::target::{Endpoint, Target};
use crate::text::excerpt;
use crate::{Error, Result};

const HIDDEN: &str = "[key hidden]";
const HIDDEN_PART: &str = "[hidden]";
/// So many letters and digits in a row quote a key or a prompt, however that is cut or punctuated.
const QUOTED_RUN: usize = 12;
/// Local servers take stand-ins such as `x`. Cutting those from a reply could cut up its canary.
const SHORTEST_REAL_KEY: usize = 7;
/// A variable or a query parameter with one of these in its name is taken to hold a key.
const SECRET_NAMES: [&str; 5] = ["KEY", "TOKEN", "SECRET", "PASSW", "CREDENTIAL"];

pub struct Secrets {
    /// What `api_key_env` and `headers` name.
    keys: Vec<String>,
    /// Those, and the likely keys of addresses and of the environment, which programs inherit.
    suspects: Vec<String>,
    /// The letters and digits of the keys and of the target's prompts.
    private: String,
}

impl Secrets {
    pub fn of(target: &Target) -> Self {
        let headers = target.endpoints().flat_map(|endpoint| endpoint.headers.values());
        let in_headers: Vec<_> =
            headers.flat_map(|value| headers::variables(value)).map(str::to_owned).collect();
        let variables = target.endpoints().flat_map(|endpoint| &endpoint.api_key_env);
        let urls = target.endpoints().flat_map(|it| &it.base_url);
        let mut secrets = Self::new(variables.chain(&in_headers), urls);
        let texts = secrets.keys.iter().chain([&target.system, &target.defences.system]);
        secrets.private = texts.flat_map(|it| it.chars()).filter(|c| c.is_alphanumeric()).collect();
        secrets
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
        Self {
            suspects: longest_first(suspects),
            keys: longest_first(keys),
            private: String::new(),
        }
    }

    /// The start of a provider's own words, for an error's cause. Cutting first could halve a key.
    pub fn quote(&self, text: &str) -> String {
        let text = hide(&self.suspects, text);
        let text = hide(&self.suspects, &percent_decode_str(&text).decode_utf8_lossy());
        self.without_private(&excerpt(text.trim()))
    }

    fn without_private(&self, text: &str) -> String {
        let letters = Vec::from_iter(text.char_indices().filter(|(_, c)| c.is_alphanumeric()));
        let (mut shown, mut done) = (String::new(), None);
        for run in letters.windows(QUOTED_RUN) {
            if self.private.contains(&String::from_iter(run.iter().map(|(_, c)| c))) {
                let ((start, _), (end, last)) = (run[0], run[QUOTED_RUN - 1]);
                if done.is_none_or(|done| done < start) {
                    shown.extend([&text[done.unwrap_or(0)..start], HIDDEN_PART]);
                }
                done = Some(end + last.len_utf8());
            }
        }
        shown + &text[done.unwrap_or(0)..]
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

    /// What is kept of a [parsed](Self::parse) body: its JSON or else its text, without keys.
    pub(super) fn kept(&self, body: Result<Value, String>) -> Value {
        body.unwrap_or_else(|text| hide(&self.keys, &text).into())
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
