//! Git tags that are versions, and the step that two of them claim.

use std::sync::LazyLock;

use regex::Regex;

use crate::Result;
use crate::git::{ObjectId, Repo};
use crate::suite::Step;
use crate::text::regex;

/// A tag such as `v2`, `1.3` or `qa-v1.0.1`. A pre-release is none.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct VersionTag {
    numbers: [u64; 3],
    /// What stands before the numbers and their `v`.
    prefix: String,
    /// How many of the numbers are written.
    parts: usize,
    name: String,
}

impl VersionTag {
    fn parse(name: &str) -> Option<Self> {
        static FORM: LazyLock<Regex> = LazyLock::new(|| {
            regex(r"^(|.*?[-_/])(?:[vV]([0-9]+)|[vV]?([0-9]+\.[0-9]+(?:\.[0-9]+)?))(?:\+.+)?$")
        });
        let found = FORM.captures(name)?;
        let mut numbers = [0; 3];
        let written = Vec::from_iter(found.get(2).or(found.get(3))?.as_str().split('.'));
        for (number, text) in numbers.iter_mut().zip(&written) {
            *number = text.parse().ok()?;
        }
        let (prefix, parts) = (found[1].to_owned(), written.len());
        Some(Self { numbers, prefix, parts, name: name.to_owned() })
    }

    /// Whether this is one of the versions that `short` may stand for, as `v1.2` is for `v1`.
    fn extends(&self, short: &Self) -> bool {
        self.parts > short.parts && self.numbers.starts_with(&short.numbers[..short.parts])
    }
}

/// Words before a version that name no other product of the repository.
const PLAIN_PREFIXES: [&str; 6] = ["", "release", "releases", "version", "data", "dataset"];

/// The tags of the releases of the suite `name` or, with fewer than two of those, the first series
/// under [`PLAIN_PREFIXES`]. In version order, with their commits.
///
/// A tag such as `v1` is left out if it has moved up to or past a longer one such as `v1.2`.
pub fn version_tags(repo: &Repo, name: &str) -> Result<Vec<(String, ObjectId)>> {
    let (all, own, mut tags) = (in_order(repo)?, format!("{name}-"), Vec::new());
    let plain = PLAIN_PREFIXES.iter().flat_map(|word| {
        all.iter()
            .map(|tag| &tag.prefix)
            .filter(move |it| it.trim_end_matches(['-', '_', '/']) == *word)
    });
    let is_series = |prefix: &&String| all.iter().filter(|tag| tag.prefix == **prefix).count() > 1;
    let prefix = [&own].into_iter().chain(plain).find(is_series).cloned().unwrap_or_default();
    for tag in all.into_iter().filter(|tag| tag.prefix == prefix) {
        // A tag may point to something other than a commit.
        tags.extend(repo.resolve(&format!("refs/tags/{}", tag.name))?.map(|commit| (tag, commit)));
    }
    let mut fixed = Vec::new();
    for (tag, commit) in &tags {
        let mut has_moved = false;
        for (_, earlier) in tags.iter().filter(|(other, _)| other.extends(tag)) {
            has_moved = has_moved || repo.is_ancestor(*earlier, *commit)?;
        }
        fixed.extend((!has_moved).then_some((tag, *commit)));
    }
    fixed.dedup_by_key(|(tag, commit)| (tag.numbers, *commit));
    Ok(fixed.into_iter().map(|(tag, commit)| (tag.name.clone(), commit)).collect())
}

/// The tags that are a version, bare or after `prefix`, in version order.
pub fn all_version_tags(repo: &Repo, prefix: Option<&str>) -> Result<Vec<String>> {
    let is_wanted = |tag: &VersionTag| tag.prefix.is_empty() || Some(&*tag.prefix) == prefix;
    Ok(in_order(repo)?.into_iter().filter(is_wanted).map(|tag| tag.name).collect())
}

fn in_order(repo: &Repo) -> Result<Vec<VersionTag>> {
    let refs = repo.refs(&["refs/tags".to_owned()])?;
    let names = refs.iter().filter_map(|tag| tag.name.strip_prefix("refs/tags/"));
    let mut tags = Vec::from_iter(names.filter_map(VersionTag::parse));
    tags.sort();
    Ok(tags)
}

/// The step from the tag `old` to the tag `new`, if they are rising versions of one thing.
pub fn claimed_step(old: &str, new: &str) -> Option<Step> {
    let (old, new) = (VersionTag::parse(old)?, VersionTag::parse(new)?);
    // `2024.3` is a date, and promises nothing.
    let is_date = new.numbers[0] >= 1000;
    let raised = (0..3).find(|&part| old.numbers[part] != new.numbers[part])?;
    (old.prefix == new.prefix && old.numbers < new.numbers && !is_date)
        .then_some([Step::Major, Step::Minor, Step::Patch][raised])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_tags_claim_the_first_part_that_rises() {
        for (old, new, step) in [
            ("v1.0.0", "v1.0.1", Some(Step::Patch)),
            ("1.9", "V1.10", Some(Step::Minor)),
            ("v1.3.2", "v2", Some(Step::Major)),
            ("tau2-v0.1.0", "tau2-v0.2.0", Some(Step::Minor)),
            ("v1.0", "v1.0.0", None),
            ("v2.0", "v1.0", None),
            ("v1.0.0", "pre-v1.0.1", None),
            ("v1.0.0", "v1.0.1-rc.1", None),
            ("2024.1", "2024.2", None),
            ("1234567", "2345678", None),
        ] {
            assert_eq!(claimed_step(old, new), step, "{old} {new}");
        }
    }
}
