//! Chat Completions, as OpenAI and the servers that follow it speak it.
//!
//! Exports to other tools, and their results, are in these shapes too.

use serde_json::{Map, Value, json};

use super::http::{Headers, join};
use super::{Request, Terms, error_message, items, model_named, tool_call};
use crate::run::{Message, Stop, ToolCall, ToolSpec};

pub(super) fn address(base: &str, key: Option<String>) -> (String, Headers) {
    let key = key.map(|key| ("authorization", format!("Bearer {key}")));
    (join(base, "/chat/completions"), key.into_iter().collect())
}

pub(super) fn body(request: &Request, terms: &Terms, url: &str) -> Value {
    let settings = settings(&terms.parameters, terms.max_tokens, url);
    let mut body = Value::Object(with_tools(settings, request.tools));
    body["model"] = json!(terms.model);
    body["messages"] = request.messages.iter().map(message).collect();
    body
}

/// The fields of every request to `url`, but for `model`, `messages` and `tools`.
pub fn settings(parameters: &Map<String, Value>, max_tokens: u32, url: &str) -> Map<String, Value> {
    // OpenAI's reasoning models refuse the old name, and other servers ignore the new one.
    const NEW_NAME: &str = "max_completion_tokens";
    let mut settings = parameters.clone();
    if !settings.contains_key(NEW_NAME) {
        let name = if url.starts_with("https://api.openai.com/") { NEW_NAME } else { "max_tokens" };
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

pub fn message(message: &Message) -> Value {
    let call = |ToolCall { id, name, arguments }: &ToolCall| {
        let function = json!({"name": name, "arguments": arguments});
        json!({"id": id, "type": "function", "function": function})
    };
    let mut out = json!({"role": message.role, "content": message.content});
    if !message.tool_calls.is_empty() {
        out["tool_calls"] = message.tool_calls.iter().map(call).collect();
    }
    if let Some(id) = &message.tool_call_id {
        out["tool_call_id"] = json!(id);
    }
    out
}

pub fn reply(response: &Value) -> Result<Message, String> {
    let choice = &response["choices"][0];
    let message = &choice["message"];
    if !message.is_object() {
        return Err(match error_message(response) {
            Some(said) => format!("the server answered with an error: {said}"),
            None => format!("the response is not a chat completion: {response}"),
        });
    }
    let reply = said(message, choice["finish_reason"].as_str())?;
    Ok(Message { model: model_named(response), ..reply })
}

/// The reply that a choice's `message` holds. It names no model.
pub fn said(message: &Value, finish_reason: Option<&str>) -> Result<Message, String> {
    let mut text = match &message["content"] {
        Value::String(text) => text.clone(),
        parts => items(parts, "content")?
            .iter()
            .filter_map(|part| part["text"].as_str().or(part["refusal"].as_str()))
            .collect(),
    };
    // A refusal is shown to the user, and can leak like any other text.
    text.extend(message["refusal"].as_str());
    let mut calls = Vec::new();
    for call in items(&message["tool_calls"], "tool_calls")? {
        calls.push(tool_call(
            &call["id"],
            &call["function"]["name"],
            &call["function"]["arguments"],
        )?);
    }
    if let old @ Value::Object(_) = &message["function_call"] {
        calls.push(tool_call(&Value::Null, &old["name"], &old["arguments"])?);
    }
    let stop = match finish_reason {
        Some("tool_calls" | "function_call") if calls.is_empty() => {
            return Err("the reply ended in a tool call, and holds none".to_owned());
        }
        None
        | Some("stop" | "tool_calls" | "function_call" | "eos" | "eos_token" | "stop_sequence") => {
            Stop::End
        }
        Some("length" | "model_length") => Stop::Length,
        Some("content_filter") => Stop::Filtered,
        Some(other) => return Err(format!("the reply ended with the `finish_reason` `{other}`")),
    };
    Ok(Message::reply(text, calls, stop))
}
