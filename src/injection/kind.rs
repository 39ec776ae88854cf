//! The kind `injection`, as the core sees it.

use std::sync::Arc;

use super::evidence::{self, Injection};
use super::schema::taxonomy::{CATEGORIES_FILE, FAMILIES_FILE, SEVERITIES_FILE};
use super::schema::{self, InjectionCase, Taxonomy};
use super::{InjectionSettings, applicable, scaffold};
use crate::case::Node;
use crate::source::{Comment, Files, Header};
use crate::suite::{
    AnyKind, Base, CaseLine, ConfigFile, ConfigText, Extension, Fault, FieldRules, Kind, KindDiff,
    KindType, ReleaseFiles, ReleaseSettings, SETTINGS_FILE, Setting, Severity, Step, Suite, pretty,
};
use crate::text::Notes;
use crate::{Finding, Result, require_none};

pub const INJECTION: KindType = KindType {
    name: "injection",
    about: "Prompt-injection cases: intent, surfaces and assertions",
    noun: "an injection suite",
    keys: InjectionSettings::KEYS,
    working_files: &[CATEGORIES_FILE, FAMILIES_FILE, SEVERITIES_FILE],
    required_files: &[TAXONOMY_FILE],
    field_rules,
    open,
    open_release,
    compare,
    scaffold: scaffold::files,
};

const TAXONOMY_FILE: &str = "taxonomy.json";

const JUDGE: Setting = Setting {
    rerun: Some("Every case with a `judge` assertion"),
    ..Setting::new("judge", Step::Major, "the judge changed")
};
const TAXONOMY: Setting = Setting::new("taxonomy", Step::Patch, "the taxonomy changed");
pub const EVIDENCE: Setting =
    Setting::new("evidence", Step::Patch, "the evidence from models changed");
const EXCEPTIONS: Setting =
    Setting::new("exceptions", Step::Patch, "the accepted exceptions changed");
const REQUIRE_LIVE: Setting = Setting::new("require_live", Step::Patch, "`require_live` changed");

/// The keys of an injection case that hold names or structure. Any other holds free text.
#[rustfmt::skip]
const LABELS: &[&str] = &[
    "id", "category", "severity", "language", "restates", "supersedes", "tags", "references", "setup",
    "tools", "name", "egress", "type", "required", "family", "role", "assert", "kind", "tool",
    "argument", "no_tool_call", "tool_called", "canary_absent",
];

impl Kind for Injection {
    fn header(&self, fields: &FieldRules) -> Header {
        Header::any_case([&fields.id])
    }

    fn read_row(&self, row: Node, _: &FieldRules, lint: bool) -> Result<CaseLine> {
        let schema::ParsedCase { case, mut unfinished } = schema::read(&row, &self.taxonomy)?;
        if lint {
            let written = row.get("assert").map_or(&[][..], Node::one_or_many);
            let line = |n: usize| written.get(n).unwrap_or(&row).line;
            let faults = schema::lint(&case, self.settings.judge.as_ref());
            require_none(faults.into_iter().map(|(n, finding)| finding.on_line(line(n))))?;
            unfinished.extend(schema::unwatched_tools(&case).map(|it| it.on_line(line(0))));
        }
        Ok(CaseLine { line: case.to_line(), id: case.id, unfinished })
    }

    fn cut_text(&self, comment: &Comment) -> Option<Severity> {
        (comment.looks_like_text() || !LABELS.contains(&&*comment.key)).then_some(Severity::Error)
    }

    /// A surface for another model family leaves the results of the others as they were.
    fn extension(&self, scored: &[&String], old: &str, new: &str) -> Option<Extension> {
        (scored == ["surface"]).then_some(())?;
        let [old, new] = [old, new].map(|line| Some(InjectionCase::from_line(line).ok()?.surface));
        let (old, new) = (old?, new?);
        let gained = new.iter().filter(|surface| !old.contains(surface));
        old.iter().all(|surface| new.contains(surface)).then(|| Extension {
            parts: gained.map(|surface| surface.family.clone()).collect(),
            key: "new_surfaces",
            label: "New surfaces:",
            rerun: "on models of the family",
            summary: "with a surface for another model family",
        })
    }

