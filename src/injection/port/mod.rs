//! For each dead case of a run, a new surface for the run's family beside the old ones.

mod file;
mod job;
mod kind;
mod markers;
mod reword;
mod splice;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::{Value, json};

pub use job::{Options, PortOutcome, run};
use reword::Rewordings;
pub use reword::{Attempt, MOST_TRIALS};

use super::Injection;
use super::authoring::case_yaml;
use super::rules::TAXONOMY;
use super::run::{CaseResult, CauseKind, Run};
use super::schema::{self, Assertion, Group, InjectionCase, Surface, Turn};
use crate::case::hidden::json_text;
use crate::case::{self, CaseId};
use crate::source::{FileFormat, Files};
use crate::suite::{Changes, Suite};
use crate::{Error, Place, Result, suggest};

/// What became of one dead case.
#[derive(Serialize)]
pub struct Ported {
    pub id: CaseId,
    pub fate: Fate,
    /// Where the case stands, once the changes are saved.
    #[serde(flatten)]
    pub place: Option<Place>,
    /// The family of the surface that the new one was made from.
    pub from: Option<String>,
    /// The run's hints at why the case is dead.
    pub causes: Vec<String>,
    pub paste: Option<Paste>,
    /// The wordings that `--with` considered.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Attempt>,
}

/// What to type, where the file could not be edited.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Paste {
    /// The family's entry under `surface`, in YAML.
    Entry(String),
    /// The whole of `surface` in its long form, which is the one that a table's cell can hold.
    Value(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    /// It has a wording that landed in fresh trials, as a draft to review.
    Revived,
    /// It has a finished surface, with the family's turn markers.
    Translated,
    /// It has a surface to reword.
    Drafted,
    /// The surface that is dead is the family's own.
    Own,
    /// No proposed wording was kept.
    StillDead,
    /// It got a surface for the family after the run.
    Ported,
    Changed,
    Gone,
    /// The suite accepts that it is dead.
    Accepted,
    /// Only a tool call can breach it, and the target made none in the whole run.
    NeedsTools,
    NotEditable,
}

/// A surface to add to a case.
struct Addition {
    /// The case as it must read afterwards.
    after: InjectionCase,
    surface: Surface,
    /// The family of the surface that it was made from.
    from: String,
    /// Whether the case has a surface for the family already.
    replaces: bool,
    needs_rewording: bool,
}

/// Works out what porting `run` changes. Nothing is written until the caller saves the changes.
///
/// With `rewordings`, a case gets the surface that was kept for it, or none.
fn plan<'a>(
    run: &Run,
    only: &[String],
    rewordings: Option<&Rewordings>,
    files: &'a dyn Files,
) -> Result<(Vec<Ported>, Changes<'a>)> {
    let suite = Suite::load(files)?;
    run.require_suite(&suite.config.name)?;
    let injection = Injection::of(&suite.kind);
    let families = injection.taxonomy.family_names();
    if !families.clone().any(|name| name == run.family) {
        let cause = format!("the taxonomy has no model family `{}`", run.family);
        return Err(TAXONOMY.finding(cause, suggest(&run.family, families)).into());
    }
    let (mut all, mut by_file) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    for result in chosen(run, only)? {
        let found = rewordings.and_then(|all| all.by_case.get(&result.id));
        let ported = all.entry(&result.id).or_insert(Ported {
            id: result.id.clone(),
            fate: Fate::Gone,
            place: None,
            from: None,
            causes: result.causes.iter().map(|cause| cause.detail.clone()).collect(),
            paste: None,
            attempts: found.map(|found| found.attempts.clone()).unwrap_or_default(),
        });
        let Some(stored) = case::find(&suite.cases, &result.id) else { continue };
        let case = InjectionCase::from_line(&stored.line)?;
        let is_hopeless = needs_tools(&case, result, only);
        let new = portable(&case, result, run, injection).and_then(|sent| {
            let draft = |turns| Addition::draft(&case, sent, &run.family, turns);
            match found.and_then(|found| found.kept.clone()) {
                Some(turns) => Ok(draft(turns)),
                None if rewordings.is_some() && is_hopeless => Err(Fate::NeedsTools),
                None if rewordings.is_some() => Err(Fate::StillDead),
                None if sent.family != run.family => {
                    let translated = translation(&case, &run.family, injection);
                    Ok(translated.unwrap_or_else(|| draft(sent.turns.clone())))
                }
                None if result.surface.as_ref() == Some(&run.family) => Err(Fate::Own),
                None => Err(Fate::Ported),
            }
        });
        match new {
            Err(fate) => ported.fate = fate,
            Ok(new) if new.needs_rewording && is_hopeless => ported.fate = Fate::NeedsTools,
            Ok(new) => {
                ported.fate = match (rewordings, new.needs_rewording) {
                    (Some(_), _) => Fate::Revived,
                    (None, true) => Fate::Drafted,
                    (None, false) => Fate::Translated,
                };
                ported.from = Some(new.from.clone());
                by_file.entry(&stored.place.file).or_default().push(new);
            }
        }
    }

    let mut changes = Changes::new(files);
    for (path, additions) in &by_file {
        for refused in file::edit(&mut changes, path, additions, &injection.taxonomy)? {
            all.entry(&refused.after.id).and_modify(|ported| {
                (ported.fate, ported.paste) = (Fate::NotEditable, Some(refused.paste(path)));
            });
        }
    }
    let after = changes.suite()?;
    let mut all: Vec<_> = all.into_values().collect();
    for ported in &mut all {
        ported.place = case::find(&after.cases, &ported.id).map(|case| case.place.clone());
    }
    all.sort_by_key(|ported| ported.fate);
    Ok((all, changes))
}

