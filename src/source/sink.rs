//! Takes the rows that a reader finds, and makes the caller's items of them on all cores.
//!
//! Only [`Items`] knows the items' type, so each reader is compiled once.

use std::mem::take;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::Scope;

use super::faults::Faults;
use super::rules;
use crate::case::Node;
use crate::case::rules::LIMIT;
use crate::parallel::lock;
use crate::{Finding, Result};

/// Rows that follow each other in a file.
type Part<'a> = &'a mut dyn Iterator<Item = Result<Node, Finding>>;

pub(super) trait Store: Sync {
    /// Judges the rows of a part and keeps their items. Parts are put in order by `position`.
    fn add(&self, position: u32, rows: Part) -> Faults;

    fn forget_from(&self, position: u32);
}

/// What `make` has made of each part.
pub(super) struct Items<'a, T> {
    make: &'a (dyn Fn(Node) -> Result<T> + Sync),
    parts: Mutex<Vec<(u32, Vec<T>)>>,
}

impl<'a, T> Items<'a, T> {
    pub fn new(make: &'a (dyn Fn(Node) -> Result<T> + Sync)) -> Self {
        Self { make, parts: Mutex::default() }
    }

    pub fn in_order(self) -> Vec<T> {
        let mut parts = take(&mut *lock(&self.parts));
        parts.sort_unstable_by_key(|(position, _)| *position);
        let mut items = Vec::with_capacity(parts.iter().map(|(_, part)| part.len()).sum());
        parts.into_iter().for_each(|(_, part)| items.extend(part));
        items
    }
}

impl<T: Send> Store for Items<'_, T> {
    fn add(&self, position: u32, rows: Part) -> Faults {
        let (mut items, mut faults) = (Vec::with_capacity(rows.size_hint().0), Faults::default());
        while !faults.is_hopeless()
            && let Some(row) = rows.next()
        {
            match row {
                Ok(row) if row.as_map().is_none() => faults.add(not_a_case(&row)),
                Ok(row) => match (self.make)(row) {
                    Ok(item) => items.push(item),
                    Err(error) => error.findings().iter().for_each(|it| faults.add(it.clone())),
                },
                Err(fault) => faults.add(fault),
            }
        }
        lock(&self.parts).push((position, items));
        faults
    }

    fn forget_from(&self, position: u32) {
        lock(&self.parts).retain(|(at, _)| *at < position);
    }
}

/// The items and faults of a file, whose parts may come from any core.
pub(super) struct Gathering<'a> {
    store: &'a dyn Store,
    /// Those of all parts so far, and those of each part by its position.
    faults: Mutex<(Faults, Vec<(u32, Faults)>)>,
    /// How many batches of a [`Sink`] were left to other cores, and are not done.
    handed_on: AtomicUsize,
}

impl<'a> Gathering<'a> {
    pub fn new(store: &'a dyn Store) -> Self {
        Self { store, faults: Mutex::default(), handed_on: AtomicUsize::new(0) }
    }

    pub fn add(&self, position: u32, rows: Part) {
        let faults = self.store.add(position, rows);
        let (all, by_part) = &mut *lock(&self.faults);
        all.merge(faults.clone());
        by_part.push((position, faults));
    }

    /// Fails once reading on would be of no help.
    pub fn go_on(&self) -> Result<()> {
        if !lock(&self.faults).0.is_hopeless() {
            return Ok(());
        }
        let cause = "reading stopped, since so much is wrong in this file";
        Err(LIMIT.finding(cause, "mend those, then check again").into())
    }

    /// After reading has failed, when it is chance which parts were read.
    pub fn forget_items(&self) {
        self.store.forget_from(0);
    }

    /// After a fault from which those of later rows only follow.
    pub fn forget_from(&self, position: u32) {
        self.store.forget_from(position);
        let (all, by_part) = &mut *lock(&self.faults);
        by_part.retain(|(at, _)| *at < position);
        *all = Faults::default();
        by_part.iter().for_each(|(_, faults)| all.merge(faults.clone()));
    }

