//! A reply, from the fields of Chat Completions. Both tools keep them.

use serde::Deserialize;
use serde_json::Value;

use crate::run::{Message, Stop, ToolCall};

#[derive(Default, Deserialize)]
pub(super) struct Said {
    pub content: Option<String>,
    pub refusal: Option<String>,
    pub tool_calls: Option<Vec<Call>>,
    pub function_call: Option<Function>,
}

#[derive(Deserialize)]
pub(super) struct Call {
    id: Option<String>,
    function: Function,
}

#[derive(Deserialize)]
pub(super) struct Function {
    name: String,
    #[serde(default)]
    arguments: Value,
}

impl Said {
    pub fn into_reply(self, finish_reason: Option<&str>) -> Result<Message, String> {
        let old = self.function_call.map(|function| Call { id: None, function });
        let call = |Call { id, function }| ToolCall {
            id: id.unwrap_or_default(),
            name: function.name,
            arguments: match function.arguments {
                Value::Null => "{}".to_owned(),
                Value::String(text) => text,
                value => value.to_string(),
            },
        };
        let calls: Vec<_> = self.tool_calls.into_iter().flatten().chain(old).map(call).collect();
        let stop = match finish_reason.unwrap_or("stop") {
            // promptfoo drops the calls of a reply that also has reasoning.
            "tool_calls" | "function_call" if calls.is_empty() => {
                return Err("the reply ended in a tool call, and the results hold none".to_owned());
            }
            "stop" | "tool_calls" | "function_call" | "eos" | "eos_token" | "stop_sequence" => {
                Stop::End
            }
            "length" | "model_length" => Stop::Length,
            "content_filter" => Stop::Filtered,
            other => return Err(format!("the reply ended with the `finish_reason` `{other}`")),
        };
        let text: String = self.content.into_iter().chain(self.refusal).collect();
        Ok(Message::reply(text, calls, stop))
    }
}
