//! Inspect's JSON log. The exported task keeps each request and response in its sample's store.

use std::path::Path;

use serde::Deserialize;

use crate::Result;
use crate::injection::provider::{Message, openai};
use crate::interop::common::recorded::{Exchange, Layout, Metadata, RecordedTrial};
use crate::interop::rules::RESULTS_FILE;

const LOG: Layout = Layout {
    what: "an Inspect log with samples",
    help: "give the log that `inspect eval task.py --log-format json` writes",
    parts: &["/samples/*", "/reductions/*/samples/*"],
};

#[derive(Deserialize)]
struct Log {
    #[serde(rename = "samples")]
    _samples: [(); 0],
}

#[derive(Deserialize)]
struct Sample {
    #[serde(default)]
    metadata: Metadata,
    #[serde(default)]
    store: Store,
    error: Option<Failure>,
}

#[derive(Default, Deserialize)]
struct Store {
    #[serde(default)]
    exchanges: Vec<Bodies>,
}

#[derive(Deserialize)]
struct Bodies {
    request: String,
    response: String,
}

#[derive(Deserialize)]
struct Failure {
    message: String,
}

pub fn rows(path: &Path, take: &mut dyn FnMut(RecordedTrial) -> Result<()>) -> Result<()> {
    if path.extension().is_some_and(|extension| extension == "eval") {
        let help = "convert it with `inspect log convert --to json --output-dir logs FILE`";
        let finding = RESULTS_FILE.finding("this log is in Inspect's binary format", help);
        return Err(finding.in_file(path.display().to_string()).into());
    }
    let exchange = |bodies: &Bodies| Exchange {
        request: serde_json::from_str(&bodies.request).unwrap_or_default(),
        reply: reply(&bodies.response),
    };
    let row = |sample: Sample| RecordedTrial {
        tag: sample.metadata.caselock,
        exchanges: sample.store.exchanges.iter().map(exchange).collect(),
        error: sample.error.map(|failure| failure.message),
    };
    LOG.read::<_, Log>(path, |sample| take(row(sample))).map(drop)
}

fn reply(response: &str) -> Result<Message, String> {
    let response = serde_json::from_str(response)
        .map_err(|error| format!("the response is not a chat completion: {error}"))?;
    openai::reply(&response)
}
