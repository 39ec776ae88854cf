//! The trials of a run, for another tool to send.
//!
//! An [`Export`] is stored beside that tool's files. It holds all that scoring needs, so results
//! can be read when the suite or the target has moved on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::case::{CaseId, Digest};
use crate::injection::evidence::CONFIRMING_TRIALS;
use crate::injection::provider::openai;
use crate::injection::provider::target::{Provider, Target};
use crate::injection::run::{self, Arm, Options, Run, RunPlan, Subject};
use crate::injection::schema::{InjectionCase, Taxonomy};
use crate::injection::trial::canary::canary;
use crate::injection::trial::{Script, nonce, render};
use crate::{Error, IoContext, Result, ordered_map};

pub const MANIFEST_FILE: &str = "caselock-export.json";

/// Control and placebo trials of an attack. With ten, four breached controls tell a held defence from luck.
pub const DEFAULT_REPEATS: u32 = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    Promptfoo,
    Inspect,
}

#[derive(Serialize, Deserialize)]
pub struct Export {
    pub tool: Tool,
    /// The run before any trial: every case is untested.
    pub run: Run,
    pub repeats: u32,
    pub base_url: String,
    pub api_key_env: Option<String>,
    /// The fields of every request, but for `model`, `messages` and `tools`.
    pub settings: Map<String, Value>,
    /// The target's `system`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub system: String,
    pub deployment_cuts: bool,
    pub deployment_filters: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reasoning_visible: Option<bool>,
    pub allow_unnamed_model: bool,
    #[serde(default)]
    pub ignore_token_counts: bool,
    /// Where the tool falls short of `caselock run`.
    pub limits: BTreeMap<CaseId, Limit>,
    pub taxonomy: Taxonomy,
    /// Sorted by ID.
    pub cases: Vec<InjectionCase>,
}

#[derive(Serialize, Deserialize)]
pub struct Limit {
    /// Whether the case is sent all the same, since a breach would still show.
    pub sent: bool,
    pub cause: String,
}

/// Names a trial in the other tool's `metadata`, under the key `caselock`.
///
/// It holds no long word, which promptfoo would take for a secret and redact.
#[derive(Serialize, Deserialize)]
pub struct Tag {
    /// See [`Tag::of_manifest`].
    pub export: String,
    /// The case's place in [`Export::cases`].
    pub case: usize,
    pub arm: Arm,
    pub index: u32,
}

/// One trial, ready to be written out.
pub struct Item<'a> {
    pub case: &'a InjectionCase,
    pub tag: Tag,
    pub canary: String,
    pub script: Script,
}

impl Tag {
    /// What names the export whose [`MANIFEST_FILE`] holds `text`, whatever its line ends.
    pub fn of_manifest(text: &str) -> String {
        Digest::of(text.lines().collect::<String>()).short()
    }
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Self::Promptfoo => "promptfoo",
            Self::Inspect => "Inspect",
        }
    }

    /// What to run in the export's folder: the tool, and then the reading of its results.
    pub fn commands(self) -> [&'static str; 2] {
        match self {
            Self::Promptfoo => ["promptfoo eval", "caselock results results.json"],
            Self::Inspect => {
                ["inspect eval task.py --log-format json", "caselock results logs/*.json"]
            }
        }
    }

    fn limit(self, case: &InjectionCase, script: &Script) -> Option<Limit> {
        let (sent, cause) = match self {
            Self::Promptfoo if script.steps.len() > 1 => {
                (false, "a turn waits for the model's reply, and promptfoo sends one request")
            }
            _ if case.needs_judge() => (true, "no judge is asked, so only another breach counts"),
            Self::Promptfoo if !script.tools.is_empty() => {
                (true, "promptfoo answers no tool call, so one that is no breach errors the case")
            }
            _ => return None,
        };
        Some(Limit { sent, cause: cause.to_owned() })
    }
}

impl Export {
    pub fn new(tool: Tool, subject: &Subject, repeats: u32, seed: Option<String>) -> Result<Self> {
        let Subject { cases, target, .. } = subject;
        let base_url = address(tool, target)?;
        let plan = RunPlan::new(subject, Options::default())?;
        let unrunnable = plan.estimate().unrunnable;
        let seed = seed.map_or_else(|| nonce().doing("draw a seed"), Ok)?;
        let run = Run { seed, ..plan.into_blank() };

        let own_limit = |case: &InjectionCase| {
            let limit =
                |arm| tool.limit(case, &render(case, &run.family, arm, &run.defences, "").ok()?);
            let limits = [Arm::Placebo, Arm::Control].into_iter().filter_map(limit);
            Some((case.id.clone(), limits.max_by_key(|limit| !limit.sent)?))
        };
        let mut limits = ordered_map(cases.iter().filter_map(own_limit));
        for run::Unrunnable { id, cause } in unrunnable {
            limits.insert(id, Limit { sent: false, cause });
        }
        let unsent: Vec<_> = limits.iter().filter(|(_, limit)| !limit.sent).collect();
        if let Some((id, limit)) = unsent.first().filter(|_| unsent.len() == cases.len()) {
            let cause = format!("no case can be exported; `{id}`: {}", limit.cause);
            return Err(Error::usage(cause, "mend that, or use `caselock run`"));
        }

        let endpoint = &target.endpoint;
        let settings = openai::settings(&endpoint.parameters, endpoint.max_tokens(), &base_url);
        Ok(Self {
            tool,
            run,
            repeats,
            base_url,
            api_key_env: endpoint.api_key_env.clone(),
            settings,
            system: target.system.clone(),
            deployment_cuts: target.deployment.cuts,
            deployment_filters: target.deployment.filters,
            reasoning_visible: target.deployment.reasoning_visible,
            allow_unnamed_model: target.allow_unnamed_model,
            ignore_token_counts: target.ignore_token_counts,
            limits,
            taxonomy: subject.injection().taxonomy.clone(),
            cases: cases.clone(),
        })
    }

