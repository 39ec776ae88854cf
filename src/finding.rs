//! What caselock says when a rule is broken, or when it cannot check.
//!
//! A finding quotes users' text as it is. [`crate::report`] escapes it on the way out.

use std::fmt::Display;
use std::sync::Arc;

use serde::Serialize;

/// One named thing that must hold. Its ID is stable: scripts may match on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rule {
    /// Its name in findings, such as `id-duplicate`.
    pub id: &'static str,
    /// What must hold.
    pub summary: &'static str,
}

/// Declares a folder's rules, and `ALL`, from which `docs/rules.md` is generated.
macro_rules! rules {
    ($($name:ident $id:literal $summary:literal;)*) => {
        $(
            #[doc = $summary]
            pub const $name: $crate::Rule = $crate::Rule { id: $id, summary: $summary };
        )*
        /// Every rule of this module.
        pub const ALL: &[$crate::Rule] = &[$($name),*];
    };
}
pub(crate) use rules;

rules! {
    USAGE "usage" "The command cannot do what was asked of it here. Exit 2.";
    IO "io" "A file could not be read or written, or a program could not be started. Exit 2.";
}

impl Rule {
    /// A finding against this rule: what is wrong, and the one next step.
    #[cold]
    pub fn finding(self, cause: impl Into<String>, help: impl Into<String>) -> Finding {
        Finding {
            rule: self.id,
            file: None,
            line: None,
            cause: cause.into(),
            help: help.into(),
            also: Vec::new(),
        }
    }
}

/// A line of a file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Place {
    /// The file's path.
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: u32,
}

/// One broken rule, or one reason that there is no verdict. It quotes users' text unescaped.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// The [`Rule::id`].
    pub rule: &'static str,
    /// The file at fault.
    pub file: Option<Arc<str>>,
    /// The line in that file.
    pub line: Option<u32>,
    /// What is wrong.
    pub cause: String,
    /// The next step.
    pub help: String,
    /// Other places that take part, such as the first use of a repeated ID.
    pub also: Vec<Place>,
}

impl Finding {
    /// Names the file, unless a deeper layer already has.
    pub fn in_file(mut self, file: impl Into<Arc<str>>) -> Self {
        self.file.get_or_insert_with(|| file.into());
        self
    }

    pub(crate) fn on_line(mut self, line: u32) -> Self {
        self.line = Some(line);
        self
    }

    pub(crate) fn at(self, place: &Place) -> Self {
        self.in_file(place.file.clone()).on_line(place.line)
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: help.into(), ..self }
    }

    pub(crate) fn also(mut self, place: &Place) -> Self {
        self.also.push(place.clone());
        self
    }

    /// Makes the paths relative to a folder further up. `prefix` is empty or ends in `/`.
    pub fn under(mut self, prefix: &str) -> Self {
        let others = self.also.iter_mut().map(|place| &mut place.file);
        for file in self.file.iter_mut().chain(others) {
            *file = format!("{prefix}{file}").into();
        }
        self
    }

    /// This finding as the reason that there is no verdict.
    pub fn unable(self) -> Error {
        Error::Unable(self)
    }
}

/// Why a job failed.
#[derive(Debug, Clone)]
pub enum Error {
    /// Rules are broken, bad input included. Exit 1.
    Broken(Vec<Finding>),
    /// There is no verdict. Exit 2.
    Unable(Finding),
}

/// The result of a job that has no notices.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    #[cold]
    pub(crate) fn usage(cause: impl Into<String>, help: impl Into<String>) -> Self {
        USAGE.finding(cause, help).unable()
    }

    /// At least one.
    pub fn findings(&self) -> &[Finding] {
        match self {
            Self::Broken(findings) => findings,
            Self::Unable(finding) => std::slice::from_ref(finding),
        }
    }

    /// Rewrites each finding, as when a caller knows the file.
    #[cold]
    pub fn map(self, change: impl Fn(Finding) -> Finding) -> Self {
        match self {
            Self::Broken(findings) => Self::Broken(findings.into_iter().map(change).collect()),
            Self::Unable(finding) => Self::Unable(change(finding)),
        }
    }

    /// Names the file of each finding that has none.
    pub(crate) fn in_file(self, file: &str) -> Self {
        self.map(|finding| finding.in_file(file))
    }

    /// Puts `prefix` before each finding's file.
    pub(crate) fn under(self, prefix: &str) -> Self {
        self.map(|finding| finding.under(prefix))
    }

    /// The command's exit status: 1 or 2.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Broken(_) => 1,
            Self::Unable(_) => 2,
        }
    }
}