    /// Hands `read` a sink, and returns once each row that it got has been judged.
    pub fn with_sink(&self, read: impl FnOnce(&mut Sink) -> Result<()>) -> Result<()> {
        let outcome = rayon::in_place_scope(|scope| {
            let mut sink =
                Sink { gathering: self, scope, batch: Vec::new(), bytes: 0, position: 0 };
            let outcome = read(&mut sink);
            self.add(sink.position, &mut sink.batch.into_iter());
            outcome
        });
        self.go_on().inspect_err(|_| self.forget_items()).and(outcome)
    }

    /// Those up to the part with which reading became hopeless, however far other cores had come.
    pub fn into_findings(self) -> Vec<Finding> {
        let (mut faults, mut by_part) = (Faults::default(), take(&mut lock(&self.faults).1));
        by_part.sort_unstable_by_key(|(position, _)| *position);
        for (_, part) in by_part {
            if !faults.is_hopeless() {
                faults.merge(part);
            }
        }
        faults.into_findings()
    }
}

/// For a reader that finds its rows one by one. It reads on while other cores judge them.
pub(super) struct Sink<'a, 'scope> {
    pub gathering: &'scope Gathering<'scope>,
    scope: &'a Scope<'scope>,
    batch: Vec<Result<Node, Finding>>,
    bytes: usize,
    position: u32,
}

impl Sink<'_, '_> {
    const BATCH: usize = 256;
    /// Values take many times the memory of their lines, so large ones do not wait.
    const BATCH_BYTES: usize = 250_000;

    pub fn add(&mut self, row: Node) -> Result<()> {
        self.push(Ok(row))
    }

    pub fn refuse(&mut self, finding: Finding) -> Result<()> {
        self.push(Err(finding))
    }

    /// The row that was added, if there was just one.
    pub fn only_row(&self) -> Option<&Node> {
        match &self.batch[..] {
            [Ok(row)] if self.position == 0 => Some(row),
            _ => None,
        }
    }

    pub fn push(&mut self, row: Result<Node, Finding>) -> Result<()> {
        if self.batch.len() == Self::BATCH || self.bytes > Self::BATCH_BYTES {
            self.hand_on();
            self.gathering.go_on()?;
        }
        self.bytes += row.as_ref().map_or(0, Node::size_hint);
        self.batch.push(row);
        Ok(())
    }

    /// If the other cores have enough to do, the reader judges the batch itself. So few ever wait.
    fn hand_on(&mut self) {
        let (gathering, position) = (self.gathering, self.position);
        let batch = std::mem::replace(&mut self.batch, Vec::with_capacity(Self::BATCH));
        let is_huge = self.bytes > 16 * Self::BATCH_BYTES;
        (self.position, self.bytes) = (position + 1, 0);
        let judge = move || gathering.add(position, &mut batch.into_iter());
        if is_huge || gathering.handed_on.load(Relaxed) >= 2 * rayon::current_num_threads() {
            return judge();
        }
        gathering.handed_on.fetch_add(1, Relaxed);
        self.scope.spawn(move |_| {
            judge();
            gathering.handed_on.fetch_sub(1, Relaxed);
        });
    }
}

pub(super) fn not_a_case(row: &Node) -> Finding {
    let cause = format!("expected a case with named fields, found {}", row.describe());
    let help = "write each case as a mapping, such as `{\"id\": 1, ...}`";
    rules::NOT_A_CASE.finding(cause, help).on_line(row.line)
}

/// What a file's rows may repeat of it: a table's column names, or a document's context.
pub(super) struct RepeatBudget {
    left: usize,
}

impl RepeatBudget {
    /// This many bytes for each byte of the file...
    const FACTOR: usize = 256;
    /// ...and this many more.
    const BYTES: usize = 64_000_000;

    pub fn new(file_bytes: usize) -> Self {
        let left = file_bytes.saturating_mul(Self::FACTOR).saturating_add(Self::BYTES);
        Self { left: left.min(super::MAX_FILE_BYTES as usize) }
    }

    pub fn covers(&self, bytes: usize) -> bool {
        bytes <= self.left
    }

    pub fn spend(&mut self, bytes: usize, what: &str, help: &str) -> Result<(), Finding> {
        self.left = self.left.checked_sub(bytes).ok_or_else(|| {
            let cause = format!(
                "{what}, repeated in each case, take more than {} MB plus {} times the file's size, or 2 GiB",
                Self::BYTES / 1_000_000,
                Self::FACTOR
            );
            LIMIT.finding(cause, help)
        })?;
        Ok(())
    }
}
