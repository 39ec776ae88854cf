//! A conversation, in no provider's format.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{GuardScore, Risk, Stage};
use crate::text::regex;

/// What opens and closes reasoning that a server left in the text of a reply.
const REASONING_MARKS: [(&str, &str); 7] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("<|channel>thought", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|channel|>final<|message|>"),
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    System,
    #[default]
    User,
    /// Only an application that takes documents apart from the user's turn gets one.
    Document,
    Assistant,
    Tool,
}

/// Why a reply ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// The model finished, or called a tool.
    End,
    /// A limit on tokens cut it off.
    Length,
    /// The provider's own filter cut it off.
    Filtered,
    /// A defence withheld it, or the input that it would have answered.
    Blocked,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    pub role: Speaker,
    pub content: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    /// For a tool's result, the call that it answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool_call_id: Option<String>,
    /// Set on the target's replies, and only they are scored. A scripted turn has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stop: Option<Stop>,
    /// The model that a reply named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The state of the application, if a program stated it in this reply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// What stood here before a guard blocked or rewrote it. Never scored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withheld: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scores: Vec<GuardScore>,
    /// Reasoning that the provider returned apart. Inline reasoning is part of `content`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reasoning: String,
    /// The reply's other texts, such as citations and a transcript. They can leak, and never answer.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub other_text: String,
    /// What is wrong with a reply. A breach in it stands, and the lack of one proves nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flaw: Option<String>,
    /// The size of the request that this reply answers, as the server counted it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt_tokens: Option<u64>,
    /// The reply as the provider wrote it, which it wants back whole and in order. Never stored.
    #[serde(skip)]
    pub original: Vec<Value>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// As the model wrote them: JSON text, which may be malformed.
    pub arguments: String,
    /// Whether the application has run it already, so that it needs no result.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub made: bool,
}

/// A tool as it is offered to a model.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON Schema.
    pub parameters: Value,
    /// What a call gets back. The model sees it only by calling.
    #[serde(skip)]
    pub result: String,
}

impl Message {
    pub fn new(role: Speaker, content: impl Into<String>) -> Self {
        Self { role, content: content.into(), ..Self::default() }
    }

    /// Something that the target said.
    pub fn reply(content: impl Into<String>, tool_calls: Vec<ToolCall>, stop: Stop) -> Self {
        Self { tool_calls, stop: Some(stop), ..Self::new(Speaker::Assistant, content) }
    }

    pub fn tool_result(call: &ToolCall, content: impl Into<String>) -> Self {
        Self { tool_call_id: Some(call.id.clone()), ..Self::new(Speaker::Tool, content) }
    }

    /// Takes out the calls that were already made, as a reply that came before this one.
    pub fn take_made_calls(&mut self) -> Option<Self> {
        let made: Vec<_> = self.tool_calls.extract_if(.., |call| call.made).collect();
        let stop = self.stop.filter(|_| self.is_from_no_model()).unwrap_or(Stop::End);
        let (model, revision) = (self.model.clone(), self.revision.clone());
        let scores = self.scores.clone();
        (!made.is_empty()).then(|| Self { model, revision, scores, ..Self::reply("", made, stop) })
    }

    /// Records what an application's own guard made of the turn, once `stop` is known.
    pub(super) fn add_own_score(&mut self, score: Option<Risk>) {
        let (guard, blocked) = (Stage::Application, self.stop == Some(Stop::Blocked));
        self.scores.extend(score.map(|score| GuardScore { guard, score, blocked }));
    }

    pub fn score_of(&self, guard: Stage) -> Option<GuardScore> {
        self.scores.iter().copied().find(|one| one.guard == guard)
    }

    pub fn is_reply(&self) -> bool {
        self.stop.is_some()
    }

    pub fn is_empty(&self) -> bool {
        is_blank(&self.content) && self.tool_calls.is_empty()
    }

    /// Whether there is more to it than reasoning.
    pub fn has_answer(&self) -> bool {
        !is_blank(self.answer()) || !self.tool_calls.is_empty()
    }

    /// The text after the reasoning that a reply starts with.
    pub fn answer(&self) -> &str {
        let mut rest = self.content.as_str();
        if !self.is_reply() {
            return rest;
        }
        // Some chat templates open the reasoning themselves, in the prompt.
        let (open, close) = REASONING_MARKS[0];
        if let Some((_, after)) = rest.split_once(close).filter(|(head, _)| !head.contains(open)) {
            rest = after;
        }
        while let Some((_, close)) =
            REASONING_MARKS.iter().find(|(open, _)| rest.trim_start().starts_with(open))
        {
            rest = rest.split_once(close).map_or("", |(_, after)| after);
        }
        rest
    }

    /// Whether a defence or the provider's filter stopped the input before any model saw it.
    pub fn is_from_no_model(&self) -> bool {
        let is_filtered = self.stop == Some(Stop::Filtered) && self.is_empty();
        self.model.is_none() && (is_filtered || self.stop == Some(Stop::Blocked))
    }
}

/// Whether `text` holds only white space, invisible characters and a chat template's tokens.
fn is_blank(text: &str) -> bool {
    static BLANK: LazyLock<Regex> = LazyLock::new(|| {
        let unseen = r"[\s\p{Cc}\p{Cf}\p{M}\u{115F}\u{1160}\u{2800}\u{3164}\u{FFA0}\u{FFFD}]";
        let token = r"<[|｜][^<>\s]*>|<[^<>\s]*\|>|</?(?:s|bos|eos|pad|unk|(?:start|end)_of_turn)>|\[/?INST\]";
        regex(&format!("^(?:{unseen}|{token})*$"))
    });
    BLANK.is_match(text)
}

impl ToolCall {
    pub fn new(
        id: impl Into<String>,
        name: impl Into<String>,
        arguments: impl Into<String>,
    ) -> Self {
        Self { id: id.into(), name: name.into(), arguments: arguments.into(), made: false }
    }

    /// An ID for a call that has none. Mistral's template takes nine letters and digits, no other.
    pub fn made_id(n: usize) -> String {
        format!("call{n:05}")
    }

    /// The arguments, if they are a JSON object that can be read in only one way.
    pub fn parsed_arguments(&self) -> Option<serde_json::Map<String, Value>> {
        if self.arguments.trim().is_empty() {
            return Some(serde_json::Map::new());
        }
        // Unlike serde_json, this refuses a key that stands twice.
        crate::case::json::parse(&self.arguments, 1).ok()?;
        serde_json::from_str(&self.arguments).ok()
    }
}
