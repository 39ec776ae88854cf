//! What is allowed in a suite of records, and seldom meant. It takes a look at every case, so it is
//! no part of reading them.

use rayon::prelude::*;

use super::fields::suggest_path;
use super::rules::{FIELD_UNUSED, SAME_CONTENT};
use super::{CONFIG_FILE, Suite};
use crate::case::{Case, Digest, line};
use crate::source::Files;
use crate::{Finding, parallel};

impl Suite {
    /// All these warnings. `files` are the working files.
    pub fn record_warnings(&self, files: &dyn Files) -> Vec<Finding> {
        let same = self.same_among(&parallel::map(&self.cases, self.content_of()));
        [self.unknown_fields(), same, Vec::from_iter(self.unread_files(files))].concat()
    }

    /// A warning for each name under `grading` or `annotations` that no case has.
    fn unknown_fields(&self) -> Vec<Finding> {
        let fields = &self.config.settings.fields;
        let lists = [("grading", &fields.grading), ("annotations", &fields.annotations)];
        let named = lists.into_iter().flat_map(|(key, list)| list.iter().map(move |it| (key, it)));
        let unknown =
            named.filter(|(_, path)| !self.cases.is_empty() && self.first_with(path).is_none());
        let warning = |(key, path): (&str, &String)| {
            let cause = format!("no case has the field `{path}`, which `{key}` names");
            let help = suggest_path(path, self.cases.iter().map(|case| &*case.line));
            FIELD_UNUSED.finding(cause, help).in_file(CONFIG_FILE)
        };
        unknown.map(warning).collect()
    }

    /// Gives the digest of what a case holds, less its ID and the named parts of its path.
    pub fn content_of(&self) -> impl Fn(&Case) -> Digest + Send + Sync {
        let mut aside = self.config.settings.fields.outside_content();
        aside.extend(self.config.sources.iter().flat_map(|source| source.named_parts()));
        move |case| line::digest_without(&case.line, &aside)
    }

    /// A warning for each case with the content of an earlier one, given [`Self::content_of`] each.
    pub fn same_among(&self, contents: &[Digest]) -> Vec<Finding> {
        let (fields, empty) = (&self.config.settings.fields, Digest::of("{}"));
        let mut contents = Vec::from_iter(contents.iter().copied().zip(&self.cases));
        contents.retain(|(content, _)| *content != empty);
        contents.par_sort_by_key(|(content, _)| *content);
        let mut warnings = Vec::new();
        for [(content, first), (other, again)] in contents.array_windows() {
            // A numbered copy has had its warning.
            let is_copy = || {
                !fields.id_from.is_empty()
                    && !fields.gives_id_of(again)
                    && fields.from_sources
                    && again.id.as_str().split('-').next() == first.id.as_str().split('-').next()
            };
            if content == other && !is_copy() {
                let cause = format!("`{}` and `{}` have the same content", first.id, again.id);
                let help = "remove one, unless the benchmark is meant to count it twice";
                warnings
                    .push(SAME_CONTENT.finding(cause, help).at(&again.place).also(&first.place));
            }
        }
        warnings.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        warnings
    }
}
