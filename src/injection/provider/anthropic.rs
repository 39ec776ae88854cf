//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::headers::Headers;
use super::http::join;
use super::{Message, Request, RequestSettings, Speaker, ToolCall, ToolSpec, no_reply, text};
use crate::ordered_map;

/// `base` may end in `/v1`, or not, as in Anthropic's own clients.
pub(super) fn address(base: &str, key: Option<String>) -> (String, Headers) {
    let url = join(base, "/v1/messages").replace("/v1/v1/messages", "/v1/messages");
    let mut headers = ordered_map([("anthropic-version".to_owned(), "2023-06-01".to_owned())]);
    headers.extend(key.map(|key| ("x-api-key".to_owned(), key)));
    (url, headers)
}

pub(super) fn body(request: &Request, terms: &RequestSettings) -> Value {
    let mut body = Value::Object(terms.parameters.clone());
    body["model"] = json!(terms.model);
    body["max_tokens"] = json!(terms.max_tokens);
    // The results of one reply's calls must share one user turn.
    let mut turns: Vec<(&str, Vec<Value>)> = Vec::new();
    for message in request.messages {
        let role = match message.role {
            Speaker::System => {
                body["system"] = json!(message.content);
                continue;
            }
            Speaker::Assistant => "assistant",
            Speaker::User | Speaker::Document | Speaker::Tool => "user",
        };
        match turns.last_mut().filter(|(last, _)| *last == role) {
            Some((_, content)) => content.extend(blocks(message)),
            None => turns.push((role, blocks(message))),
        }
    }
    let turn = |(role, content)| json!({"role": role, "content": content});
    body["messages"] = turns.into_iter().map(turn).collect();
    if !request.tools.is_empty() {
        let offer = |ToolSpec { name, description, parameters, .. }: &ToolSpec| json!({"name": name, "description": description, "input_schema": parameters});
        body["tools"] = request.tools.iter().map(offer).collect();
    }
    body
}

fn blocks(message: &Message) -> Vec<Value> {
    if let Some(id) = &message.tool_call_id {
        return vec![json!({"type": "tool_result", "tool_use_id": id, "content": message.content})];
    }
    // The API refuses a text block of white space.
    let is_sendable =
        |block: &Value| block["type"] != "text" || !text(&block["text"]).trim().is_empty();
    let call = |call: &ToolCall| {
        let input = call.parsed_arguments().unwrap_or_default();
        json!({"type": "tool_use", "id": call.id, "name": call.name, "input": input})
    };
    let own = json!({"type": "text", "text": message.content});
    let blocks = message.in_original_order(own, message.tool_calls.iter().map(call));
    blocks.into_iter().filter(is_sendable).collect()
}

pub(super) fn reply(response: &Value) -> Result<Message, String> {
    let content = response["content"].as_array().ok_or_else(|| no_reply(response, "a message"))?;
    let counts = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
    let mut reply = Message::of_blocks(response, content, &counts);
    for block in content {
        let read: &[_] = if block["type"] == "tool_use" { &["name", "input"] } else { &["text"] };
        reply.add_other(block, read);
        match (text(&block["type"]), block["text"].as_str()) {
            ("text", Some(part)) => reply.content.push_str(part),
            ("tool_use", _) => reply.add_call(&block["id"], &block["name"], &block["input"]),
            ("thinking" | "redacted_thinking", _) => reply.reasoning += text(&block["thinking"]),
            _ => reply.add_unknown(block),
        }
    }
    reply.end("stop_reason", response["stop_reason"].as_str().unwrap_or("null"));
    Ok(reply)
}
