use std::path::{Path, PathBuf};

use super::fields::FieldArgs;
use super::output::{self, OutputFormat};
use crate::Result;
use crate::change::{Diff, Side};
use crate::project::{Project, Sides};
use crate::report::diff::Comparison;
use crate::report::html::{self, History};
use crate::text::escape::shell;

/// Show the added, retired and changed cases between two versions, git revisions or files
#[derive(clap::Args)]
#[command(mut_group("fields", |group| group.requires("no_index")))]
pub struct Args {
    /// A version or a git revision, or both sides as `OLD..NEW` [default: the latest release]
    old: Option<String>,
    /// A version or a git revision [default: the working cases]
    new: Option<String>,
    /// OLD and NEW are files or folders, in no suite or repository. Their settings are guessed
    #[arg(long, requires = "new")]
    no_index: bool,
    /// With `--no-index`, take the settings from this file
    #[arg(long, value_name = "FILE", requires = "no_index", conflicts_with = "fields")]
    config: Option<PathBuf>,
    #[command(flatten)]
    shown: Shown,
    #[command(flatten)]
    fields: FieldArgs,
}

#[derive(clap::Args)]
struct Shown {
    /// Show every change in full, where long lists and changes are else cut
    #[arg(long)]
    all: bool,
    /// Keep Markdown within this size [default: 65000, which a forge takes as a comment; none with `--all`]
    #[arg(long, value_name = "BYTES", value_parser = clap::value_parser!(u32).range(2000..))]
    max_bytes: Option<u32>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

/// The two ends of `OLD..NEW`.
pub fn split_range(range: &str) -> Option<[String; 2]> {
    let (old, new) = range.split_once("..")?;
    (!(old.is_empty() || new.is_empty() || new.starts_with('.'))).then(|| [old.into(), new.into()])
}

pub fn run(args: Args, project: &Project) -> Result<()> {
    let Args { mut old, mut new, no_index, config, shown, fields } = args;
    if new.is_none()
        && let Some(ends) = old.as_deref().and_then(split_range)
    {
        [old, new] = ends.map(Some);
    }
    let (old, new) = (old.as_deref(), new.as_deref());
    if let (true, Some(old), Some(new)) = (no_index, old, new) {
        let (paths, config, fields) =
            ([old, new].map(Path::new), config.as_deref(), &fields.into());
        if matches!(shown.format, OutputFormat::Json) {
            return output::print_json(&project.diff_paths(paths, config, fields).noted()?);
        }
        let rest = &format!("caselock diff --no-index {} {} … --all", shell(old), shell(new));
        let report = |old: &Side, new: &Side| shown.report(old, new, rest, &History::default());
        return output::print(&project.with_path_sides(paths, config, fields, report).noted()?);
    }
    let names = String::from_iter(old.iter().chain(&new).map(|side| format!(" {}", shell(side))));
    let rest = &format!("caselock diff{names} --all");
    let report = match shown.format {
        OutputFormat::Json => return output::print_json(&project.diff(old, new).noted()?),
        OutputFormat::Html => {
            project.with_sides(old, new, |Sides { old, new, workspace, releases }| {
                let history = History::of(releases, &workspace.published(releases)?).and(new);
                shown.report(old, new, rest, &history)
            })
        }
        OutputFormat::Text | OutputFormat::Markdown => {
            project.with_bare_sides(old, new, |old, new| {
                shown.report(old, new, rest, &History::default())
            })
        }
    };
    output::print(&report.noted()?)
}

impl Shown {
    /// `rest` is the command that shows what is cut. Only a page shows the `history`.
    fn report(&self, old: &Side, new: &Side, rest: &str, history: &History) -> Result<String> {
        let comparison = Comparison { old, new, diff: &Diff::between(old, new)? };
        let whole = if self.all { usize::MAX } else { 65_000 };
        match self.format {
            OutputFormat::Markdown => {
                comparison.markdown(self.all, rest, self.max_bytes.map_or(whole, |it| it as usize))
            }
            OutputFormat::Html => {
                let limit = if self.all { usize::MAX } else { html::LISTED };
                html::diff(comparison, history, limit, &format!("{rest} --format html"))
            }
            _ => comparison.text(self.all, rest),
        }
    }
}
