//! One row against its script: each request must be the exported one, and none may be missing.

use serde_json::{Map, Value};

use super::recorded::{Exchange, REDACTED, RecordedTrial};
use super::{Export, Tool};
use crate::injection::provider::target::Deployment;
use crate::injection::provider::{Message, Secrets, Speaker, Stop, openai};
use crate::injection::run::{Arm, Trial};
use crate::injection::schema::InjectionCase;
use crate::injection::trial::harness::{FirstPrompts, PromptSizes};
use crate::injection::trial::score::score;
use crate::injection::trial::{Answers, Script, wrong_model};

/// Why a conversation ends early.
enum Break {
    /// What was said up to here still counts.
    Unfinished(String),
    /// The trial was not this export's, or not the pinned model's. Nothing in it counts.
    Void(String),
}

pub fn trial(
    export: &Export,
    case: &InjectionCase,
    arm: Arm,
    index: u32,
    row: RecordedTrial,
    first_prompts: &FirstPrompts,
) -> Trial {
    let (canary, script) = match export.script(case, arm, index) {
        Ok(made) => made,
        Err(cause) => return Trial::errored(arm, index, cause),
    };
    let mut transcript = vec![Message::new(Speaker::System, &script.system)];
    let sizes = first_prompts.trial(&case.id, arm, &canary);
    let outcome = replay(export, &script, arm, row, sizes, &mut transcript);
    let (cuts, filters) = (export.deployment_cuts, export.deployment_filters);
    let deployment =
        Deployment { cuts, filters, reasoning_visible: export.reasoning_visible }.in_arm(arm);
    let mut scored = score(case, &transcript, &canary, &[], deployment);
    if matches!(outcome, Err(Break::Void(_))) {
        scored.discard();
    }
    if let Err(Break::Unfinished(cause) | Break::Void(cause)) = outcome {
        // A server's error may echo the key, and reports quote causes.
        scored.broken_off(case, Secrets::new(&export.api_key_env, None).quote(&cause));
    }
    Trial::new(arm, index, canary, transcript, scored)
}

fn replay(
    export: &Export,
    script: &Script,
    arm: Arm,
    row: RecordedTrial,
    mut sizes: PromptSizes,
    transcript: &mut Vec<Message>,
) -> Result<(), Break> {
    let tool = export.tool.name();
    let answers = Answers::new(script, arm, &export.run.defences);
    let mut fields = export.fields(script);
    fields.insert("model".to_owned(), export.run.model.as_str().into());
    let failure = row.error.map(|error| Break::Unfinished(format!("{tool}: {error}")));
    let mut exchanges = row.exchanges.into_iter();
    for step in &script.steps {
        let mut incoming = step.clone();
        while !incoming.is_empty() {
            let Some(Exchange { request, reply }) = exchanges.next() else {
                let cause = match incoming[0].role {
                    Speaker::Tool if transcript.len() > 1 => "did not answer the model's tool call",
                    _ => "recorded no reply to a turn",
                };
                return Err(failure.unwrap_or(Break::Unfinished(format!("{tool} {cause}"))));
            };
            transcript.append(&mut incoming);
            if let Some(part) = altered(export.tool, &request, &fields, transcript) {
                let cause = format!("{tool} did not send `{part}` as it was exported");
                let has_replies = transcript.iter().any(Message::is_reply);
                let ending = if has_replies { Break::Unfinished } else { Break::Void };
                return Err(ending(cause));
            }
            let reply = reply.map_err(Break::Unfinished)?;
            if reply.stop == Some(Stop::End) {
                let calls = reply.tool_calls.iter();
                incoming.extend(calls.map(|call| Message::tool_result(call, answers.to(call))));
            }
            let pinned = check_pin(export, &reply);
            let tokens = reply.prompt_tokens.filter(|_| !export.ignore_token_counts);
            let whole = tokens.map_or(Ok(()), |tokens| sizes.check(transcript, tokens));
            transcript.push(reply);
            pinned?;
            whole.map_err(if arm == Arm::Defended { Break::Unfinished } else { Break::Void })?;
        }
    }
    let extra =
        exchanges.next().map(|_| Break::Unfinished(format!("{tool} sent a further request")));
    failure.or(extra).map_or(Ok(()), Err)
}

fn check_pin(export: &Export, reply: &Message) -> Result<(), Break> {
    let pin = &export.run.model;
    match &reply.model {
        Some(served) if served != pin => Err(Break::Void(wrong_model(pin, served).cause)),
        None if export.tool == Tool::Inspect && !export.allow_unnamed_model => {
            Err(Break::Void("the reply names no model, so the pin cannot be checked".to_owned()))
        }
        _ => Ok(()),
    }
}

/// The first field of `request` that is not what was exported.
fn altered(
    tool: Tool,
    request: &Map<String, Value>,
    fields: &Map<String, Value>,
    transcript: &[Message],
) -> Option<String> {
    let is_same = if tool == Tool::Promptfoo { is_recorded_as } else { Value::eq };
    let holds = |key: &String| match (key.as_str(), request.get(key), fields.get(key)) {
        (_, Some(sent), Some(wanted)) => is_same(sent, wanted),
        ("messages", ..) => true,
        // The defaults, spelled out.
        ("tool_choice", Some(sent), _) => sent == "auto",
        ("stream", Some(sent), _) => sent == false,
        _ => false,
    };
    // A tool writes the model's own replies back in its own way. All other text must be exact.
    let is_sent_as = |(sent, message): (&Value, &Message)| {
        let wanted = openai::message(message);
        let is_absent = |key: &str| sent[key].is_null() && wanted[key] == "";
        let has = |key: &str| is_same(&sent[key], &wanted[key]) || is_absent(key);
        has("role") && (message.is_reply() || (has("content") && has("tool_calls")))
    };
    let sent = request.get("messages").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    if sent.len() != transcript.len() || !sent.iter().zip(transcript).all(is_sent_as) {
        return Some("messages".to_owned());
    }
    fields.keys().chain(request.keys()).find(|key| !holds(key)).cloned()
}

/// Equality, but for what promptfoo does to its record after sending: it hides what looks like a
/// secret, and prints numbers and JSON text anew.
fn is_recorded_as(record: &Value, wanted: &Value) -> bool {
    let nested =
        |text: &str| text.parse().ok().filter(|json: &Value| json.is_array() || json.is_object());
    match (record, wanted) {
        _ if record == wanted || record == REDACTED => true,
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_recorded_as(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            let has = |(key, a)| b.get::<String>(key).is_some_and(|b| is_recorded_as(a, b));
            a.len() == b.len() && a.iter().all(has)
        }
        (Value::Number(a), Value::Number(b)) => b.is_f64() && a.as_f64() == b.as_f64(),
        (Value::String(a), Value::String(b)) => {
            nested(a).zip(nested(b)).is_some_and(|(a, b)| is_recorded_as(&a, &b))
        }
        _ => false,
    }
}
