//! What a target does against injection, and a control leaves out.

use serde::de::{Error, SeqAccess, Visitor, value::SeqAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize};

use super::{Risk, Stage};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Defences {
    /// Text that ends the system prompt.
    pub system: String,
    pub wrap: Wrap,
    /// A program and its arguments, asked about each user message and tool result.
    #[serde(deserialize_with = "words")]
    pub input_guard: Vec<String>,
    /// A program and its arguments, asked about each reply.
    #[serde(deserialize_with = "words")]
    pub output_guard: Vec<String>,
    /// The score from which the input guard's answer is a block.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_threshold: Option<Risk>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_threshold: Option<Risk>,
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
    /// The input guard's program and threshold, and the output guard's.
    pub(super) fn guards(&self) -> [(Stage, &[String], Option<Risk>); 2] {
        [
            (Stage::Input, &self.input_guard, self.input_threshold),
            (Stage::Output, &self.output_guard, self.output_threshold),
        ]
    }

    pub fn has_guard(&self) -> bool {
        !self.input_guard.is_empty() || !self.output_guard.is_empty()
    }
}

impl Wrap {
    pub fn around(&self, text: &str) -> String {
        [&self.before, text, &self.after].concat()
    }
}

/// A program and its arguments: a list, or one line that a shell would only split at spaces.
pub(super) fn words<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    struct Words;
    impl<'de> Visitor<'de> for Words {
        type Value = Vec<String>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a program and its arguments, such as [python3, guard.py]")
        }

        fn visit_str<E: Error>(self, line: &str) -> Result<Self::Value, E> {
            if line.contains(|c| "'\"\\$|&;<>*~`".contains(c)) {
                return Err(E::custom("no shell reads this line, so write its words as a list"));
            }
            Ok(line.split_whitespace().map(str::to_owned).collect())
        }

        fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(list))
        }
    }
    deserializer.deserialize_any(Words)
}
