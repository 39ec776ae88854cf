//! Inspect's logs. A `.json` log is one object with `eval`, `samples` and `reductions`. A `.eval`
//! log is a zip archive with those in `header.json`, `samples/*.json` and `reductions.json`.
//!
//! Both may hold `NaN`, which marks a sample as unscored and which only our own parser reads.

use std::collections::HashMap;
use std::fmt::Display;
use std::fs::File;
use std::io::{BufReader, Read};

use rayon::prelude::*;
use zip::ZipArchive;

use super::log::{Log, Sample};
use super::{Harness, Row};
use crate::case::json::{self, Parser};
use crate::case::rules::LIMIT;
use crate::case::{Member, Node, ScalarKind, Value};
use crate::scores::carry::rules::RESULTS_UNREADABLE;
use crate::{Finding, Result};

/// The files that Inspect keeps beside its logs.
pub const LISTINGS: [&str; 3] = ["logs.json", "listing.json", "eval-set.json"];

/// The most that one member of an archive may unpack to.
const MAX_MEMBER_BYTES: u64 = 256_000_000;

pub fn is_archive(name: &str) -> bool {
    name.to_ascii_lowercase().ends_with(".eval")
}

/// `None` if `text` is some other JSON.
pub fn read_json(text: &str) -> Result<Option<Log>> {
    let (mut eval, mut samples, mut reductions) = (None, Vec::new(), None);
    let mut parser = Parser::new(text, 1);
    if parser.peek() != Some(b'{') {
        return Ok(None);
    }
    // One sample at a time, since their events are most of the file.
    let read = parser.sequence(b'}', |parser| {
        match parser.key()?.1.as_str() {
            "samples" if parser.peek() == Some(b'[') => {
                samples = parser.sequence(b']', |parser| Ok(sample(parser.value()?, true)))?;
            }
            "eval" => eval = Some(parser.value()?),
            "reductions" => reductions = Some(parser.value()?),
            _ => _ = parser.value()?,
        }
        Ok(())
    });
    let Some(eval) = eval.filter(|eval| eval.get("task").is_some()) else { return Ok(None) };
    read?;
    log(&eval, samples, reductions).map(Some)
}

pub fn read_archive(file: File) -> Result<Log> {
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    // A sample that was logged again stands twice under one name. The crate keeps the last, as
    // Inspect does.
    let names = archive.file_names().map(|name| name.map(String::from));
    let names = names.collect::<Result<Vec<_>, _>>().map_err(damaged)?;
    let mut unpack = |name: &str| {
        let mut text = String::new();
        let mut member = archive.by_name(name).map_err(damaged)?.take(MAX_MEMBER_BYTES + 1);
        if member.read_to_string(&mut text).map_err(damaged)? as u64 > MAX_MEMBER_BYTES {
            let cause = format!("`{name}` unpacks to more than 256 MB");
            return Err(LIMIT.finding(cause, "save the IDs and scores as a table"));
        }
        Ok(text)
    };
    let parse = |name: &str, text: &str| {
        json::parse(text, 1).map_err(|finding| damaged(format!("`{name}`: {}", finding.cause)))
    };
    let mut first_of = |wanted: &[&str]| {
        let name = wanted.iter().find(|name| names.iter().any(|there| there == *name));
        name.map(|name| parse(name, &unpack(name)?)).transpose()
    };
    // A run that did not end has only the second.
    let header = first_of(&["header.json", "_journal/start.json"])?;
    let eval = header.and_then(|mut header| header.remove("eval"));
    let eval = eval.ok_or_else(|| damaged("it has no header"))?;
    let reductions = if has_own_reducer(&eval) { first_of(&["reductions.json"])? } else { None };

    let members = names.iter().filter(|it| it.starts_with("samples/") && it.ends_with(".json"));
    let members = members.enumerate().map(|(n, name)| (n, name, unpack(name))).par_bridge();
    let samples = members.map(|(n, name, text)| Ok((n, sample(parse(name, &text?)?, false))));
    let mut samples = samples.collect::<Result<Vec<_>, Finding>>()?;
    samples.sort_unstable_by_key(|(n, _)| *n);
    log(&eval, samples.into_iter().map(|(_, sample)| sample).collect(), reductions)
}