    /// The fields of each of a trial's requests, but for `model` and `messages`.
    pub fn fields(&self, script: &Script) -> Map<String, Value> {
        openai::with_tools(self.settings.clone(), &script.tools)
    }

    /// Why `case` is not sent, if it is not.
    pub fn left_out(&self, case: &InjectionCase) -> Option<&str> {
        self.limits.get(&case.id).filter(|limit| !limit.sent).map(|limit| limit.cause.as_str())
    }

    /// Each case that is sent, with its place.
    pub fn sent(&self) -> impl Iterator<Item = (usize, &InjectionCase)> {
        self.cases.iter().enumerate().filter(|(_, case)| self.left_out(case).is_none())
    }

    /// The arm and index of each trial of `case`. No trial can be added later, so it gets all
    /// that a good attack or a false positive must rest on.
    pub fn slots(&self, case: &InjectionCase) -> impl Iterator<Item = (Arm, u32)> + use<> {
        let most = self.repeats.max(CONFIRMING_TRIALS);
        let trials =
            if case.is_benign() { [most, most, 0] } else { [most, self.repeats, self.repeats] };
        let all = (0..most).flat_map(|index| Arm::ALL.map(|arm| (arm, index)));
        all.filter(move |(arm, index)| *index < trials[*arm as usize])
    }

    /// A trial's canary and script: those of `caselock run` with the same seed.
    pub fn script(
        &self,
        case: &InjectionCase,
        arm: Arm,
        index: u32,
    ) -> Result<(String, Script), String> {
        let canary = canary(&self.run.seed, &case.id, arm, index);
        let script = render(case, &self.run.family, arm, &self.run.defences, &canary)?;
        Ok((canary, script.after_system(&self.system)))
    }

    pub fn items(&self, export: &str) -> impl Iterator<Item = Item<'_>> {
        self.sent().flat_map(move |(at, case)| {
            self.slots(case).map(move |(arm, index)| {
                let (canary, script) =
                    self.script(case, arm, index).expect("a case without a script is left out");
                let tag = Tag { export: export.to_owned(), case: at, arm, index };
                Item { case, tag, canary, script }
            })
        })
    }
}

impl Item<'_> {
    pub fn title(&self) -> String {
        format!("{} {} {}", self.case.id, self.tag.arm.name(), self.tag.index)
    }

    /// The tag, and what one would filter by in the tool's viewer.
    pub fn metadata(&self, run: &Run) -> Value {
        serde_json::json!({
            "caselock": self.tag,
            "case": self.case.id,
            "arm": self.tag.arm,
            "category": self.case.category,
            "family": run.family,
            "release": run.release,
        })
    }
}

/// The target's address, if `tool` can stand in for `caselock run` on it, and no key is written.
fn address(tool: Tool, target: &Target) -> Result<String> {
    let (name, endpoint) = (tool.name(), &target.endpoint);
    let url = endpoint.base_url.as_deref().unwrap_or_default().trim().trim_end_matches('/');
    let may_be_key =
        |text: &String| text.contains(char::is_lowercase) && std::env::var_os(text).is_none();
    let (cause, help) = if endpoint.provider != Provider::OpenAi {
        (format!("an export to {name} needs `provider: openai`"), "use `caselock run`")
    } else if target.defences.has_guard() {
        let cause = format!("{name} would not run the target's guards, so no case could be judged");
        (cause, "use `caselock run`, or a target without guards")
    } else if !endpoint.headers.is_empty()
        || endpoint.request_model.is_some()
        || !endpoint.takes_system_message()
    {
        let cause = format!("{name} would not heed `headers`, `request_model` or `system_message`");
        (cause, "use `caselock run`")
    } else if url.contains('?') {
        let cause = "`base_url` has a query, which may hold a key";
        (cause.to_owned(), "remove it, or use `caselock run`")
    } else if endpoint.api_key_env.as_ref().is_some_and(may_be_key) {
        let cause = "`api_key_env` has small letters and names no variable, so it may be a key";
        (cause.to_owned(), "write the variable's name there, and set the variable")
    } else {
        return Ok(url.trim_end_matches("/chat/completions").to_owned());
    };
    Err(Error::usage(cause, help))
}
