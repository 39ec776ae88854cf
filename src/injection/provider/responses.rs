//! OpenAI's Responses API. Nothing is stored at the provider: each request holds the conversation.

use serde_json::{Value, json};

use super::headers::Headers;
use super::http::join;
use super::{
    Demand, Message, Request, RequestSettings, ToolCall, ToolSpec, no_reply, openai, text,
};

pub(super) fn address(base: &str, key: Option<String>) -> (String, Headers) {
    (join(base, "/responses"), openai::bearer(key))
}

pub(super) fn body(request: &Request, terms: &RequestSettings) -> Value {
    let mut body = json!({"store": false});
    // Reasoning that the provider has not stored can go back only in this form.
    if !terms.demands.contains(&Demand::NoEncryptedReasoning) {
        body["include"] = json!(["reasoning.encrypted_content"]);
    }
    terms.parameters.iter().for_each(|(key, value)| body[key] = value.clone());
    body["model"] = json!(terms.model);
    body["max_output_tokens"] = json!(terms.max_tokens);
    body["input"] = request.messages.iter().flat_map(items).collect();
    if !request.tools.is_empty() {
        // Strict is this API's default, and would make every optional argument required.
        let offer = |ToolSpec { name, description, parameters, .. }: &ToolSpec| {
            json!({
                "type": "function",
                "name": name,
                "description": description,
                "parameters": parameters,
                "strict": false,
            })
        };
        body["tools"] = request.tools.iter().map(offer).collect();
    }
    body
}

fn items(message: &Message) -> Vec<Value> {
    if let Some(id) = &message.tool_call_id {
        return vec![
            json!({"type": "function_call_output", "call_id": id, "output": message.content}),
        ];
    }
    let call = |ToolCall { id, name, arguments, .. }: &ToolCall| json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments});
    let own = json!({"role": message.role, "content": message.content});
    message.in_original_order(own, message.tool_calls.iter().map(call))
}

pub(super) fn reply(response: &Value) -> Result<Message, String> {
    let output =
        response["output"].as_array().ok_or_else(|| no_reply(response, "a list of items"))?;
    let mut reply = Message::of_blocks(response, output, &["input_tokens"]);
    for item in output {
        match text(&item["type"]) {
            "message" => {
                for part in reply.items(&item["content"], "content") {
                    reply.add_other(part, &["text", "refusal"]);
                    match part["text"].as_str().or(part["refusal"].as_str()) {
                        Some(part) => reply.content.push_str(part),
                        None => reply.add_unknown(part),
                    }
                }
            }
            "function_call" => reply.add_call(&item["call_id"], &item["name"], &item["arguments"]),
            "reasoning" => {
                let parts =
                    ["summary", "content"].into_iter().filter_map(|key| item[key].as_array());
                reply.reasoning.extend(parts.flatten().map(|part| text(&part["text"])));
            }
            _ => {
                reply.add_other(item, &["text"]);
                reply.add_unknown(item);
            }
        }
    }
    let reason = response["incomplete_details"]["reason"].as_str();
    reply.end("status", reason.or(response["status"].as_str()).unwrap_or("completed"));
    Ok(reply)
}