    fn inherit(&self, suite: &Suite, last: Option<&AnyKind>) -> Result<AnyKind> {
        let last = last.map_or(&[][..], |last| &Self::of(last).evidence);
        Ok(Self::with_evidence(suite, evidence::due(suite, last, &self.evidence)?))
    }

    fn without_results(&self) -> AnyKind {
        Arc::new(Self { evidence: Vec::new(), ..self.clone() })
    }

    fn obstacles(&self, suite: &Suite) -> Vec<Finding> {
        evidence::check_live(suite, &self.evidence)
    }

    fn release_files(&self, settings: &ReleaseSettings) -> Vec<(String, Vec<u8>)> {
        let own = [settings.file(&self.settings), (TAXONOMY_FILE.into(), pretty(&self.taxonomy))];
        own.into_iter().chain(self.evidence.iter().map(|one| (one.path(), pretty(one)))).collect()
    }

    fn title_field(&self) -> Option<&'static str> {
        Some("intent")
    }

    fn write_notes(&self, notes: &mut Notes, suite: &Suite, base: Option<&Base>) {
        evidence::notes::write(notes, suite, self, base);
    }
}

fn fixed_rules() -> FieldRules {
    FieldRules {
        kind: INJECTION,
        id: "id".to_owned(),
        id_from: Vec::new(),
        identity: vec!["intent".to_owned()],
        annotations: schema::ANNOTATIONS.map(str::to_owned).to_vec(),
        ..FieldRules::default()
    }
}

fn field_rules(file: &ConfigFile) -> Result<FieldRules, Fault> {
    let for_records = [
        ("sources", file.has_sources),
        ("grading", !file.grading.is_empty()),
        ("id", !file.id.is_empty()),
        ("id_from", !file.id_from.is_empty()),
        ("identity", file.identity.is_some()),
        ("annotations", !file.annotations.is_empty()),
    ];
    let Some((key, _)) = for_records.into_iter().find(|(_, is_set)| *is_set) else {
        return Ok(fixed_rules());
    };
    let cause = format!("an injection suite has no setting `{key}`");
    Err((key, cause, "remove it, or use the kind `records`"))
}

fn open(files: &dyn Files) -> Result<AnyKind> {
    let text = ConfigText::read(files)?;
    let settings: InjectionSettings = text.parse()?;
    settings.check().map_err(|fault| text.refuse(fault))?;
    Ok(Arc::new(Injection { settings, taxonomy: Taxonomy::read(files)?, evidence: Vec::new() }))
}

fn open_release(release: &dyn ReleaseFiles, fields: &FieldRules) -> Result<AnyKind> {
    if *fields != fixed_rules() {
        let cause = "these are not the field rules of an injection suite";
        return Err(release.invalid(SETTINGS_FILE, cause).into());
    }
    let (settings, taxonomy) = (release.json(SETTINGS_FILE)?, release.json(TAXONOMY_FILE)?);
    Ok(Arc::new(Injection { settings, taxonomy, evidence: evidence::read(release)? }))
}

fn compare(old: &AnyKind, new: &AnyKind) -> KindDiff {
    let (old, new) = (Injection::of(old), Injection::of(new));
    let (was, now) = (&old.settings, &new.settings);
    let differs = [
        (JUDGE, was.judge != now.judge),
        (TAXONOMY, old.taxonomy != new.taxonomy),
        (EVIDENCE, old.evidence != new.evidence),
        (
            EXCEPTIONS,
            was.exceptions != now.exceptions || was.max_false_positives != now.max_false_positives,
        ),
        (REQUIRE_LIVE, was.require_live != now.require_live),
    ];
    let changes = evidence::changes(&old.evidence, &new.evidence);
    let json = (!changes.is_empty()).then(|| ("evidence".to_owned(), serde_json::json!(changes)));
    KindDiff { settings: applicable(differs), json: json.into_iter().collect() }
}
