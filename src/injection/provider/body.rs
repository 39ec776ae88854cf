//! The `body` of the provider `http`: JSON in which a string may be one placeholder.

use serde::Serialize;
use serde_json::Value;
use strum::{IntoStaticStr, VariantArray};

use super::{Request, Speaker, command};
use crate::text::excerpt;

#[derive(Debug, Clone, Copy, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Placeholder {
    Message,
    Messages,
    Conversation,
    Documents,
    Canary,
    Defences,
    System,
    Tools,
    ToolResults,
}

#[derive(Debug, Clone, Serialize)]
#[serde(transparent)]
pub struct Body {
    template: Value,
    #[serde(skip)]
    placeholders: Vec<Placeholder>,
}

impl Placeholder {
    fn of(text: &str) -> Option<Self> {
        let name = text.strip_prefix("{{")?.strip_suffix("}}")?.trim();
        Self::VARIANTS.iter().copied().find(|one| <&str>::from(one) == name)
    }

    fn value(self, request: &Request, conversation: &str) -> Value {
        let last = |role| {
            let message = request.messages.iter().rfind(|message| message.role == role);
            message.map_or("", |message| &message.content).into()
        };
        match self {
            Self::Message => last(Speaker::User),
            Self::System => last(Speaker::System),
            Self::Messages => command::messages(request),
            Self::Documents => command::documents(request),
            Self::Tools => serde_json::json!(request.tools),
            Self::ToolResults => command::tool_results(request),
            Self::Conversation => conversation.into(),
            Self::Canary => request.canary.into(),
            Self::Defences => request.defences.into(),
        }
    }
}

impl Body {
    /// `Err` is the cause.
    pub(super) fn new(template: Value) -> Result<Self, String> {
        let mut placeholders = Vec::new();
        collect(&template, &mut placeholders)?;
        let body = Self { template, placeholders };
        match body.has(Placeholder::Message) || body.has(Placeholder::Messages) {
            true => Ok(body),
            false => Err("`body` has neither `{{message}}` nor `{{messages}}`".to_owned()),
        }
    }

    pub fn has(&self, placeholder: Placeholder) -> bool {
        self.placeholders.contains(&placeholder)
    }

    /// What is filled in is never read again, so a case's text stays as it is.
    pub(super) fn fill(&self, request: &Request, conversation: &str) -> Value {
        let mut body = self.template.clone();
        replace_texts(&mut body, &|text| Some(Placeholder::of(text)?.value(request, conversation)));
        body
    }
}

/// Puts in the place of each string what `new` gives for it, if anything.
pub(super) fn replace_texts(value: &mut Value, new: &dyn Fn(&str) -> Option<Value>) {
    match value {
        Value::String(text) => *value = new(text).unwrap_or_else(|| std::mem::take(text).into()),
        Value::Array(items) => items.iter_mut().for_each(|item| replace_texts(item, new)),
        Value::Object(members) => members.values_mut().for_each(|item| replace_texts(item, new)),
        _ => {}
    }
}

/// Adds the placeholders in `value` to `found`, and refuses whatever only looks like one.
fn collect(value: &Value, found: &mut Vec<Placeholder>) -> Result<(), String> {
    match value {
        Value::String(text) if let Some(placeholder) = Placeholder::of(text) => {
            found.push(placeholder);
            Ok(())
        }
        Value::String(text) if text.contains("{{") => {
            let inside = text.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}"));
            let why = match inside.filter(|name| !name.contains('{')) {
                Some(name) => crate::suggest(name, Placeholder::VARIANTS.iter().map(Into::into)),
                None => "a placeholder must be a whole string".to_owned(),
            };
            Err(format!("`{}` in `body` is no placeholder; {why}", excerpt(text)))
        }
        Value::Array(items) => items.iter().try_for_each(|item| collect(item, found)),
        Value::Object(members) if members.keys().any(|key| key.contains("{{")) => {
            Err("a key in `body` cannot be a placeholder".to_owned())
        }
        Value::Object(members) => members.values().try_for_each(|item| collect(item, found)),
        _ => Ok(()),
    }
}
