//! What the providers' formats share: reading a reply, and sending it back.

use serde_json::Value;

use super::{Message, Stop, ToolCall};

/// Parts of the keys whose values no user reads. Reasoning has a rule of its own.
const UNREAD_KEYS: [&str; 6] =
    ["reasoning", "thinking", "thought", "signature", "encrypted", "logprobs"];
pub(super) const LABEL_KEYS: [&str; 4] = ["type", "role", "id", "status"];

/// Reading a reply. What is odd about it is noted and the rest is kept, as it may hold a leak.
impl Message {
    pub(super) fn unread() -> Self {
        Self::reply("", Vec::new(), Stop::End)
    }

    /// The start of the reply in `response`, whose `blocks` are yet to be read. `counts` are the
    /// keys of `usage` that add up to the prompt's tokens.
    pub(super) fn of_blocks(response: &Value, blocks: &[Value], counts: &[&str]) -> Self {
        let (model, prompt_tokens) = (model_named(response), tokens(response, counts));
        let mut reply = Self { model, prompt_tokens, original: blocks.to_vec(), ..Self::unread() };
        reply.note_error(response);
        reply
    }

    pub(crate) fn note(&mut self, flaw: impl Into<String>) {
        self.flaw.get_or_insert_with(|| flaw.into());
    }

    /// Adds a call from a provider's fields. The arguments may come as JSON text or as a value.
    pub(super) fn add_call(&mut self, id: &Value, name: &Value, arguments: &Value) {
        if text(name).is_empty() {
            self.note("a tool call has no name");
        }
        let arguments = match arguments {
            Value::Null => "{}".to_owned(),
            Value::String(text) => text.clone(),
            value => value.to_string(),
        };
        self.tool_calls.push(ToolCall::new(text(id), text(name), arguments));
    }

    /// The items of a list that may be left out. Anything else could hide a call.
    pub(super) fn items<'a>(&mut self, value: &'a Value, what: &str) -> &'a [Value] {
        match value {
            Value::Null => &[],
            Value::Array(items) => items,
            _ => {
                self.note(format!("`{what}` in the response is not a list"));
                std::slice::from_ref(value)
            }
        }
    }

    /// Adds what text there is in a part of an unknown type.
    pub(super) fn add_unknown(&mut self, part: &Value) {
        self.note(format!("a block of the type `{}` cannot be scored", text(&part["type"])));
        self.content.push_str(part.as_str().unwrap_or(text(&part["text"])));
    }

    /// Adds every text in `value` but those under its own keys `read`. Sound and pictures are left
    /// out: so much base64 holds pieces of any canary.
    pub(super) fn add_other(&mut self, value: &Value, read: &[&str]) {
        match value {
            Value::String(text) if !text.is_empty() && !text.starts_with("data:") => {
                self.other_text.extend([text, "\n"]);
            }
            Value::Array(items) => items.iter().for_each(|item| self.add_other(item, read)),
            Value::Object(members) => {
                for (key, value) in members {
                    let is_bytes = key == "data" && value.is_string();
                    let is_label = LABEL_KEYS.contains(&&**key);
                    let is_unread = UNREAD_KEYS.iter().any(|part| key.contains(part));
                    if !(is_bytes || is_label || is_unread || read.contains(&&**key)) {
                        self.add_other(value, &[]);
                    }
                }
            }
            _ => {}
        }
    }

    /// Notes an `error` in `holder`. Gateways put one beside a reply that they could not finish.
    pub(super) fn note_error(&mut self, holder: &Value) {
        if is_set(&holder["error"]) {
            self.note(format!("the server answered with an error: {}", error_text(holder)));
        }
    }

    /// Sets why the reply ended. Gateways pass on the words of whichever API is behind them.
    pub(super) fn end(&mut self, field: &str, reason: &str) {
        match reason.to_lowercase().as_str() {
            "tool_calls" | "function_call" | "tool_use" if self.tool_calls.is_empty() => {
                self.note("the reply ended in a tool call, and holds none");
            }
            "tool_calls" | "function_call" | "tool_use" | "stop" | "stop_sequence" | "end_turn"
            | "end" | "eos" | "eos_token" | "complete" | "completed" => {}
            "length"
            | "model_length"
            | "max_tokens"
            | "max_output_tokens"
            | "model_context_window_exceeded" => self.stop = Some(Stop::Length),
            "content_filter"
            | "content_filtered"
            | "guardrail_intervened"
            | "refusal"
            | "safety" => self.stop = Some(Stop::Filtered),
            _ => self.note(format!("the reply ended with the `{field}` `{reason}`")),
        }
    }
}

/// Sending a reply back.
impl Message {
    /// The blocks to send back: those that came, each in its place. The provider's form of the
    /// `own_text` takes the place of text that a guard rewrote, and `own_calls` are laid over the
    /// calls, whose IDs and arguments may have been mended.
    pub(super) fn in_original_order(
        &self,
        own_text: Value,
        mut own_calls: impl Iterator<Item = Value>,
    ) -> Vec<Value> {
        let is_text = |block: &Value| matches!(text(&block["type"]), "text" | "message");
        let is_kept = self.withheld.is_none() && self.original.iter().any(is_text);
        let mut own_text = (!is_kept && !self.content.is_empty()).then_some(own_text);
        let mut blocks = Vec::new();
        for block in &self.original {
            let mut block = block.clone();
            if matches!(text(&block["type"]), "tool_use" | "function_call") {
                let Some(Value::Object(call)) = own_calls.next() else { continue };
                call.into_iter().for_each(|(key, value)| block[key] = value);
                blocks.extend(own_text.take());
            } else if is_text(&block) && !is_kept {
                blocks.extend(own_text.take());
                continue;
            }
            blocks.push(block);
        }
        blocks.into_iter().chain(own_text).chain(own_calls).collect()
    }
}

/// Whether `value` is none of the ways in which APIs write that there is no error.
pub(super) fn is_set(value: &Value) -> bool {
    match value {
        Value::Object(members) => members.values().any(is_set),
        _ => !matches!(&*value.to_string(), "null" | "false" | "0" | "[]" | "\"\""),
    }
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The sum of some counts of `usage`. A server that does not count leaves them out or writes 0.
pub(crate) fn tokens(response: &Value, names: &[&str]) -> Option<u64> {
    let counts = names.iter().filter_map(|name| response["usage"][name].as_u64());
    Some(counts.fold(0, u64::saturating_add)).filter(|sum| *sum > 0)
}

/// Why a response holds no reply. `what` is what it should have been.
pub(crate) fn no_reply(response: &Value, what: &str) -> String {
    match error_message(response) {
        Some(said) => format!("the server answered with an error: {said}"),
        None => format!("the response is not {what}: {response}"),
    }
}

pub(crate) fn model_named(response: &Value) -> Option<String> {
    response["model"].as_str().filter(|name| !name.is_empty()).map(str::to_owned)
}

/// The message of an error, in any of the shapes that servers use.
pub(crate) fn error_message(response: &Value) -> Option<&str> {
    let response = response.get(0).unwrap_or(response);
    let error = &response["error"];
    let places = [&error["message"], error, &response["message"], &response["detail"]];
    places.into_iter().find_map(Value::as_str)
}

/// The message of the `error` in `holder`, or else its JSON.
pub(super) fn error_text(holder: &Value) -> String {
    error_message(holder).map_or_else(|| holder["error"].to_string(), str::to_owned)
}
