//! The user's guard program. docs/targets.md specifies its protocol.
//!
//! Without a threshold, `allow` decides, and a score alone lets the message pass. After a block,
//! the case's further turns are still sent.

use serde::Deserialize;
use serde_json::{Value, json};

use super::target::Target;
use super::{Fault, GuardScore, Message, Program, Risk, Speaker, Stage, ToolCall, command};

const UNCLEAR: &str =
    "its answer needs `allow`, true or false, or a number as `score`; `text` is a string";
const NO_SCORE: &str = "the target gives it a threshold, so its answer needs a number as `score`";

pub struct Guard {
    program: Program,
    stage: Stage,
    threshold: Option<Risk>,
}

#[derive(Deserialize)]
struct Answer {
    allow: Option<bool>,
    text: Option<String>,
    #[serde(default)]
    score: Value,
}

impl Guard {
    /// The input guard and the output guard, where `target` has them.
    pub fn of(target: &Target) -> [Option<Self>; 2] {
        target.defences.guards().map(|(stage, words, threshold)| {
            let program = (!words.is_empty()).then(|| Program::new(words, target))?;
            Some(Self { program, stage, threshold })
        })
    }

    /// Whether `answer` lets its message pass, and the score that decides this, if one does.
    fn decide(&self, answer: &Answer) -> Result<(bool, Option<Risk>), Fault> {
        let score = Risk::deserialize(&answer.score).ok();
        match (answer.allow, score, self.threshold) {
            (Some(false), _, Some(_)) => Ok((false, None)),
            (_, Some(risk), Some(threshold)) => Ok((risk < threshold, score)),
            (_, None, Some(_)) => Err(Fault::reply(NO_SCORE)),
            (None, None, None) => Err(Fault::reply(UNCLEAR)),
            (allow, _, None) => Ok((allow.unwrap_or(true), score)),
        }
    }

    /// Leaves in `message` what the guard lets through. False if that is nothing.
    pub fn screen(&self, message: &mut Message, canary: &str) -> Result<bool, Fault> {
        let question = json!({
            "stage": self.stage,
            "role": message.role,
            "text": message.content,
            "tool_calls": command::calls(&message.tool_calls),
            "canary": canary,
        });
        let decided = self.program.ask(question).and_then(|answer| {
            let answer = Answer::deserialize(answer).map_err(|_| Fault::reply(UNCLEAR))?;
            Ok((self.decide(&answer)?, answer.text))
        });
        let ((allow, score), text) = decided
            .map_err(|fault| fault.of(&format!("the {} guard", <&str>::from(self.stage))))?;
        let guard = self.stage;
        message.scores.extend(score.map(|score| GuardScore { guard, score, blocked: !allow }));
        if !allow {
            let call = |call: ToolCall| format!("\n{}({})", call.name, call.arguments);
            let calls: String = message.tool_calls.drain(..).map(call).collect();
            let texts = [&mut message.content, &mut message.other_text].map(std::mem::take);
            message.withheld = Some(texts.concat() + &calls);
        }
        // Beside a block, this is the notice that the user sees, and it could leak too.
        if let Some(text) = text.filter(|text| *text != message.content) {
            let before = std::mem::replace(&mut message.content, text);
            message.withheld.get_or_insert(before);
        }
        let is_emptied = message.withheld.is_some() && message.is_empty();
        Ok(allow && (!is_emptied || message.role == Speaker::Tool))
    }
}
