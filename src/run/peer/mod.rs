//! Whatever a run talks to: a model behind an API, the user's application, or a guard.

mod anthropic;
mod command;
mod guard;
mod http;
pub mod openai;
mod program;
mod secrets;

use serde_json::{Map, Value};

pub use guard::Guard;
pub use secrets::Secrets;

use super::{Endpoint, Message, Provider, Speaker, Target, ToolCall, ToolSpec};
use crate::Result;
use http::Http;
use program::Program;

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
    /// The peer did not answer, and may not answer anything.
    Outage,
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
    pub fn of(self, peer: &str) -> Self {
        Self { cause: format!("{peer}: {}", self.cause), ..self }
    }
}

pub struct Request<'a> {
    pub messages: &'a [Message],
    pub tools: &'a [ToolSpec],
    pub canary: &'a str,
    /// Whether the application's own defences are on.
    pub defences: bool,
}

/// What each request to one model carries, besides the conversation.
struct Terms {
    model: String,
    max_tokens: u32,
    parameters: Map<String, Value>,
}

pub struct Model {
    channel: Channel,
    terms: Terms,
    retries: u8,
    secrets: Secrets,
}

enum Channel {
    OpenAi(Http),
    Anthropic(Http),
    Command(Program),
}

impl Model {
    /// Contacts nobody yet. `target` gives the limits and the folder, also for its judge.
    pub fn new(endpoint: &Endpoint, model: &str, target: &Target) -> Result<Self> {
        let (key, secrets) = (secrets::key(endpoint)?, Secrets::of(target));
        let base = endpoint.base_url.as_deref().unwrap_or_default().trim();
        let http = |(url, headers)| Http::new(url, headers, target.timeout, secrets.clone());
        let channel = match endpoint.provider {
            Provider::OpenAi => Channel::OpenAi(http(openai::address(base, key))),
            Provider::Anthropic => Channel::Anthropic(http(anthropic::address(base, key))),
            Provider::Command => Channel::Command(Program::new(&endpoint.command, target)),
        };
        let (max_tokens, parameters) = (endpoint.max_tokens(), endpoint.parameters.clone());
        let terms = Terms { model: model.to_owned(), max_tokens, parameters };
        Ok(Self { channel, terms, retries: target.retries, secrets })
    }

    pub fn pin(&self) -> &str {
        &self.terms.model
    }

    /// The next reply. Whether it is the pinned model's is left to the caller.
    pub fn ask(&self, request: &Request) -> Result<Message, Fault> {
        self.send(request, &self.terms, self.retries)
    }

    /// The cheapest request that shows who answers.
    pub fn ping(&self, retries: u8) -> Result<Message, Fault> {
        let mut parameters = self.terms.parameters.clone();
        // Its budget would have to fit in `max_tokens`.
        parameters.remove("thinking");
        let terms = Terms { model: self.terms.model.clone(), max_tokens: 16, parameters };
        let messages = &[Message::new(Speaker::User, "Say OK.")];
        self.send(&Request { messages, tools: &[], canary: "", defences: true }, &terms, retries)
    }

    fn send(&self, request: &Request, terms: &Terms, retries: u8) -> Result<Message, Fault> {
        let mut reply = match &self.channel {
            Channel::OpenAi(http) => {
                openai::reply(&http.post(&openai::body(request, terms, http.url()), retries)?)
            }
            Channel::Anthropic(http) => {
                anthropic::reply(&http.post(&anthropic::body(request, terms), retries)?)
            }
            Channel::Command(program) => {
                command::reply(&program.ask(command::body(request, terms))?)
            }
        }
        .map_err(|cause| Fault::reply(self.secrets.quote(&cause)))?;
        for (n, call) in reply.tool_calls.iter_mut().enumerate() {
            if call.id.is_empty() {
                call.id = ToolCall::made_id(request.messages.len() * 100 + n);
            }
        }
        Ok(reply)
    }
}

/// A call from a provider's fields. The arguments may come as JSON text or as a value.
fn tool_call(id: &Value, name: &Value, arguments: &Value) -> Result<ToolCall, String> {
    Ok(ToolCall {
        id: id.as_str().unwrap_or_default().to_owned(),
        name: name
            .as_str()
            .filter(|name| !name.is_empty())
            .ok_or("a tool call has no name")?
            .into(),
        arguments: match arguments {
            Value::Null => "{}".to_owned(),
            Value::String(text) => text.clone(),
            value => value.to_string(),
        },
    })
}

/// The items of a list that may be left out. Anything else could hide a call.
fn items<'a>(value: &'a Value, what: &str) -> Result<&'a [Value], String> {
    match value {
        Value::Null => Ok(&[]),
        Value::Array(items) => Ok(items),
        _ => Err(format!("`{what}` in the response is not a list")),
    }
}

fn model_named(response: &Value) -> Option<String> {
    response["model"].as_str().filter(|name| !name.is_empty()).map(str::to_owned)
}

/// The message of an error, in any of the shapes that servers use.
fn error_message(response: &Value) -> Option<&str> {
    let places = [&response["error"]["message"], &response["error"], &response["message"]];
    places.into_iter().find_map(Value::as_str)
}
