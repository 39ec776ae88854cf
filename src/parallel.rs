//! The common ways to work on all cores.
//!
//! Each call of rayon compiles a scheduler of its own, for the types of its closures. These
//! functions hide those types from it, so that all their callers share one.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use rayon::prelude::*;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}

/// Runs both, side by side if a core is free.
pub fn join<A: Send, B: Send>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    type Job<'a> = Box<dyn FnOnce() + Send + 'a>;
    let (mut a, mut b) = (None, None);
    rayon::join::<Job, Job, _, _>(Box::new(|| a = Some(first())), Box::new(|| b = Some(second())));
    a.zip(b).expect("both have run")
}

/// What `each` gives for each item, in their order.
pub fn map<'a, T: Sync, U: Send>(items: &'a [T], each: impl Fn(&'a T) -> U + Sync) -> Vec<U> {
    filter_map_range(items.len(), |at| Some(each(&items[at])))
}

/// As [`map`], without those for which `each` gives nothing.
pub fn filter_map<'a, T: Sync, U: Send>(
    items: &'a [T],
    each: impl Fn(&'a T) -> Option<U> + Sync,
) -> Vec<U> {
    filter_map_range(items.len(), |at| each(&items[at]))
}

/// As [`map`], or else the error of the first item that fails. Later ones may be left out.
pub fn try_map<'a, T: Sync, U: Send, E: Send>(
    items: &'a [T],
    each: impl Fn(&'a T) -> Result<U, E> + Sync,
) -> Result<Vec<U>, E> {
    let (first_failed, error) = (AtomicUsize::new(usize::MAX), Mutex::new(None));
    let done = filter_map_range(items.len(), |at| {
        let fail = |cause| {
            let mut error = lock(&error);
            if at < first_failed.fetch_min(at, Relaxed) {
                *error = Some(cause);
            }
        };
        (at < first_failed.load(Relaxed)).then(|| each(&items[at]).map_err(fail).ok())?
    });
    lock(&error).take().map_or(Ok(done), Err)
}

/// What `each` gives for each position below `len`.
pub fn map_range<U: Send>(len: usize, each: impl Fn(usize) -> U + Sync) -> Vec<U> {
    filter_map_range(len, |at| Some(each(at)))
}

fn filter_map_range<U: Send>(len: usize, each: impl Fn(usize) -> Option<U> + Sync) -> Vec<U> {
    // Many shares for each core, since some items take far longer than others.
    let size = len.div_ceil(32 * rayon::current_num_threads()).max(1);
    let mut shares = Vec::new();
    shares.resize_with(len.div_ceil(size), || Mutex::new(Vec::new()));
    each_below(shares.len(), &|n| {
        let mut share = Vec::with_capacity(size);
        for at in n * size..len.min((n + 1) * size) {
            if let Some(item) = each(at) {
                share.push(item);
            }
        }
        *lock(&shares[n]) = share;
    });
    let mut all = Vec::with_capacity(shares.iter().map(|share| lock(share).len()).sum());
    for share in shares {
        all.append(&mut lock(&share));
    }
    all
}

fn each_below(len: usize, each: &(dyn Fn(usize) + Sync)) {
    (0..len).into_par_iter().with_max_len(1).for_each(each);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order_and_the_first_error_wins() {
        for len in [0, 1, 63, 64, 65, 10_007] {
            let items = Vec::from_iter(0..len);
            assert_eq!(map(&items, |n| *n), items);
            assert_eq!(filter_map(&items, |n| (n % 2 == 1).then_some(*n)).len(), len / 2);
            let tried = try_map(&items, |&n| if n % 50 == 49 { Err(n) } else { Ok(n) });
            assert_eq!(tried, if len < 50 { Ok(items) } else { Err(49) });
        }
    }
}
