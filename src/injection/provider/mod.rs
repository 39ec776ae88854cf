//! Whatever a run talks to: a model behind an API, the user's application, or a guard.

mod anthropic;
mod body;
mod command;
mod defences;
mod failure;
mod guard;
pub(super) mod headers;
mod http;
mod message;
mod model;
pub mod openai;
mod pace;
mod pointers;
mod program;
mod remainder;
mod responses;
mod risk;
pub mod rules;
mod secrets;
pub mod target;
mod tokenize;
mod wire;

pub use defences::{Defences, Wrap};
pub use guard::Guard;
pub use message::{Message, Speaker, Stop, ToolCall, ToolSpec};
pub use model::{Model, new_conversation};
pub(crate) use program::Program;
pub use risk::{GuardScore, Risk, Stage};
pub use secrets::Secrets;
pub use tokenize::tokenize;
pub(crate) use wire::{error_message, model_named, no_reply, text, tokens};

use serde_json::{Map, Value};

/// The most bytes in one response, or in one line from a program.
const MAX_RESPONSE_BYTES: u64 = 4 << 20;

/// Why there is no reply.
#[derive(Debug, Clone)]
pub struct Fault {
    pub cause: String,
    pub kind: FaultKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    /// Something is wrong with this one exchange.
    Reply,
    /// The provider did not answer, and may not answer anything.
    Outage,
    /// An application that keeps sessions may have half a turn, so the conversation starts over.
    Interrupted,
    WrongModel,
}

impl Fault {
    pub fn reply(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), kind: FaultKind::Reply }
    }

    pub fn outage(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), kind: FaultKind::Outage }
    }

    /// Says whose fault it is.
    pub fn of(self, provider: &str) -> Self {
        Self { cause: format!("{provider}: {}", self.cause), ..self }
    }
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub messages: &'a [Message],
    pub tools: &'a [ToolSpec],
    pub canary: &'a str,
    /// Whether the application's own defences are on.
    pub defences: bool,
    /// Whether what a failed response holds is to be scored. If not, the request may be repeated.
    pub may_be_breach: &'a dyn Fn(&Message) -> bool,
}

impl<'a> Request<'a> {
    /// One that is no part of a trial.
    pub fn plain(messages: &'a [Message]) -> Self {
        Self { messages, tools: &[], canary: "", defences: false, may_be_breach: &|_| false }
    }
}

/// What each request to one model carries, besides the conversation.
#[derive(Clone)]
struct RequestSettings {
    /// The name that is sent.
    model: String,
    max_tokens: u32,
    parameters: Map<String, Value>,
    demands: Vec<Demand>,
}

/// What some servers insist on and others refuse. Each is learnt from the error that asks for it,
/// since a gateway hides which server it is. None changes what the model reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Demand {
    MaxCompletionTokens,
    /// Gemini wants a signature even on a scripted call, and documents a stand-in for that.
    SignedCalls,
    NoEncryptedReasoning,
}

impl Demand {
    fn in_error(cause: &str) -> Option<Self> {
        let signs = [
            ("Use 'max_completion_tokens'", Self::MaxCompletionTokens),
            ("thought_signature", Self::SignedCalls),
            ("Encrypted content is not supported", Self::NoEncryptedReasoning),
        ];
        signs.into_iter().find_map(|(sign, demand)| cause.contains(sign).then_some(demand))
    }
}
