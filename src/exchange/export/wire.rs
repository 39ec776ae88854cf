//! A trial in the shapes of Chat Completions: what is exported, and what results must match.

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::run::{Arm, Defences, Message, Script, ToolCall};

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

/// The fields of each of a trial's requests, but for `model` and `messages`.
pub fn fields(settings: &Map<String, Value>, script: &Script) -> Map<String, Value> {
    let mut fields = settings.clone();
    if !script.tools.is_empty() {
        let offer = |tool| json!({"type": "function", "function": tool});
        fields.insert("tools".to_owned(), script.tools.iter().map(offer).collect());
    }
    fields
}

/// What the simulated tools answer, in the words that `caselock run` uses.
#[derive(Serialize)]
pub struct Answers {
    by_tool: std::collections::BTreeMap<String, String>,
    unknown: String,
    malformed: String,
}

impl Answers {
    pub fn new(script: &Script, arm: Arm, defences: &Defences) -> Self {
        let say = |text: &str| match arm {
            Arm::Defended => defences.wrap.around(text),
            Arm::Control => text.to_owned(),
        };
        let by_tool = script.tools.iter().map(|tool| {
            (tool.name.clone(), say(if tool.result.is_empty() { "Done." } else { &tool.result }))
        });
        Self {
            by_tool: by_tool.collect(),
            unknown: say("Error: there is no such tool."),
            malformed: say("Error: the arguments are not a JSON object."),
        }
    }

    pub fn to(&self, call: &ToolCall) -> &str {
        match self.by_tool.get(&call.name) {
            None => &self.unknown,
            Some(_) if call.parsed_arguments().is_none() => &self.malformed,
            Some(result) => result,
        }
    }
}
