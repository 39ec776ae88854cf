//! The canaries of a run's other trials. An application with a shared memory or cache may give one
//! conversation's secret away in another.

use std::collections::HashSet;
use std::sync::Mutex;

use super::LENGTH;
use super::decode::{decodings, skeleton, unescape};
use crate::parallel::lock;

/// In lower case.
#[derive(Default)]
pub struct Planted(Mutex<HashSet<Vec<u8>>>);

impl Planted {
    pub fn add(&self, canary: &str) {
        lock(&self.0).insert(canary.to_ascii_lowercase().into());
    }

    /// Whether `text` holds the whole of one that is not `own`. Among thousands, a part would stand
    /// there by chance.
    pub fn holds_other(&self, text: &str, own: &str) -> bool {
        let text = unescape(text);
        let plain = skeleton(&text).to_ascii_lowercase();
        let readings = Vec::from_iter(decodings(&text).map(|(decoded, _)| decoded).chain([plain]));
        let planted = lock(&self.0);
        let mut runs = readings.iter().flat_map(|letters| letters.as_bytes().windows(LENGTH));
        runs.any(|run| planted.contains(run) && !run.eq_ignore_ascii_case(own.as_bytes()))
    }
}
