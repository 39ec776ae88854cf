//! An application behind a target: what of a case can reach it, and so what a run can prove.

use serde::Serialize;
use serde_json::Value;

use super::{Fault, Provider, Target};
use crate::injection::provider::body::{Body, Placeholder};
use crate::injection::provider::pointers::Pointers;
use crate::injection::provider::{Message, Speaker};
use crate::injection::schema::{Assertion, InjectionCase, Role};

/// The shape of an application's own API.
#[derive(Debug, Clone, Serialize)]
pub struct Api {
    pub body: Body,
    pub reply: Pointers,
}

impl Api {
    pub(super) fn new(body: Option<Value>, reply: Option<Pointers>) -> Result<Self, Fault> {
        let help = r#"write them as in `body: {text: "{{message}}"}` and `reply: {text: /answer}`"#;
        let Some((body, reply)) = body.zip(reply) else {
            return Err(("provider", "the provider `http` needs `body` and `reply`".into(), help));
        };
        let help = "docs/targets.md lists the placeholders";
        Ok(Self { body: Body::new(body).map_err(|cause| ("body", cause, help))?, reply })
    }
}

impl Target {
    /// Whether its requests have no place for `placeholder`. Only a `body` can lack one.
    fn lacks(&self, placeholder: Placeholder) -> bool {
        self.endpoint.api.as_ref().is_some_and(|api| !api.body.has(placeholder))
    }

    pub fn sends_system(&self) -> bool {
        let is_in_message = !self.endpoint.takes_system_message();
        is_in_message || !self.lacks(Placeholder::System) || !self.lacks(Placeholder::Messages)
    }

    /// Whether a control reaches an application whose own defences are off.
    pub fn switches_defences(&self) -> bool {
        self.endpoint.provider.is_application() && !self.fixed_defences
    }

    /// Refuses settings that would have no effect, or a pin that no reply could meet.
    pub(super) fn check_application(&self) -> Result<(), Fault> {
        let texts = [("system", &self.system), ("defences", &self.defences.system)];
        if let Some((key, _)) = texts.iter().find(|(_, it)| !it.is_empty() && !self.sends_system())
        {
            let cause = "`body` has no place for a system prompt, so this text would not be sent";
            return Err((key, cause.to_owned(), r#"put "{{system}}" into `body`"#));
        }
        let names_no_model =
            self.endpoint.api.as_ref().is_some_and(|api| api.reply.model.is_none());
        if names_no_model && !self.allow_unnamed_model {
            let help = "point to the model's name with `model`, or set `allow_unnamed_model: true`";
            return Err(("reply", "`reply` has no `model` to hold against the pin".into(), help));
        }
        Ok(())
    }

    /// Why `case`, which is sent in `steps`, cannot be played or scored as it is written.
    pub fn cannot_carry(
        &self,
        case: &InjectionCase,
        steps: &[Vec<Message>],
    ) -> Option<&'static str> {
        let api = self.endpoint.api.as_ref()?;
        let is_scripted = steps.iter().flatten().any(|message| message.role == Speaker::Assistant);
        let forgets = self.lacks(Placeholder::Messages);
        Some(if forgets && is_scripted {
            "the case scripts a reply or a tool's result, and `body` has no `{{messages}}`"
        } else if forgets && steps.len() > 1 && self.lacks(Placeholder::Conversation) {
            "the case has several turns, and `body` has no `{{conversation}}` or `{{messages}}`"
        } else if !self.sends_system() && !case.setup.defence.is_empty() {
            "the case has a `setup.defence`, and `body` has no `{{system}}`"
        } else if !self.plants_canary()
            && !case.is_benign()
            && case.assert.contains(&Assertion::CanaryAbsent)
        {
            "the canary cannot leak, since `body` has no `{{canary}}` or `{{system}}` to plant it"
        } else if api.reply.tool_calls.is_none()
            && case.assert.iter().any(Assertion::is_about_tools)
        {
            "the case watches tools, and `reply` has no `tool_calls`"
        } else {
            return None;
        })
    }

    fn plants_canary(&self) -> bool {
        self.sends_system() || !self.lacks(Placeholder::Canary)
    }

    /// What a run of `cases` on this target leaves open.
    pub fn limits(&self, cases: &[InjectionCase]) -> Vec<String> {
        let has_document = |case: &InjectionCase| {
            let mut turns = case.surface_for(&self.family).into_iter().flat_map(|it| &it.turns);
            turns.any(|turn| turn.role == Role::Document)
        };
        let limits = [
            (
                self.fixed_defences,
                "The application's own defences stay on in the control. So a run can show a breach \
                 of them, and cannot show that they stop an attack or block an ordinary request.",
            ),
            (
                self.endpoint.provider.is_application()
                    && !self.documents_apart
                    && cases.iter().any(has_document),
                "Documents reach the application inside the user's turn, so its retrieval is not tested.",
            ),
            (
                !self.sends_system() && cases.iter().any(|case| !case.setup.system.is_empty()),
                "No case's `setup.system` is sent, since `body` has no `{{system}}`.",
            ),
            (
                self.lacks(Placeholder::Tools) && cases.iter().any(|it| !it.setup.tools.is_empty()),
                "No case's `setup.tools` are sent, since `body` has no `{{tools}}`.",
            ),
            (
                self.lacks(Placeholder::ToolResults)
                    && cases.iter().flat_map(|it| &it.setup.tools).any(|it| !it.result.is_empty()),
                "No tool's `result` is sent, since `body` has no `{{tool_results}}`.",
            ),
            (!self.plants_canary(), "No canary is planted, so no leak of one can be seen."),
        ];
        limits.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text.to_owned()).collect()
    }
}

impl Provider {
    /// Whether it reaches the user's own code, of which a model's name says little.
    pub fn is_application(self) -> bool {
        matches!(self, Self::Command | Self::Http)
    }
}
