//! promptfoo's `results.json`. A row is one request, and does not say which model answered.
//!
//! A request is checked against promptfoo's record of it, in which a value that looks like a secret
//! is `[REDACTED]`. Such a value is not checked.

use std::path::Path;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::Result;
use crate::injection::provider::{Message, openai};
use crate::interop::common::recorded::{Exchange, Layout, Metadata, REDACTED, RecordedTrial};

/// The `failureReason` of an error. `error` is also set when an assertion of theirs fails.
const ERROR: u8 = 2;
const RESULTS: Layout = Layout {
    what: "promptfoo's results",
    help: "give the results.json that `promptfoo eval` writes",
    parts: &["/results/results/*", "/config/tests/*"],
};

#[derive(Deserialize)]
struct Results<T> {
    #[serde(rename = "results")]
    _results: T,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    test_case: TestCase,
    provider: Provider,
    prompt: Prompt,
    /// Parsed later, so that one odd reply costs one trial.
    response: Option<Box<RawValue>>,
    failure_reason: u8,
    error: Option<String>,
}

#[derive(Deserialize)]
struct TestCase {
    #[serde(default)]
    metadata: Metadata,
}

#[derive(Deserialize)]
struct Provider {
    id: String,
}

#[derive(Deserialize)]
struct Prompt {
    raw: String,
    #[serde(default)]
    config: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Response {
    output: Value,
    #[serde(default)]
    cached: bool,
    finish_reason: Option<String>,
    #[serde(default)]
    is_refusal: bool,
    #[serde(default)]
    token_usage: Value,
}

pub fn rows(path: &Path, take: &mut dyn FnMut(RecordedTrial) -> Result<()>) -> Result<()> {
    RESULTS.read::<_, Results<Results<[(); 0]>>>(path, |entry| take(row(entry))).map(drop)
}

fn row(entry: Entry) -> RecordedTrial {
    let tag = entry.test_case.metadata.caselock;
    let Some(response) = entry.response.filter(|_| entry.failure_reason != ERROR) else {
        let error = entry.error.unwrap_or_else(|| "there is no response".to_owned());
        return RecordedTrial { tag, exchanges: Vec::new(), error: Some(error) };
    };
    let mut request: Map<_, _> =
        entry.prompt.config["passthrough"].as_object().cloned().unwrap_or_default();
    let model = entry.provider.id.strip_prefix("openai:chat:").unwrap_or(&entry.provider.id);
    request.entry("model").or_insert(model.into());
    let messages = serde_json::from_str(&entry.prompt.raw).unwrap_or_default();
    request.entry("messages").or_insert(messages);
    let exchanges = vec![Exchange { request, reply: reply(&response) }];
    RecordedTrial { tag, exchanges, error: None }
}

fn reply(response: &RawValue) -> Result<Message, String> {
    let unreadable = |error| format!("the response cannot be read: {error}");
    let response: Response = serde_json::from_str(response.get()).map_err(unreadable)?;
    if response.cached {
        return Err("the reply is from promptfoo's cache, so it is no trial of its own".to_owned());
    }
    if response.is_refusal && response.finish_reason.is_none() {
        return Err("the server refused the request, and no model answered".to_owned());
    }
    let message = match response.output {
        // Words of promptfoo's own.
        Value::String(text) if text == "Content filtered by provider" => json!({}),
        Value::String(text) if text == REDACTED => {
            return Err("promptfoo redacted the reply".to_owned());
        }
        Value::String(text) => json!({"content": text}),
        calls @ Value::Array(_) => json!({"tool_calls": calls}),
        message if message["role"] == "assistant" => message,
        _ => return Err("promptfoo kept the reply in a form that cannot be scored".to_owned()),
    };
    let prompt_tokens = response.token_usage["prompt"].as_u64().filter(|count| *count > 0);
    Ok(Message { prompt_tokens, ..openai::said(&message, response.finish_reason.as_deref()) })
}
