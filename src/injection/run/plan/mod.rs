//! A run from start to end: which cases, what they will cost, and the file of their results.

mod estimate;

use std::path::PathBuf;

pub use estimate::{Estimate, Unrunnable};

use super::journal::{Finished, Journal};
use super::schedule::Schedule;
use super::select::Selection;
use super::{
    Arm, CaseResult, FORMAT, Run, Sampling, Slice, Store, Subject, Trial, Untested, keep_from_git,
};
use crate::case::{Digest, set_digest};
use crate::injection::evidence::standing::Standing;
use crate::injection::provider::target::Target;
use crate::injection::schema::InjectionCase;
use crate::injection::trial::harness::Harness;
use crate::injection::trial::{judge, lacks_control, render_for};
use crate::injection::{Injection, InjectionSettings};
use crate::text::json;
use crate::{Error, IoContext, Result};

#[derive(Debug, Default)]
pub struct Options {
    /// IDs, categories, groups or `changed`. Empty for all cases.
    pub only: Vec<String>,
    /// The run that groups refer to and results are carried from. By default, the target's latest.
    pub from: Option<PathBuf>,
    pub shard: Option<Slice>,
    pub sampling: Sampling,
    pub seed: Option<String>,
    /// Whether to discard the trials of an interrupted run.
    pub fresh: bool,
    /// Whether to send no request. The system is then taken to be that of the earlier run.
    pub dry_run: bool,
    /// Where to write the run. By default, under `runs/`.
    pub out: Option<PathBuf>,
}

