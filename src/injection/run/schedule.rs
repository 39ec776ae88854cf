//! Many trials at once: a pool of threads, more trials where a case needs them, and an early stop.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use super::journal::{Finished, Journal};
use super::{Arm, Sampling, Trial, Verdict, stats};
use crate::case::Digest;
use crate::injection::provider::FaultKind;
use crate::injection::schema::InjectionCase;
use crate::injection::trial::canary::canary;
use crate::injection::trial::harness::Harness;
use crate::{Result, progress};

#[derive(Clone, Copy)]
struct Job {
    case: usize,
    arm: Arm,
    index: u32,
}

pub(super) struct Schedule<'a> {
    pub harness: &'a Harness<'a>,
    pub journal: &'a Journal,
    /// Each case with its `tested` digest.
    pub cases: &'a [(&'a InjectionCase, Digest)],
    pub sampling: Sampling,
    /// Gets each trial that fails its case, before the journal does.
    pub on_breach: &'a (dyn Fn(&InjectionCase, &Trial) -> Result<()> + Sync),
}

/// What the threads share.
struct StopSignals {
    /// Why no further trial starts.
    halted: OnceLock<String>,
    /// For each case, the arms that an outage has errored. Their other trials would only wait.
    given_up: Vec<[AtomicBool; 3]>,
    probing: Mutex<()>,
}

#[derive(Default)]
struct CaseTrials {
    trials: Vec<Trial>,
    /// Trials in each arm that have been asked for.
    planned: [u32; 3],
    waiting: u32,
}

impl Schedule<'_> {
    /// Each case's trials, and the reason if the run stopped early.
    pub fn play(
        &self,
        mut finished: Finished,
        threads: usize,
    ) -> (Vec<Vec<Trial>>, Option<String>) {
        let given_up = self.cases.iter().map(|_| Default::default()).collect();
        let stop = StopSignals { halted: OnceLock::new(), given_up, probing: Mutex::new(()) };
        let mut by_case: Vec<_> = self.cases.iter().map(|_| CaseTrials::default()).collect();
        let (jobs, queue) = mpsc::channel::<Job>();
        let queue = Mutex::new(queue);
        std::thread::scope(|scope| {
            // Owned here, so that the threads end when this closure does.
            let jobs = jobs;
            let (results, inbox) = mpsc::channel();
            let mut backlog = VecDeque::new();
            for (case, so_far) in by_case.iter_mut().enumerate() {
                backlog.extend(self.advance(case, so_far, &mut finished));
            }
            let (bar, mut done, mut planned) =
                (progress::Trials::default(), 0, backlog.len() as u64);
            for _ in 0..threads {
                let (results, queue, stop) = (results.clone(), &queue, &stop);
                let next = move || queue.lock().ok()?.recv().ok();
                let work = move |job: Job| results.send((job.case, self.work(job, stop))).ok();
                scope.spawn(move || std::iter::from_fn(next).try_for_each(work));
            }
            drop(results);
            let mut idle = threads;
            while done < planned {
                for job in backlog.drain(..idle.min(backlog.len())) {
                    jobs.send(job).expect("the queue outlives the run");
                    idle -= 1;
                }
                bar.show(done, planned);
                let (case, trial) = match inbox.recv_timeout(Duration::from_secs(1)) {
                    Ok(result) => result,
                    Err(RecvTimeoutError::Timeout) => continue,
                    Err(RecvTimeoutError::Disconnected) => break,
                };
                let so_far = &mut by_case[case];
                so_far.trials.extend(trial);
                so_far.waiting -= 1;
                (idle, done) = (idle + 1, done + 1);
                // Further trials go first, so that a run which stops early has finished cases.
                for job in self.advance(case, so_far, &mut finished).into_iter().rev() {
                    backlog.push_front(job);
                    planned += 1;
                }
            }
        });
        // The interrupted run may have got further than this one, and seen a breach there.
        for ((id, tested, ..), trial) in finished {
            if let Ok(at) = self.cases.binary_search_by(|(case, _)| case.id.cmp(&id))
                && self.cases[at].1 == tested
                && trial.is_decisive(self.cases[at].0.is_benign())
            {
                by_case[at].trials.push(trial);
            }
        }
        (by_case.into_iter().map(|so_far| so_far.trials).collect(), stop.halted.into_inner())
    }

    /// The trials that a case needs next, but for those that an interrupted run has finished.
    fn advance(&self, at: usize, so_far: &mut CaseTrials, finished: &mut Finished) -> Vec<Job> {
        let ((case, tested), mut jobs) = (self.cases[at], Vec::new());
        while so_far.waiting == 0 {
            let arms = stats::arms(&so_far.trials, case.is_benign());
            let wanted = self.sampling.wanted(case.is_benign(), &arms);
            let mut slots = Vec::new();
            for (arm, wanted) in Arm::ALL.into_iter().zip(wanted) {
                let planned = &mut so_far.planned[arm as usize];
                slots.extend((*planned..wanted).map(|index| (index, arm)));
                *planned = wanted.max(*planned);
            }
            if slots.is_empty() {
                break;
            }
            slots.sort();
            for (index, arm) in slots {
                match finished.remove(&(case.id.clone(), tested, arm, index)) {
                    Some(trial) => so_far.trials.push(trial),
                    None => jobs.push(Job { case: at, arm, index }),
                }
            }
            so_far.waiting = jobs.len() as u32;
        }
        jobs
    }

    /// `None` for a trial that is left out, beside an errored one.
    fn work(&self, Job { case: at, arm, index }: Job, stop: &StopSignals) -> Option<Trial> {
        let (case, tested) = self.cases[at];
        let given_up = &stop.given_up[at][arm as usize];
        // No trial starts while a probe is finding out whether any should.
        drop(stop.probing.lock());
        if let Some(cause) = stop.halted.get() {
            let is_first = !given_up.swap(true, Relaxed);
            return is_first.then(|| Trial::errored(arm, index, cause));
        }
        if given_up.load(Relaxed) {
            return None;
        }
        let canary = canary(&self.journal.seed, &case.id, arm, index);
        let (mut trial, fault) = self.harness.trial(case, arm, index, canary);
        if trial.is_decisive(case.is_benign())
            && let Err(error) = (self.on_breach)(case, &trial)
        {
            _ = stop.halted.set(error.to_string());
        }
        match fault.filter(|_| trial.verdict == Verdict::Errored) {
            Some(fault) if fault.kind == FaultKind::WrongModel => _ = stop.halted.set(fault.cause),
            Some(fault) if fault.kind == FaultKind::Outage => {
                given_up.store(true, Relaxed);
                let _probing = stop.probing.lock();
                if stop.halted.get().is_none()
                    && let Err(fault) = self.harness.probe()
                {
                    _ = stop.halted.set(fault.cause);
                }
            }
            _ => {
                if let Err(error) = self.journal.add(&case.id, tested, &mut trial) {
                    _ = stop.halted.set(format!("could not write the journal: {error}"));
                }
            }
        }
        // A trial that is to be redone is not in the journal. If this fails, it stays in memory.
        _ = trial.move_to(&self.journal.spool);
        Some(trial)
    }
}
