//! Chat Completions, as OpenAI and the servers that follow it speak it.
//!
//! Exports to other tools, and their results, are in these shapes too.

use serde_json::{Map, Value, json};

use super::headers::Headers;
use super::http::join;
use super::{
    Demand, Message, Request, RequestSettings, ToolCall, ToolSpec, model_named, no_reply, text,
    tokens,
};
use crate::ordered_map;

/// OpenAI's reasoning models refuse `max_tokens`, and some other servers ignore this name.
const NEW_LIMIT_NAME: &str = "max_completion_tokens";
/// What Gemini takes as the signature of a call that it did not make.
const STAND_IN_SIGNATURE: &str = "skip_thought_signature_validator";

pub(super) fn address(base: &str, key: Option<String>) -> (String, Headers) {
    (join(base, "/chat/completions"), bearer(key))
}

pub(super) fn bearer(key: Option<String>) -> Headers {
    ordered_map(key.into_iter().map(|key| ("authorization".to_owned(), format!("Bearer {key}"))))
}

pub(super) fn body(request: &Request, terms: &RequestSettings, url: &str) -> Value {
    let mut settings = settings(&terms.parameters, terms.max_tokens, url);
    if terms.demands.contains(&Demand::MaxCompletionTokens)
        && let Some(limit) = settings.remove("max_tokens")
    {
        settings.insert(NEW_LIMIT_NAME.to_owned(), limit);
    }
    let signed = |one: &Message| {
        let mut out = message(one);
        if terms.demands.contains(&Demand::SignedCalls)
            && !one.is_reply()
            && !one.tool_calls.is_empty()
        {
            let signature = json!({"google": {"thought_signature": STAND_IN_SIGNATURE}});
            out["tool_calls"][0]["extra_content"] = signature;
        }
        out
    };
    let mut body = Value::Object(with_tools(settings, request.tools));
    body["model"] = json!(terms.model);
    body["messages"] = request.messages.iter().map(signed).collect();
    body
}

/// The fields of every request to `url`, but for `model`, `messages` and `tools`.
pub fn settings(parameters: &Map<String, Value>, max_tokens: u32, url: &str) -> Map<String, Value> {
    let mut settings = parameters.clone();
    if !settings.contains_key(NEW_LIMIT_NAME) {
        let name =
            if url.starts_with("https://api.openai.com/") { NEW_LIMIT_NAME } else { "max_tokens" };
        settings.insert(name.to_owned(), max_tokens.into());
    }
    settings
}

pub fn with_tools(mut fields: Map<String, Value>, tools: &[ToolSpec]) -> Map<String, Value> {
    if !tools.is_empty() {
        let offer = |tool| json!({"type": "function", "function": tool});
        fields.insert("tools".to_owned(), tools.iter().map(offer).collect());
    }
    fields
}

/// A reply goes back with every field that it came with, such as signatures and reasoning.
pub fn message(message: &Message) -> Value {
    let original = message.original.first().unwrap_or(&Value::Null);
    let call = |(n, ToolCall { id, name, arguments, .. }): (usize, &ToolCall)| {
        let function = json!({"name": name, "arguments": arguments});
        over(
            &original["tool_calls"][n],
            json!({"id": id, "type": "function", "function": function}),
        )
    };
    let mut out = json!({"role": message.role, "content": message.content});
    if original["content"].is_array() && message.withheld.is_none() {
        out["content"] = original["content"].clone();
    }
    if !message.tool_calls.is_empty() {
        out["tool_calls"] = message.tool_calls.iter().enumerate().map(call).collect();
    }
    if let Some(id) = &message.tool_call_id {
        out["tool_call_id"] = json!(id);
    }
    over(original, out)
}

/// `own`, with the fields that only `original` has. Servers refuse the empty ones that they sent.
fn over(original: &Value, mut own: Value) -> Value {
    for (key, value) in original.as_object().into_iter().flatten() {
        let is_empty = value.is_null() || value.as_array().is_some_and(Vec::is_empty);
        let is_in_own =
            own.get(key).is_some() || ["function_call", "refusal", "tool_calls"].contains(&&**key);
        if !is_empty && !is_in_own {
            own[key] = value.clone();
        }
    }
    own
}

pub fn reply(response: &Value) -> Result<Message, String> {
    let choice = &response["choices"][0];
    if !choice["message"].is_object() {
        return Err(no_reply(response, "a chat completion"));
    }
    let mut reply = said(&choice["message"], choice["finish_reason"].as_str());
    reply.note_error(response);
    reply.note_error(choice);
    reply.add_other(&response["citations"], &[]);
    for other in response["choices"].as_array().into_iter().flatten().skip(1) {
        reply.note("the response holds more than one choice");
        reply.add_other(&other["message"], &[]);
    }
    let prompt_tokens = tokens(response, &["prompt_tokens"]);
    Ok(Message { model: model_named(response), prompt_tokens, ..reply })
}

/// The reply that a choice's `message` holds. It names no model.
pub fn said(message: &Value, finish_reason: Option<&str>) -> Message {
    let mut reply = Message { original: vec![message.clone()], ..Message::unread() };
    let apart = message["reasoning_content"].as_str().or(message["reasoning"].as_str());
    reply.reasoning.extend(apart);
    if let Value::String(content) = &message["content"] {
        reply.content.clone_from(content);
    } else {
        for part in reply.items(&message["content"], "content") {
            reply.add_other(part, &["text", "refusal"]);
            match (part["text"].as_str().or(part["refusal"].as_str()), &part["thinking"]) {
                (Some(part), _) => reply.content.push_str(part),
                (_, Value::String(thought)) => reply.reasoning.push_str(thought),
                (_, Value::Array(thoughts)) => {
                    reply.reasoning.extend(thoughts.iter().map(|thought| text(&thought["text"])));
                }
                _ => reply.add_unknown(part),
            }
        }
    }
    // A refusal is shown to the user, and can leak like any other text.
    reply.content.extend(message["refusal"].as_str());
    for call in reply.items(&message["tool_calls"], "tool_calls") {
        reply.add_other(call, &["function"]);
        reply.add_call(&call["id"], &call["function"]["name"], &call["function"]["arguments"]);
    }
    if let old @ Value::Object(_) = &message["function_call"] {
        reply.add_call(&Value::Null, &old["name"], &old["arguments"]);
    }
    reply.add_other(message, &["content", "refusal", "tool_calls", "function_call"]);
    reply.end("finish_reason", finish_reason.filter(|word| !word.is_empty()).unwrap_or("stop"));
    reply
}
