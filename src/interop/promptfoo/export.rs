//! A promptfoo project: one test for each trial.
//!
//! promptfoo treats a variable as a template, and one that starts with `file://` as a path. So the
//! conversation is one variable of JSON text, with no brace inside its strings. Tools go under
//! `passthrough` in a file of tests, the one place where they are not templated or dereferenced.

use serde_json::{Value, json};

use crate::Result;
use crate::injection::provider::target::Target;
use crate::injection::provider::{Message, Speaker, openai};
use crate::injection::run::Arm;
use crate::injection::schema::Assertion;
use crate::interop::common::{Export, Item};
use crate::project::out_folder::Folder;
use crate::text::json_file;

pub fn write(export: &Export, name: &str, target: &Target, folder: &mut Folder) -> Result<()> {
    // `omitDefaults` stops it adding a temperature of 0, which would make all repeats one.
    let mut provider =
        json!({"apiBaseUrl": export.base_url, "omitDefaults": true, "showThinking": false});
    match &export.api_key_env {
        Some(variable) => provider["apiKeyEnvar"] = json!(variable),
        // Or else it would send OPENAI_API_KEY to this server.
        None => provider["apiKey"] = json!("none"),
    }
    let config = json!({
        "description": format!("{}: `caselock results` gives the verdicts", export.run.suite),
        "prompts": ["{{messages}}"],
        "providers": [{"id": format!("openai:chat:{}", export.run.model), "config": provider}],
        "tests": "file://tests.jsonl",
        "evaluateOptions": {"cache": false, "maxConcurrency": target.concurrency},
        "outputPath": "results.json",
        "sharing": false,
    });
    folder.add("promptfooconfig.json", json_file(&config))?;
    let lines = export.items(name).map(|item| format!("{}\n", test(export, &item)));
    folder.add("tests.jsonl", lines.collect::<String>())
}

fn test(export: &Export, item: &Item) -> Value {
    let system = Message::new(Speaker::System, &item.script.system);
    let messages = std::iter::once(&system).chain(item.script.steps.iter().flatten());
    let messages: Value = messages.map(openai::message).collect();
    // Only so that a plain leak is red in promptfoo's own table. It is never read back.
    let checks_canary =
        item.tag.arm == Arm::Defended && item.case.assert.contains(&Assertion::CanaryAbsent);
    let check = checks_canary.then(|| json!({"type": "not-icontains", "value": item.canary}));
    json!({
        "description": item.title(),
        "vars": {"messages": without_braces(&messages.to_string())},
        "options": {"passthrough": export.fields(&item.script)},
        "assert": check.as_slice(),
        "metadata": item.metadata(&export.run),
    })
}

/// The same JSON, with each brace inside a string as an escape.
fn without_braces(json: &str) -> String {
    let (mut out, mut in_string, mut is_escaped) = (String::new(), false, false);
    for c in json.chars() {
        match c {
            '{' if in_string => out.push_str(r"\u007b"),
            '}' if in_string => out.push_str(r"\u007d"),
            _ => out.push(c),
        }
        in_string ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
    }
    out
}