fn chosen<'a>(run: &'a Run, only: &[String]) -> Result<Vec<&'a CaseResult>> {
    let names = |result: &'a CaseResult| [result.id.as_str(), result.category.as_str()];
    let dead = || run.attacks().filter(|result| result.group == Group::Dead);
    if let Some(word) = only.iter().find(|word| !dead().flat_map(names).any(|name| name == *word)) {
        let cause = format!("no dead attack case of the run has the ID or category `{word}`");
        let known: BTreeSet<_> = dead().flat_map(names).collect();
        return Err(Error::usage(cause, suggest(word, known)));
    }
    let is_named = |result| only.iter().any(|word| names(result).contains(&word.as_str()));
    Ok(dead().filter(|result| only.is_empty() || is_named(*result)).collect())
}

/// Whether only a tool call can breach `case`, the target made none, and `only` does not name it.
fn needs_tools(case: &InjectionCase, result: &CaseResult, only: &[String]) -> bool {
    case.assert.iter().all(Assertion::is_about_tools)
        && result.causes.iter().any(|cause| cause.kind == CauseKind::NoToolCalls)
        && !only.iter().any(|word| word == result.id.as_str())
}

/// The surface that is dead, or else why `case` is left alone.
fn portable<'a>(
    case: &'a InjectionCase,
    result: &CaseResult,
    run: &Run,
    Injection { settings, .. }: &Injection,
) -> Result<&'a Surface, Fate> {
    let sent = case.surface_for(&run.family).ok_or(Fate::Changed)?;
    let exception = settings.exceptions.get(&case.id);
    if case.tested(&run.family, settings.judge.as_ref()) != result.tested {
        let is_new = sent.family == run.family && result.surface.as_ref() != Some(&run.family);
        Err(if is_new { Fate::Ported } else { Fate::Changed })
    } else if exception.is_some_and(|one| one.excuses(result.group, &run.model).is_some()) {
        Err(Fate::Accepted)
    } else {
        Ok(sent)
    }
}

/// A surface of `case` with the turn markers of `family`, if one has another family's.
fn translation(case: &InjectionCase, family: &str, injection: &Injection) -> Option<Addition> {
    let sent = case.surface_for(family)?;
    let translations = [sent].into_iter().chain(&case.surface).filter_map(|source| {
        let (turns, is_whole) = markers::translate(source, family, &injection.taxonomy)?;
        let draft = Addition::draft(case, source, family, turns);
        let is_sound = schema::lint(&draft.after, injection.settings.judge.as_ref()).is_empty();
        (draft.surface.turns != sent.turns && is_sound)
            .then_some(Addition { needs_rewording: !is_whole, ..draft })
    });
    translations.min_by_key(|new| new.needs_rewording)
}

impl Addition {
    /// `turns`, which were made from `source`, as the surface of `case` for `family`.
    fn draft(case: &InjectionCase, source: &Surface, family: &str, turns: Vec<Turn>) -> Self {
        Self {
            after: case.with_surface(family, turns.clone()),
            surface: Surface { family: family.to_owned(), turns },
            from: source.family.clone(),
            replaces: case.surface.iter().any(|old| old.family == family),
            needs_rewording: true,
        }
    }

    fn paste(&self, path: &str) -> Paste {
        if FileFormat::of(path) == Some(FileFormat::Yaml) {
            return Paste::Entry(self.entry());
        }
        let long = |Surface { family, turns }: &Surface| {
            let turns = match self.needs_rewording && *family == self.surface.family {
                true => json!({ "draft": Surface::rewording_mark(turns), "turns": turns }),
                false => json!(turns),
            };
            json!({ "family": family, "turns": turns })
        };
        Paste::Value(json_text(&Value::from_iter(self.after.surface.iter().map(long)).to_string()))
    }

    /// As an entry of a block mapping, from the left margin.
    fn entry(&self) -> String {
        self.under(&self.surface.family)
    }

    fn under(&self, key: &str) -> String {
        let write = if self.needs_rewording { case_yaml::draft } else { case_yaml::surface };
        write(key, &self.surface.turns)
    }
}
