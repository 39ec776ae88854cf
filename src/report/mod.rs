//! Everything that caselock shows to people and to other programs.

mod aligned;
mod amend;
pub mod audit;
mod carry;
pub mod compare;
pub mod diff;
pub mod evidence;
pub mod findings;
pub mod history;
pub mod html;
pub mod import;
pub mod junit;
pub mod port;
pub mod refusals;
pub mod run;
pub mod run_markdown;
pub mod status;
pub mod style;
mod thresholds;
pub mod transcript;
pub mod tried;
pub mod words;