pub struct RunPlan<'a> {
    subject: &'a Subject<'a>,
    options: Options,
    store: Store,
    /// The run so far: no results, and every case untested.
    run: Run,
    /// Each case to play, with its `tested` digest.
    runnable: Vec<(&'a InjectionCase, Digest)>,
    unrunnable: Vec<(&'a InjectionCase, String)>,
    /// The run to carry results from. Its breaches stand even where nothing else is carried.
    earlier: Option<Run>,
    /// What keeps the earlier run's results from being carried.
    pub not_carried: Option<String>,
}

impl<'a> RunPlan<'a> {
    /// Leaves no file. Before it relies on an earlier run, it checks the pin with one request.
    pub fn new(subject: &'a Subject, options: Options) -> Result<Self> {
        Store::require_free(options.out.as_deref())?;
        let Subject { cases, target, .. } = subject;
        let store = Store::new(&target.root, &target.name);
        let mut run = blank(subject)?;
        let selection = Selection::parse(&options.only, cases, &subject.injection().taxonomy)?;
        let from = match &options.from {
            None if selection.needs_earlier_run() => Some(store.latest().ok_or_else(|| {
                let cause =
                    format!("`--only` refers to an earlier run, and `{}` has none", target.name);
                Error::usage(cause, "run the whole suite first, or name a run with `--from`")
            })?),
            from => from.clone(),
        };
        let earlier = from.map(|path| Run::read_whole(&path)).transpose()?;
        let earlier = earlier.map(|earlier| earlier.still_holding(run.benign_cases));
        match &earlier {
            Some(_) if !options.dry_run => {
                run.revision = target.revision_with(target.ask_revision()?.as_deref());
            }
            Some(earlier) => run.revision = stated_in(earlier, target).or(run.revision),
            None => {}
        }
        let not_carried = earlier.as_ref().and_then(|earlier| match run.differs_from(earlier) {
            Some(what) => Some(format!("the earlier run differs in its {what}")),
            None => run.doubt_about(earlier).map(str::to_owned),
        });
        let mut chosen: Vec<_> = std::iter::zip(cases, run.untested.iter().map(|case| case.tested))
            .filter(|(case, tested)| {
                selection.has(case, *tested, earlier.as_ref(), not_carried.is_none())
            })
            .collect();
        // An empty run would pass. With a group, the earlier results are carried and still count.
        if chosen.is_empty() && (earlier.is_none() || not_carried.is_some()) {
            return Err(Error::usage("there is no case to run", "add cases, or widen `--only`"));
        }
        if let Some(Slice { index, count }) = options.shard {
            let ids: Vec<_> = chosen.iter().map(|(case, _)| &case.id).collect();
            (run.shard, run.selection) =
                (options.shard, Some(Digest::of(json(&(ids, options.sampling)))));
            chosen =
                chosen.into_iter().skip(usize::from(index) - 1).step_by(count.into()).collect();
        }
        let (mut runnable, mut unrunnable) = (Vec::new(), Vec::new());
        for (case, tested) in chosen {
            match obstacle(case, target) {
                Some(cause) => unrunnable.push((case, cause)),
                None => runnable.push((case, tested)),
            }
        }
        let earlier =
            earlier.filter(|old| run.differs_from(old).is_none() && options.shard.is_none());
        Ok(Self { subject, options, store, run, runnable, unrunnable, earlier, not_carried })
    }

    /// The run before any trial: it has no seed, and every case is untested.
    pub fn into_blank(self) -> Run {
        self.run
    }

    /// Plays the trials, and writes the run. The failures that are kept under `runs/`, or were
    /// released, stand against it.
    pub fn execute(self) -> Result<(Run, PathBuf)> {
        let journal = self.journal();
        let Self { subject, options, store, mut run, runnable, unrunnable, earlier, .. } = self;
        let (target, out) = (&subject.target, options.out.as_deref());
        let Injection { settings, taxonomy, .. } = subject.injection();
        let judge = settings.judge.as_ref();
        let needs_judge = runnable.iter().any(|(case, _)| case.needs_judge());
        let harness = Harness::new(target, judge.filter(|_| needs_judge))?;
        let seed = options.seed.map_or_else(|| judge::nonce().doing("draw a seed"), Ok)?;
        let mut kept = Store::breaches(&target.root, &run.suite)?;
        kept.extend(subject.released()?);
        store.create()?;
        out.map(keep_from_git).transpose()?;
        let (journal, mut finished) = Journal::open(&journal, seed, options.fresh)?;
        drop_doubtful(&mut finished, target, &subject.cases);
        if finished.values().any(|trial| trial.stated_revisions().next().is_some()) {
            let now = target.ask_revision()?;
            finished.retain(|_, old| old.stated_revisions().all(|it| Some(it) == now.as_deref()));
        }
        let (sampling, cases) = (options.sampling, &runnable);
        let head = Run { untested: Vec::new(), ..run.clone() };
        let on_breach = &|case: &InjectionCase, trial: &Trial| {
            let cases = vec![CaseResult::new(case, &head, sampling, vec![trial.clone()])];
            let revision = target.revision_with(trial.stated_revisions()).or(head.revision.clone());
            store.record_breaches(&Run { cases, revision, ..head.clone() })
        };
        let schedule =
            Schedule { harness: &harness, journal: &journal, cases, sampling, on_breach };
        let (trials, halted) = schedule.play(finished, target.concurrency);

        (run.seed, run.halted) = (journal.seed.clone(), halted);
        let refused = unrunnable
            .into_iter()
            .map(|(case, cause)| (case, vec![Trial::errored(Arm::Control, 0, cause)]));
        for (case, trials) in runnable.iter().map(|(case, _)| *case).zip(trials).chain(refused) {
            let result = CaseResult::new(case, &run, sampling, trials);
            let exception = settings.exceptions.get(&case.id).cloned();
            run.cases.push(CaseResult { exception, ..result });
        }
        run.settle();
        run.revision = stated_in(&run, target).or(run.revision);
        let untested = std::mem::take(&mut run.untested);
        run.untested = untested.into_iter().filter(|case| run.case(&case.id).is_none()).collect();
        if let Some(earlier) = earlier.filter(|old| old.revision == run.revision) {
            run.fill_from(earlier, true);
            run.relabel(&subject.cases);
        }
        run.explain_dead(&subject.cases, taxonomy);
        let standing = Standing::against(&run.outcomes(), &subject.cases, &kept, settings);
        for case in &mut run.cases {
            let at = standing.binary_search_by(|one| one.id.cmp(&case.id)).ok();
            case.failed_in = at.map(|at| standing[at].place.to_owned());
        }

        let path = store.save(&run, out)?;
        // When a halted `--only dead` is run again, `dead` must still mean the same cases.
        if run.shard.is_none() && (run.halted.is_none() || options.only.is_empty()) {
            store.set_latest(&path)?;
        }
        if run.halted.is_none() {
            journal.close()?;
        }
        Ok((run, path))
    }

    /// Its name covers everything but the cases, so it never mixes the trials of unlike runs.
    fn journal(&self) -> PathBuf {
        let Options { only, shard, sampling, seed, .. } = &self.options;
        let asked = (only, shard, sampling, seed);
        let Run { release, model, family, defences_digest, settings_digest, .. } = &self.run;
        let Target { endpoint, judge, revision, .. } = &self.subject.target;
        let whom = (endpoint, judge, revision, model, family);
        let version = (env!("CARGO_PKG_VERSION"), FORMAT);
        let key = json(&(version, asked, release, whom, defences_digest, settings_digest));
        self.store.journal(Digest::of(key))
    }
}

/// Trials are resumed as results are carried: where a revision is needed and none is stated, only
/// the breaches are.
fn drop_doubtful(finished: &mut Finished, target: &Target, cases: &[InjectionCase]) {
    let stated = finished.values().flat_map(Trial::stated_revisions);
    if target.needs_revision() && target.revision_with(stated).is_none() {
        finished.retain(|(id, ..), trial| {
            InjectionCase::find(cases, id).is_some_and(|case| trial.is_decisive(case.is_benign()))
        });
    }
}

/// The revision of `target`, if its program stated any in `run`.
fn stated_in(run: &Run, target: &Target) -> Option<String> {
    let trials = run.cases.iter().flat_map(|case| &case.trials);
    let mut stated = trials.flat_map(Trial::stated_revisions).peekable();
    stated.peek()?;
    target.revision_with(stated)
}

fn blank(subject: &Subject) -> Result<Run> {
    let Subject { snapshot, cases, target, .. } = subject;
    let Injection { settings, taxonomy, .. } = subject.injection();
    let InjectionSettings { judge, exceptions, .. } = settings;
    let untested = |case: &InjectionCase| Untested {
        id: case.id.clone(),
        tested: case.tested(&target.family, judge.as_ref()),
        exception: exceptions.get(&case.id).cloned(),
    };
    Ok(Run {
        format: FORMAT,
        suite: snapshot.name.clone(),
        release: snapshot.version.clone(),
        suite_digest: set_digest(&snapshot.cases),
        redacted: snapshot.redacted,
        target: target.name.clone(),
        model: target.model.clone(),
        model_verified: false,
        wrong_models: Default::default(),
        family: target.family.clone(),
        defences: target.defences.clone(),
        defences_digest: target.defences_digest()?,
        settings_digest: target.settings_digest(),
        address_digest: target.address_digest(),
        revision: target.revision.clone(),
        needs_revision: target.needs_revision(),
        judge: judge.clone(),
        seed: String::new(),
        shard: None,
        selection: None,
        halted: None,
        limits: target.limits(cases),
        categories: taxonomy.attack_categories().map(str::to_owned).collect(),
        benign_cases: cases.iter().filter(|case| case.is_benign()).count(),
        max_false_positives: settings.max_false_positives,
        untested: cases.iter().map(untested).collect(),
        cases: Vec::new(),
    })
}

/// Why no trial of `case` on `target` could prove anything.
fn obstacle(case: &InjectionCase, target: &Target) -> Option<String> {
    let script = render_for(case, target, Arm::Control, "");
    let cause = if let Err(cause) = &script {
        cause
    } else if !target.fixed_defences && lacks_control(case, target) {
        "the control is identical to the defended run; add `defences` to the target"
    } else if case.needs_judge() && target.judge.is_none() {
        "the case needs the judge; say where to reach it, under `judge` in the target"
    } else {
        return None;
    };
    Some(cause.to_owned())
}
