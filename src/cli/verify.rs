use serde_json::json;

use super::output::TextOrJson;
use crate::Result;
use crate::fetch::LOCK_FILE;
use crate::project::{Assurance, EntrySummary, Project, Verified};
use crate::release::store::FileCount;
use crate::report::style::{GOOD, NOTE};
use crate::text::count;

/// Verify files, digests, the log and signatures, and tags where there are any
///
/// It needs no git, and works on an unpacked archive. Only with a checkpoint does it call a
/// release authentic.
#[derive(clap::Args)]
pub struct Args {
    /// One release, or `latest` [default: all]
    #[arg(value_name = "VERSION")]
    release: Option<String>,
    /// Also make each release again from its cases, as the hooks do, and compare every byte.
    /// Fails unless each file in Git LFS is at hand
    #[arg(long)]
    deep: bool,
    #[command(flatten)]
    output: TextOrJson,
}

pub fn run(args: Args, project: &Project) -> Result<()> {
    let verified = project.verify(args.release.as_deref(), args.deep).noted()?;
    let Verified { entries, checkpoint, assurance, files } = &verified;
    let verdict = match assurance {
        Assurance::Lock => {
            format!("{GOOD}Intact{GOOD:#}: the log holds the checkpoint of {LOCK_FILE}.")
        }
        Assurance::Checkpoint => {
            format!("{GOOD}Intact and authentic{GOOD:#}: your checkpoint vouches for it.")
        }
        Assurance::Keys => format!(
            "{GOOD}Intact and authentic{GOOD:#}: newer than your checkpoint, and signed by keys that follow from it."
        ),
        Assurance::None => format!(
            "{NOTE}Intact{NOTE:#}, and signed by the keys above. Without a checkpoint, nothing shows whose they are.\n\
             If you trust them, keep this outside the repository:\n  git config --add caselock.checkpoint {checkpoint}"
        ),
    };
    let json = json!({ "ok": true, "authentic": verified.is_authentic(), "checkpoint": checkpoint, "entries": entries, "files": files, "redacted": verified.redacted() });
    args.output.print(&json, || {
        let entries = String::from_iter(entries.iter().map(EntrySummary::text));
        format!("{entries}{}{verdict}\n", files_line(*files))
    })
}

fn files_line(FileCount { hashed, unseen }: FileCount) -> String {
    match (hashed, unseen) {
        (0, 0) => String::new(),
        (_, 0) => format!("Hashed {} of the cases.\n", count(hashed, "file")),
        _ => format!(
            "Hashed {} of the cases, and {NOTE}could not see {unseen}{NOTE:#} that only Git LFS holds: run `git lfs fetch --all`.\n",
            count(hashed, "file")
        ),
    }
}
