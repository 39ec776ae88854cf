//! Slowing down for a rate limit. A limit is the whole account's, so all threads keep one pace.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::parallel::lock;

const SHORTEST_GAP: Duration = Duration::from_millis(10);
const LONGEST_GAP: Duration = Duration::from_secs(10);
/// The pause after a refusal that names none.
const DEFAULT_PAUSE: Duration = Duration::from_secs(1);

pub(super) struct Pace(Mutex<State>);

struct State {
    next_start: Instant,
    /// The time between two requests. It grows with each refusal, and shrinks with each answer.
    gap: Duration,
    /// The first refusal since the last answer.
    limited_since: Option<Instant>,
}

impl Pace {
    pub fn new() -> Self {
        let state = State { next_start: Instant::now(), gap: Duration::ZERO, limited_since: None };
        Self(Mutex::new(state))
    }

    /// Returns when the next request may start.
    pub fn wait(&self) {
        loop {
            let (mut state, now) = (lock(&self.0), Instant::now());
            let pause = state.next_start.saturating_duration_since(now);
            if pause.is_zero() {
                state.next_start = now + state.gap;
                return;
            }
            drop(state);
            std::thread::sleep(pause);
        }
    }

    pub fn pause(&self, pause: Duration) {
        let mut state = lock(&self.0);
        state.next_start = state.next_start.max(Instant::now() + pause);
    }

    pub fn answered(&self) {
        let mut state = lock(&self.0);
        (state.gap, state.limited_since) = (state.gap.mul_f64(0.9), None);
    }

    /// Slows down after a refusal. Returns for how long nothing has got through.
    pub fn limited(&self, asked: Option<Duration>) -> Duration {
        self.pause(asked.unwrap_or(DEFAULT_PAUSE));
        let mut state = lock(&self.0);
        state.gap = state.gap.mul_f64(1.5).clamp(SHORTEST_GAP, LONGEST_GAP);
        state.limited_since.get_or_insert_with(Instant::now).elapsed()
    }
}