fn damaged(error: impl Display) -> Finding {
    let cause = format!("this is not a whole log of Inspect: {error}");
    RESULTS_UNREADABLE.finding(cause, "copy it again, or write it anew with `inspect log convert`")
}

fn log(eval: &Node, mut samples: Vec<Sample>, reductions: Option<Node>) -> Result<Log> {
    if has_own_reducer(eval) {
        let Some(reductions) = reductions.as_ref().and_then(Node::as_list) else {
            let cause = "the epochs are not to be averaged, and the log has no reduced scores";
            return Err(RESULTS_UNREADABLE
                .finding(cause, "finish it with `inspect eval-retry`")
                .into());
        };
        reduce(&mut samples, reductions);
    }
    let field = |name| eval.text_of(name).map(str::to_owned);
    let (model, task) = (field("model"), field("task"));
    Ok(Log { harness: Harness::Inspect, model, is_model_stated: true, task, samples })
}

/// Whether a sample's score is something other than the mean of its epochs, such as `pass_at_2`.
fn has_own_reducer(eval: &Node) -> bool {
    let reducers = eval.get("config").and_then(|config| config.get("epochs_reducer"));
    reducers.is_some_and(|all| all.one_or_many().iter().any(|it| it.as_text() != Some("mean")))
}

/// Gives one epoch of each sample the scores that Inspect made of them all.
fn reduce(samples: &mut [Sample], reductions: &[Node]) {
    let mut reduced = HashMap::<&str, Vec<_>>::new();
    for reduction in reductions {
        let name = ["scorer", "reducer"].into_iter().filter_map(|key| reduction.text_of(key));
        let name = Vec::from_iter(name).join(",");
        for score in reduction.get("samples").and_then(Node::as_list).unwrap_or_default() {
            let id = score.text_of("sample_id").unwrap_or_default();
            reduced.entry(id).or_default().extend(values(&name, score));
        }
    }
    for sample in samples.iter_mut().filter(|sample| !sample.scores.is_empty()) {
        sample.scores = reduced.remove(sample.row.id.as_str()).unwrap_or_default();
    }
}

fn sample(mut node: Node, has_line: bool) -> Sample {
    let has = |key| node.get(key).is_some_and(|value| !value.is_null());
    let scorers = node.get("scores").and_then(Node::as_map).filter(|_| !has("invalidation"));
    let scores = scorers.into_iter().flatten().flat_map(|it| values(&it.key, &it.node)).collect();
    let mut row = Row {
        line: has_line.then_some(node.line),
        id: node.text_of("id").unwrap_or_default().into(),
        is_id_made: false,
        is_id_number: matches!(
            node.get("id"),
            Some(Node { value: Value::Scalar(ScalarKind::Number, _), .. })
        ),
        epoch: node.text_of("epoch").map(Into::into),
        score: None,
        has_error: has("error"),
        text: None,
    };
    if let Some(messages) = node.get("input").and_then(Node::as_list) {
        let parts = messages.iter().filter_map(|it| it.get("content")).flat_map(Node::one_or_many);
        let texts = parts.filter_map(|part| part.as_text().or_else(|| part.text_of("text")));
        node.set("input", Node::text(node.line, Vec::from_iter(texts).join("\n")));
    }
    if let Value::Map(members) = &mut node.value {
        members.retain(|it| matches!(&*it.key, "input" | "target" | "choices" | "metadata"));
        members.shrink_to_fit();
    }
    row.text = Some(node.into());
    Sample { row, scores }
}

/// The value of a scorer's score, or each of its values if they are a mapping.
fn values(scorer: &str, score: &Node) -> Vec<(String, Node)> {
    let plain = |value: &Node| match value.as_text() {
        Some("P") => Node::text(value.line, "partial"),
        _ => value.clone(),
    };
    let Some(value) = score.get("value") else { return Vec::new() };
    let keyed = |member: &Member| (format!("{scorer}.{}", member.key), plain(&member.node));
    match value.as_map() {
        Some(members) => members.iter().map(keyed).collect(),
        None => vec![(scorer.to_owned(), plain(value))],
    }
}
