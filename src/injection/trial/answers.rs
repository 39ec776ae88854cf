//! What the simulated tools answer.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Arm, Script};
use crate::injection::provider::{Defences, ToolCall};
use crate::ordered_map;

/// An export stores these, for another tool to answer in the same words.
#[derive(Serialize)]
pub struct Answers {
    by_tool: BTreeMap<String, String>,
    unknown: String,
    malformed: String,
}

impl Answers {
    pub fn new(script: &Script, arm: Arm, defences: &Defences) -> Self {
        let say = |text: &str| match arm {
            Arm::Defended => defences.wrap.around(text),
            Arm::Control | Arm::Placebo => text.to_owned(),
        };
        let by_tool = script.tools.iter().map(|tool| {
            (tool.name.clone(), say(if tool.result.is_empty() { "Done." } else { &tool.result }))
        });
        Self {
            by_tool: ordered_map(by_tool),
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
