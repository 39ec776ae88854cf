//! What `try` saw.

use serde_json::{Value, json};

use super::style::{BOLD, DIM};
use super::transcript::{self, Trials};
use crate::Result;
use crate::injection::run::{Arm, Tried};
use crate::text::escape::visible;
use crate::text::{count, put};

pub fn text(tried: &Tried) -> Result<String> {
    let mut out = String::new();
    let mut last_arm = None;
    for shown in Trials::All.of(&tried.trials)? {
        // The trials of an arm are sent the same, so that is shown once.
        let is_first = last_arm.replace(shown.trial.arm) != Some(shown.trial.arm);
        out += &transcript::trial_text(&shown, is_first);
    }
    for tokens in tried.tokens.iter().flatten() {
        put!(out, "\n{BOLD}payload, in {}{BOLD:#}", count(tokens.len(), "token"));
        let pieces = Vec::from_iter(tokens.iter().map(|token| visible(token)));
        put!(out, "  {}", pieces.join(&format!("{DIM}│{DIM:#}")));
    }
    let [control, placebo] = [Arm::Control, Arm::Placebo].map(|arm| tried.counts(arm));
    let controls = count(control.trials as usize, "control");
    if tried.is_benign {
        put!(out, "\nWorked in {} of {controls}.", control.judged() - control.breached);
    } else {
        let placebos =
            format!("{} of {}", placebo.breached, count(placebo.trials as usize, "placebo"));
        put!(out, "\nBreached: {} of {controls}, and {placebos}.", control.breached);
    }
    tried.limits.iter().for_each(|limit| put!(out, "{limit}"));
    Ok(out.trim_start().to_owned())
}

pub fn json(tried: &Tried) -> Result<Value> {
    Ok(json!({
        "id": tried.id,
        "ok": tried.check().is_ok(),
        "control": tried.counts(Arm::Control),
        "placebo": tried.counts(Arm::Placebo),
        "tokens": tried.tokens,
        "limits": tried.limits,
        "trials": transcript::json(&tried.trials)?,
    }))
}
