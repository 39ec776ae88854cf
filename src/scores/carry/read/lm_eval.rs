//! The `MODEL/samples_TASK_TIME.jsonl` that lm-evaluation-harness writes with `--log_samples`.
//!
//! It has a line for each document and filter, with `doc_id`, the document's position in the task,
//! `doc`, `filter`, `metrics`, and a field for each of those metrics.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::log::{Log, Sample};
use super::{Harness, Row};
use crate::Finding;
use crate::case::{Node, json};
use crate::scores::carry::rules::RESULTS_UNREADABLE;

/// In a log from before `metrics`, every other field is one.
const NO_METRICS: [&str; 6] =
    ["doc_id", "target", "filter", "doc_hash", "prompt_hash", "target_hash"];

static FILE_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let form = r"^(?:samples_(.+)|results)_(\d{4}-\d\d-\d\dT[\d.-]*\d)\.json";
    Regex::new(form).expect("the pattern is fixed")
});

/// Whether this is the `results_TIME.json` beside the samples, which has only totals.
pub fn is_summary(file_name: &str) -> bool {
    file_name.starts_with("results_")
        && file_name.ends_with(".json")
        && FILE_NAME.is_match(file_name)
}

fn task_and_time(path: &Path) -> Option<(&str, &str)> {
    let parts = FILE_NAME.captures(path.file_name()?.to_str()?)?;
    Some((parts.get(1)?.as_str(), parts.get(2)?.as_str()))
}

/// Whether one run wrote both files, for two of its tasks.
pub fn are_one_run(one: &Path, other: &Path) -> bool {
    let is_one_time = |(a, b): ((_, _), (_, _))| a.1 == b.1;
    one.parent() == other.parent()
        && task_and_time(one).zip(task_and_time(other)).is_some_and(is_one_time)
}

pub fn is_sample(row: &Node) -> bool {
    row.get("doc_id").is_some() && row.get("doc").is_some_and(|doc| doc.as_map().is_some())
}

pub fn sample(mut row: Node) -> Result<Sample, Finding> {
    let text = row.remove("doc").map(Box::new);
    let field = |name| row.get(name).and_then(Node::as_text);
    let metrics: Vec<&str> = match row.get("metrics").and_then(Node::as_list) {
        Some(names) => names.iter().filter_map(Node::as_text).collect(),
        None => {
            let keys = row.members().iter().map(|member| member.key.as_str());
            keys.filter(|key| !NO_METRICS.contains(key) && field(key).is_some()).collect()
        }
    };
    let name = |metric: &str| match field("filter") {
        None | Some("none") => metric.to_owned(),
        Some(filter) => format!("{metric},{filter}"),
    };
    let score = |metric: &str| {
        let cause = || format!("the sample lists the metric `{metric}`, and does not have it");
        let lacking =
            || RESULTS_UNREADABLE.finding(cause(), "give the log as the harness wrote it");
        Ok((name(metric), row.get(metric).ok_or_else(|| lacking().on_line(row.line))?.clone()))
    };
    let id = field("doc_id").unwrap_or_default().into();
    Ok(Sample {
        scores: metrics.into_iter().map(score).collect::<Result<_, Finding>>()?,
        row: Row {
            line: Some(row.line),
            id,
            is_id_number: true,
            is_id_made: false,
            epoch: None,
            score: None,
            has_error: false,
            text,
        },
    })
}

pub fn log(path: &Path, samples: Vec<Sample>) -> Log {
    let task = task_and_time(path).map(|(task, _)| task.to_owned());
    let folder = path.parent().and_then(Path::file_name).filter(|_| task.is_some());
    let model = folder.map(|name| name.to_string_lossy().into_owned());
    let is_model_stated = model.is_some() && stated_model(path) == model;
    Log { harness: Harness::LmEval, model, is_model_stated, task, samples }
}

/// The folder's name that the run's summary gives. Without `model_args`, the harness makes one up.
fn stated_model(samples: &Path) -> Option<String> {
    let path = samples.with_file_name(format!("results_{}.json", task_and_time(samples)?.1));
    let summary = json::parse(&std::fs::read_to_string(path).ok()?, 1).ok()?;
    let arguments = summary.get("config")?.get("model_args")?;
    let has_arguments = !arguments.is_blank() && arguments.as_map().is_none_or(|it| !it.is_empty());
    summary.get("model_name_sanitized")?.as_text().filter(|_| has_arguments).map(Into::into)
}
