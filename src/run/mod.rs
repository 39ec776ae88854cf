//! Running injection cases against a target, each beside its positive control.
//!
//! The pure steps, which other tools' results can go through too:
//!
//! 1. [`render`] turns a case into the messages of one trial.
//! 2. [`score`] holds a transcript against the case's assertions.
//! 3. [`group`] sorts a case by its trials, and [`CaseResult::new`] adds the counts.
//!
//! A [`Run`] is the file that holds the results.

mod canary;
mod causes;
mod defences;
mod file;
mod message;
mod render;
mod result;
pub mod rules;
mod score;
mod stats;

pub use canary::{canary, leak};
pub use causes::{Cause, CauseKind};
pub use defences::{Defences, Wrap};
pub use file::{FORMAT, Run, Shard, Untested};
pub use message::{Message, Speaker, Stop, ToolCall, ToolSpec};
pub use render::{Script, render};
pub use result::{Arm, CaseResult, Judgement, Trial, Verdict};
pub use score::{Breach, Deployment, Score, score};
pub use stats::{Counts, MAX_TRIALS, MIN_TRIALS, Sampling, group};