impl From<Finding> for Error {
    fn from(finding: Finding) -> Self {
        Self::Broken(vec![finding])
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut findings = self.findings().iter();
        findings.try_for_each(|finding| writeln!(f, "{}: {:?}", finding.rule, finding.cause))
    }
}

impl std::error::Error for Error {}

/// Gathers findings, so that a run reports all of them and not the first.
#[derive(Debug, Default)]
pub struct Findings(Vec<Finding>);

impl Findings {
    pub fn push(&mut self, finding: Finding) {
        self.0.push(finding);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// As [`keep`].
    pub fn keep<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        keep(result, &mut self.0)
    }

    /// `Ok` if nothing was found.
    pub fn finish(self) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { Err(self.into()) }
    }
}

impl Extend<Finding> for Findings {
    fn extend<I: IntoIterator<Item = Finding>>(&mut self, findings: I) {
        self.0.extend(findings);
    }
}

impl From<Findings> for Error {
    fn from(findings: Findings) -> Self {
        Self::Broken(findings.0)
    }
}

/// Notes a broken rule in `faults` and carries on. Only "could not check" stops the caller.
pub fn keep<T>(result: Result<T>, faults: &mut Vec<Finding>) -> Result<Option<T>> {
    match result {
        Err(Error::Broken(found)) => {
            faults.extend(found);
            Ok(None)
        }
        other => other.map(Some),
    }
}

/// Fails with `findings`, if there are any.
pub fn require_none(findings: impl IntoIterator<Item = Finding>) -> Result<()> {
    Findings(Vec::from_iter(findings)).finish()
}

/// Every value, or else the findings of all that failed.
pub fn gather<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let (mut values, mut findings) = (Vec::new(), Findings::default());
    for result in results {
        values.extend(findings.keep(result)?);
    }
    findings.finish().map(|()| values)
}

/// `None` if a rule is broken, for a caller that does not report which.
pub fn unless_broken<T>(result: Result<T>) -> Result<Option<T>> {
    keep(result, &mut Vec::new())
}

/// Turns a failure of the system into [`Error::Unable`].
pub trait IoContext<T> {
    /// `what` completes "could not ...".
    fn doing(self, what: impl Display) -> Result<T>;
}

impl<T, E: Display> IoContext<T> for Result<T, E> {
    fn doing(self, what: impl Display) -> Result<T> {
        self.map_err(|error| could_not(&what, &error))
    }
}

#[cold]
fn could_not(what: &dyn Display, error: &dyn Display) -> Error {
    IO.finding(format!("could not {what}: {error}"), "mend that, then run the command again")
        .unable()
}

/// The first few names and the number of the rest, if there are any.
pub(crate) fn list(mut names: impl Iterator<Item = impl Display>) -> Option<String> {
    let first: Vec<_> = names.by_ref().take(3).map(|name| format!("`{name}`")).collect();
    match names.count() {
        _ if first.is_empty() => None,
        0 => Some(first.join(", ")),
        more => Some(format!("{} and {more} more", first.join(", "))),
    }
}

/// The next step for an unknown word: the nearest known one, or the list.
pub fn suggest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    match nearest(word, known.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None if known.is_empty() => "there are none to choose from".to_owned(),
        None => format!("use one of: {}", known[..known.len().min(20)].join(", ")),
    }
}

/// The one of `known` that `word` may be a slip for.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word: String = word.to_lowercase().chars().take(64).collect();
    let scored = known.into_iter().map(|it| (strsim::jaro_winkler(&word, &it.to_lowercase()), it));
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|(score, _)| *score > 0.85).map(|it| it.1)
}
