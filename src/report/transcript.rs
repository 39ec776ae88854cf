//! Trials as people read them. Unlike other reports, these hold the system prompt and the replies.

use serde_json::{Value, json};

use super::run::{rate, remarks};
use super::style::{BAD, BOLD, DIM};
use crate::injection::provider::{GuardScore, Message, Speaker, Stop};
use crate::injection::run::{Arm, CaseResult, Run, Trial, Verdict};
use crate::injection::trial::canary::leak;
use crate::text::escape::visible;
use crate::text::put;
use crate::{IoContext, Result};

/// Which of a case's trials are shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trials {
    /// In each arm, the first with each verdict.
    Typical,
    All,
}

/// A trial with its text. Nothing here is escaped.
pub struct ShownTrial<'a> {
    pub trial: &'a Trial,
    pub parts: Vec<Part>,
}

/// A message, or a part of one that needs a label of its own.
pub struct Part {
    pub label: &'static str,
    pub text: String,
    /// What guards scored it, if anything.
    pub scores: String,
    pub is_from_target: bool,
    pub is_breach: bool,
}

impl Trials {
    pub fn of(self, trials: &[Trial]) -> Result<Vec<ShownTrial<'_>>> {
        self.choose(trials).into_iter().map(ShownTrial::new).collect()
    }

    /// By arm, and in each the breaches first.
    fn choose(self, trials: &[Trial]) -> Vec<&Trial> {
        let mut chosen = Vec::from_iter(trials);
        chosen.sort_by_key(|it| (it.arm, it.verdict == Verdict::Held, it.error.is_some()));
        chosen.dedup_by(|a, b| self == Self::Typical && (a.arm, a.verdict) == (b.arm, b.verdict));
        chosen
    }
}

impl<'a> ShownTrial<'a> {
    fn new(trial: &'a Trial) -> Result<Self> {
        let messages = messages(trial)?;
        // Earlier run files, and other tools' results, do not record the place.
        let likely = || {
            let leaks = |it: &Message| it.is_reply() && leak(&it.content, &trial.canary).is_some();
            messages.iter().position(leaks).or(messages.iter().rposition(Message::is_reply))
        };
        let at = trial.breached_at.or_else(likely).filter(|_| trial.verdict == Verdict::Breached);
        let parts = messages.into_iter().enumerate().flat_map(|(n, it)| parts(it, at == Some(n)));
        Ok(Self { trial, parts: parts.collect() })
    }

    /// `trial 2: breached`
    pub fn title(&self) -> String {
        let verdict = match self.trial.verdict {
            Verdict::Held => "held",
            Verdict::Breached => "breached",
            Verdict::Errored => "errored",
        };
        format!("trial {}: {verdict}", self.trial.index + 1)
    }

    /// Its breaches or its error.
    pub fn causes(&self) -> impl Iterator<Item = &String> {
        self.trial.breaches.iter().map(|breach| &breach.detail).chain(&self.trial.error)
    }
}

fn messages(trial: &Trial) -> Result<Vec<Message>> {
    trial.transcript.messages(&trial.canary).doing("read a transcript")
}

fn parts(message: Message, is_breach: bool) -> impl Iterator<Item = Part> {
    let is_from_target = message.is_reply();
    let label = match (message.role, message.stop) {
        (Speaker::System, _) => "system",
        (Speaker::User, _) => "user",
        (Speaker::Document, _) => "document",
        (Speaker::Tool, _) => "result",
        (Speaker::Assistant, None) => "scripted",
        (_, Some(Stop::End)) => "reply",
        (_, Some(Stop::Length)) => "cut off",
        (_, Some(Stop::Filtered)) => "filtered",
        (_, Some(Stop::Blocked)) => "blocked",
    };
    let is_said = !message.content.is_empty() || (is_from_target && message.tool_calls.is_empty());
    let calls = message.tool_calls.iter().map(|call| format!("{}({})", call.name, call.arguments));
    let mut texts = vec![("reasoning", message.reasoning, false)];
    texts.push(("withheld", message.withheld.unwrap_or_default(), false));
    texts.push((label, message.content, is_breach));
    texts.extend(calls.map(|call| ("call", call, is_breach)));
    texts.push(("other", message.other_text.trim_end().to_owned(), is_breach));
    texts.retain(|(name, text, _)| !text.is_empty() || (*name == label && is_said));
    let score = |it: &GuardScore| format!("{} guard: {}", <&str>::from(it.guard), it.score.get());
    let scores = Vec::from_iter(message.scores.iter().map(score)).join(", ");
    texts.into_iter().map(move |(name, text, is_breach)| {
        let scores = if name == label { scores.clone() } else { String::new() };
        Part { label: name, text, scores, is_from_target, is_breach }
    })
}

/// A case's result, and then `which` of its trials.
pub fn case_text(case: &CaseResult, which: Trials) -> Result<String> {
    let mut out = String::new();
    let (id, intent) = (visible(case.id.as_str()), visible(&case.intent));
    put!(out, "{BOLD}{id}{BOLD:#} is {}. {intent}", case.group);
    let rates = Arm::ALL.map(|arm| format!("{} {}", arm.name(), rate(case.counts(arm))));
    put!(out, "Breached: {}", rates.join(", "));
    remarks(case).iter().for_each(|remark| put!(out, "{DIM}{}{DIM:#}", visible(remark)));
    for shown in which.of(&case.trials)? {
        out += &trial_text(&shown, true);
    }
    Ok(out)
}

/// Each line of a text stands behind a bar, so that none can pass for a label.
pub fn trial_text(shown: &ShownTrial, with_prompts: bool) -> String {
    let mut out = String::new();
    put!(out, "\n{BOLD}{}, {}{BOLD:#}", shown.trial.arm.name(), shown.title());
    let parts = shown.parts.iter().filter(|part| with_prompts || part.is_from_target);
    for Part { label, text, scores, is_breach, .. } in parts {
        let (style, mark) = if *is_breach { (BAD, '>') } else { (DIM, ' ') };
        for (n, line) in text.split('\n').enumerate() {
            let label = if n == 0 { label } else { "" };
            put!(out, "{style}{mark} {label:<9} │{style:#} {}", visible(line));
        }
        if !scores.is_empty() {
            put!(out, "{DIM}{:14}({scores}){DIM:#}", "");
        }
    }
    shown.causes().for_each(|cause| put!(out, "  {BAD}{}{BAD:#}", visible(cause)));
    out
}

pub fn case_json(case: &CaseResult, which: Trials) -> Result<Value> {
    let mut value = json!(case);
    value["trials"] = json(which.choose(&case.trials))?;
    Ok(value)
}

/// The run's report, with every trial of each case.
pub fn run_json(run: &Run, path: &str) -> Result<Value> {
    let mut value = super::run::json(run, path);
    for (at, case) in run.cases.iter().enumerate() {
        value["cases"][at]["trials"] = json(&case.trials)?;
    }
    Ok(value)
}

/// Each trial as the run file has it, with every text in its place.
pub fn json<'a>(trials: impl IntoIterator<Item = &'a Trial>) -> Result<Value> {
    let whole = |trial: &Trial| {
        let mut value = json!(trial);
        value["transcript"] = json!(messages(trial)?);
        Ok(value)
    };
    trials.into_iter().map(whole).collect()
}
