//! API keys. Servers and programs echo them, so everything that comes in is cleaned on arrival.

use std::sync::Arc;

use serde_json::Value;

use crate::run::{Endpoint, Target};
use crate::{Error, Result};

const HIDDEN: &str = "[key hidden]";
/// Local servers take stand-ins such as `x`. Cutting those from a reply could cut up its canary.
const SHORTEST_REAL_KEY: usize = 7;

#[derive(Clone)]
pub struct Secrets(Arc<[String]>);

impl Secrets {
    pub fn of(target: &Target) -> Self {
        let endpoints = std::iter::once(&target.endpoint).chain(&target.judge);
        Self(endpoints.filter_map(|endpoint| key(endpoint).ok().flatten()).collect())
    }

    pub fn hide(&self, text: &str) -> String {
        let real = self.0.iter().filter(|key| key.len() >= SHORTEST_REAL_KEY);
        real.fold(text.to_owned(), |text, key| {
            // Tool arguments are JSON inside JSON, where a `/` may still be escaped.
            text.replace(key, HIDDEN).replace(&key.replace('/', "\\/"), HIDDEN)
        })
    }

    /// `bytes` as JSON, without keys. `Err` holds them as text, also without.
    pub fn parse(&self, bytes: &[u8]) -> Result<Value, String> {
        let mut value = serde_json::from_slice(bytes)
            .map_err(|_| self.hide(&String::from_utf8_lossy(bytes)))?;
        if !self.0.is_empty() {
            self.clean(&mut value);
        }
        Ok(value)
    }

    fn clean(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.hide(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.clean(item)),
            Value::Object(members) => {
                for (name, mut member) in std::mem::take(members) {
                    self.clean(&mut member);
                    members.insert(self.hide(&name), member);
                }
            }
            _ => {}
        }
    }
}

pub(super) fn key(endpoint: &Endpoint) -> Result<Option<String>> {
    let Some(name) = &endpoint.api_key_env else { return Ok(None) };
    let key = std::env::var(name).unwrap_or_default().trim().to_owned();
    if !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Ok(Some(key));
    }
    // Some keys look like names, and get pasted in place of one. Those have small letters.
    let variable = match name.contains(char::is_lowercase) {
        true => "the variable that `api_key_env` names".to_owned(),
        false => format!("the variable {name}"),
    };
    let fault = if key.is_empty() { "is not set" } else { "holds more than a key" };
    Err(Error::usage(format!("{variable} {fault}"), "put the API key in it"))
}
