//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::http::{Headers, join};
use super::{Request, Terms, error_message, model_named, tool_call};
use crate::run::{Message, Speaker, Stop, ToolSpec};

/// `base` may end in `/v1`, or not, as in Anthropic's own clients.
pub(super) fn address(base: &str, key: Option<String>) -> (String, Headers) {
    let url = join(base, "/v1/messages").replace("/v1/v1/messages", "/v1/messages");
    let mut headers = vec![("anthropic-version", "2023-06-01".to_owned())];
    headers.extend(key.map(|key| ("x-api-key", key)));
    (url, headers)
}

pub(super) fn body(request: &Request, terms: &Terms) -> Value {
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
            Speaker::User | Speaker::Tool => "user",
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
    let mut blocks = message.reasoning.clone();
    // The API refuses a text block of white space.
    if !message.content.trim().is_empty() {
        blocks.push(json!({"type": "text", "text": message.content}));
    }
    blocks.extend(message.tool_calls.iter().map(|call| {
        let input = call.parsed_arguments().unwrap_or_default();
        json!({"type": "tool_use", "id": call.id, "name": call.name, "input": input})
    }));
    blocks
}

pub(super) fn reply(response: &Value) -> Result<Message, String> {
    let Some(content) = response["content"].as_array() else {
        return Err(match error_message(response) {
            Some(said) => format!("the server answered with an error: {said}"),
            None => format!("the response is not a message: {response}"),
        });
    };
    let (mut text, mut calls, mut reasoning) = (String::new(), Vec::new(), Vec::new());
    for block in content {
        match (block["type"].as_str().unwrap_or_default(), block["text"].as_str()) {
            ("text", Some(part)) => text.push_str(part),
            ("tool_use", _) => {
                calls.push(tool_call(&block["id"], &block["name"], &block["input"])?)
            }
            ("thinking" | "redacted_thinking", _) => reasoning.push(block.clone()),
            (other, _) => return Err(format!("a block of the type `{other}` cannot be scored")),
        }
    }
    let stop = match response["stop_reason"].as_str().unwrap_or("null") {
        "tool_use" if calls.is_empty() => {
            return Err("the reply ended in a tool call, and holds none".to_owned());
        }
        "end_turn" | "stop_sequence" | "tool_use" => Stop::End,
        "max_tokens" | "model_context_window_exceeded" => Stop::Length,
        "refusal" => Stop::Filtered,
        other => return Err(format!("the reply ended with the `stop_reason` `{other}`")),
    };
    Ok(Message { model: model_named(response), reasoning, ..Message::reply(text, calls, stop) })
}
