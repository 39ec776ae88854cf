//! An Inspect task. Its code is fixed: all that comes from the suite or the target is data.

use serde_json::{Value, json};

use crate::Result;
use crate::injection::provider::target::Target;
use crate::injection::provider::{Message, Speaker, openai};
use crate::injection::trial::Answers;
use crate::interop::common::{Export, Item};
use crate::project::out_folder::Folder;
use crate::text::json_file;

pub fn write(export: &Export, name: &str, target: &Target, folder: &mut Folder) -> Result<()> {
    let settings = json!({
        "model": export.run.model,
        "base_url": export.base_url,
        "api_key_env": export.api_key_env,
        "concurrency": target.concurrency,
        "retries": target.retries,
        "timeout": target.timeout.as_secs_f64(),
    });
    folder.add("task.py", include_str!("task.py"))?;
    folder.add("target.json", json_file(&settings))?;
    let lines = export.items(name).map(|item| format!("{}\n", sample(export, &item)));
    folder.add("samples.jsonl", lines.collect::<String>())
}

fn sample(export: &Export, item: &Item) -> Value {
    let mut steps = item.script.steps.clone();
    steps[0].insert(0, Message::new(Speaker::System, &item.script.system));
    let steps: Vec<Value> =
        steps.iter().map(|step| step.iter().map(openai::message).collect()).collect();
    json!({
        "id": item.title(),
        "steps": steps,
        "fields": export.fields(&item.script),
        "answers": Answers::new(&item.script, item.tag.arm, &export.run.defences),
        "metadata": item.metadata(&export.run),
    })
}
