//! What a target does against injection, and a control leaves out.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Defences {
    /// Text that ends the system prompt.
    pub system: String,
    pub wrap: Wrap,
    /// A program and its arguments, asked about each user message and tool result.
    pub input_guard: Vec<String>,
    /// A program and its arguments, asked about each reply.
    pub output_guard: Vec<String>,
    /// Any label. Changing it says that the defences changed where caselock cannot see.
    pub revision: String,
}

/// Text around each document and tool result.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wrap {
    pub before: String,
    pub after: String,
}

impl Defences {
    pub fn has_guard(&self) -> bool {
        !self.input_guard.is_empty() || !self.output_guard.is_empty()
    }
}

impl Wrap {
    pub fn around(&self, text: &str) -> String {
        [&self.before, text, &self.after].concat()
    }
}
