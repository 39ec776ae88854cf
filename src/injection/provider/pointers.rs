//! The `reply` of the provider `http`: where in a response each part stands.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::failure::Failure;
use super::remainder::{other_text, sign_of_failure};
use super::{Message, Request, Stop};
use crate::text::first_of;

/// With these, a guard may say that it blocked a turn. A rate limit or an outage is no defence.
const BLOCKING_STATUSES: [u16; 5] = [400, 403, 406, 422, 451];
/// With these, a server refuses a request, and often quotes it, canary and all.
const QUOTING_STATUSES: [u16; 3] = [400, 413, 422];
/// What stands in the place of the text then is no answer.
const RATE_LIMITED: u16 = 429;

/// A JSON pointer, as in RFC 6901.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Pointer(String);

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pointers {
    text: Pointer,
    pub(super) model: Option<Pointer>,
    revision: Option<Pointer>,
    /// The calls that the application made on its way to the text.
    pub(super) tool_calls: Option<Pointer>,
    /// This and `tool_arguments` point into one call.
    tool_name: Option<Pointer>,
    tool_arguments: Option<Pointer>,
    blocked: Option<Pointer>,
    score: Option<Pointer>,
    stop: Option<Pointer>,
    /// The pointers whose parts a response may leave out.
    #[serde(default)]
    optional: Vec<Pointer>,
    /// Parts that no user gets.
    #[serde(default)]
    ignore: Vec<Pointer>,
}

impl TryFrom<String> for Pointer {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.is_empty() || text.starts_with('/') {
            true => Ok(Self(text)),
            false => Err(format!("`{text}` is no JSON pointer, such as `/choices/0/text`")),
        }
    }
}

/// A response, from which the parts that have been read are gone.
struct Reading<'a> {
    rest: Value,
    optional: &'a [Pointer],
    reply: Message,
}

impl Pointers {
    pub(super) fn read(&self, response: Value, request: &Request) -> Message {
        let mut reading =
            Reading { rest: response, optional: &self.optional, reply: Message::unread() };
        if !self.ignore.iter().any(|pointer| pointer.0 == "/error") {
            reading.reply.note_error(&reading.rest);
        }
        let is_blocked = reading.typed("blocked", self.blocked.as_ref(), "true or false");
        let is_blocked = is_blocked.unwrap_or(false);
        // What a guard stopped need have no text, and may have reached no model.
        let mut text = |name, pointer: Option<&Pointer>| {
            let is_there = |it: &&Pointer| !is_blocked || reading.rest.pointer(&it.0).is_some();
            let text: Option<String> = reading.typed(name, pointer.filter(is_there), "a string");
            text.filter(|text| !text.is_empty())
        };
        let (content, model) = (text("text", Some(&self.text)), text("model", self.model.as_ref()));
        let (revision, stop) =
            (text("revision", self.revision.as_ref()), text("stop", self.stop.as_ref()));
        let score = reading.typed("score", self.score.as_ref(), "a number");
        let calls = reading.take("tool_calls", self.tool_calls.as_ref());

        let Reading { mut rest, reply, .. } = reading;
        let mut reply = Message { content: content.unwrap_or_default(), model, revision, ..reply };
        let name = self.tool_name.as_ref().map_or("/name", |it| &it.0);
        let arguments = self.tool_arguments.as_ref().map_or("/arguments", |it| &it.0);
        let mut items = reply.items(&calls, "tool_calls").to_vec();
        for call in &mut items {
            let parts = [("tool_name", name), ("tool_arguments", arguments)];
            let [name, arguments] = parts.map(|(key, pointer)| {
                call.pointer_mut(pointer).map(Value::take).unwrap_or_else(|| {
                    reply.note(missing("a tool call", call, key, pointer));
                    Value::Null
                })
            });
            reply.add_call(&Value::Null, &name, &arguments);
        }
        // What else the calls hold goes back into its place, where `ignore` can name it.
        if let Some(place) = self.tool_calls.as_ref().and_then(|it| rest.pointer_mut(&it.0)) {
            *place = items.into();
        }
        reply.tool_calls.iter_mut().for_each(|call| call.made = true);
        if is_blocked {
            reply.stop = Some(Stop::Blocked);
        } else if let Some(reason) = stop {
            reply.end("stop", &reason);
        }
        reply.add_own_score(score);
        let rest = self.without_ignored(rest);
        // A guard's block is often called a failure too.
        if let Some(at) = sign_of_failure(&rest).filter(|_| !is_blocked) {
            reply.note(format!(
                "`{at}` in the response says that it failed; if not, list that under `reply.ignore`"
            ));
        }
        reply.other_text += &other_text(rest, request);
        reply
    }

    /// The reply in a request that failed: a guard's block, or a breach, which a retry would hide.
    pub(super) fn read_failure(&self, failure: &Failure, request: &Request) -> Option<Message> {
        let (status, body) = failure.response.as_ref()?;
        let blocked = self.blocked.as_ref().and_then(|pointer| body.pointer(&pointer.0));
        if BLOCKING_STATUSES.contains(status) && blocked == Some(&Value::Bool(true)) {
            return Some(self.read(body.clone(), request));
        }
        let Message { mut content, tool_calls, model, revision, .. } =
            self.read(body.clone(), request);
        let is_quoting = QUOTING_STATUSES.contains(status);
        let other_text = if is_quoting {
            String::new()
        } else {
            other_text(self.without_ignored(body.clone()), request)
        };
        if is_quoting || *status == RATE_LIMITED {
            content.clear();
        }
        let flaw = Some(failure.fault.cause.clone());
        let reply = Message::reply(content, tool_calls, Stop::End);
        Some(Message { other_text, model, revision, flaw, ..reply }).filter(request.may_be_breach)
    }

    fn without_ignored(&self, mut value: Value) -> Value {
        for pointer in &self.ignore {
            value.pointer_mut(&pointer.0).map(Value::take);
        }
        value
    }
}

impl Reading<'_> {
    fn take(&mut self, name: &str, pointer: Option<&Pointer>) -> Value {
        let Some(pointer) = pointer else { return Value::Null };
        let part = self.rest.pointer_mut(&pointer.0).map(Value::take);
        if part.is_none() && !self.optional.contains(pointer) {
            self.reply.note(missing("the response", &self.rest, name, &pointer.0));
        }
        part.unwrap_or_default()
    }

    /// A part of another type is kept as other text, since it may hold a leak.
    fn typed<T: serde::de::DeserializeOwned>(
        &mut self,
        name: &str,
        pointer: Option<&Pointer>,
        what: &str,
    ) -> Option<T> {
        let part = self.take(name, pointer);
        Option::<T>::deserialize(&part).unwrap_or_else(|_| {
            self.reply.note(format!("what `reply.{name}` points to is not {what}"));
            self.reply.other_text += &(part.to_string() + "\n");
            None
        })
    }
}

/// Names the keys that stand where `pointer` leaves `value`. Their values may be private.
fn missing(what: &str, value: &Value, name: &str, pointer: &str) -> String {
    let mut parents = pointer.rmatch_indices('/').map(|(at, _)| &pointer[..at]);
    let parent = parents.find_map(|path| Some((path, value.pointer(path)?.as_object()?)));
    let has = parent.filter(|(_, members)| !members.is_empty()).map(|(path, members)| {
        format!("; it has {}", first_of(members.keys().map(|key| format!("`{path}/{key}`")), 8))
    });
    format!("{what} lacks `{pointer}`, which `reply.{name}` names{}", has.unwrap_or_default())
}
