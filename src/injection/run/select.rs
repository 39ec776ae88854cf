//! The words of `--only`.

use super::Run;
use crate::case::Digest;
use crate::injection::evidence::Group;
use crate::injection::schema::{InjectionCase, Taxonomy};
use crate::{Error, Result, suggest};

const CHANGED: &str = "changed";

/// The cases that any of the words names. Without words, all.
pub(super) struct Selection(Vec<Word>);

enum Word {
    Id(String),
    Category(String),
    Group(Group),
    /// The cases for which the earlier run has no result that still holds.
    Changed,
}

impl Selection {
    /// A word that could mean several things is an ID first, then a category.
    pub fn parse(words: &[String], cases: &[InjectionCase], taxonomy: &Taxonomy) -> Result<Self> {
        let parse = |word: &str| {
            let is = |name: &str| name.eq_ignore_ascii_case(word);
            if cases.binary_search_by(|case| case.id.as_str().cmp(word)).is_ok() {
                Ok(Word::Id(word.to_owned()))
            } else if let Some(category) = taxonomy.categories.keys().find(|name| is(name)) {
                Ok(Word::Category(category.clone()))
            } else if let Some(group) = Group::ALL.into_iter().find(|group| is(group.name())) {
                Ok(Word::Group(group))
            } else if is(CHANGED) {
                Ok(Word::Changed)
            } else {
                let known = Group::ALL.map(Group::name).into_iter().chain([CHANGED]);
                let known = known
                    .chain(taxonomy.categories.keys().map(String::as_str))
                    .chain(cases.iter().map(|case| case.id.as_str()));
                let cause = format!("`{word}` is no case, category or group");
                Err(Error::usage(cause, suggest(word, known)))
            }
        };
        let mut parsed = Vec::new();
        for word in words {
            // An ID may hold a comma itself.
            match parse(word.trim()) {
                Ok(word) => parsed.push(word),
                Err(_) => {
                    for part in word.split(',') {
                        parsed.push(parse(part.trim())?);
                    }
                }
            }
        }
        Ok(Self(parsed))
    }

    pub fn needs_earlier_run(&self) -> bool {
        self.0.iter().any(|word| matches!(word, Word::Group(_) | Word::Changed))
    }

    /// `is_alike` says whether `earlier` had the same model, defences and settings.
    pub fn has(
        &self,
        case: &InjectionCase,
        tested: Digest,
        earlier: Option<&Run>,
        is_alike: bool,
    ) -> bool {
        let before = earlier.and_then(|run| run.case(&case.id));
        let names = |word: &Word| match word {
            Word::Id(id) => case.id.as_str() == id,
            Word::Category(category) => case.category == *category,
            Word::Group(group) => before.is_some_and(|result| result.group == *group),
            Word::Changed => !is_alike || before.is_none_or(|result| result.tested != tested),
        };
        self.0.is_empty() || self.0.iter().any(names)
    }
}
