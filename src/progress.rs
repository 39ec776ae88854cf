//! Progress reports from long jobs.
//!
//! Readers and writers count their bytes here. Nothing is drawn unless the CLI turns it on, nor
//! before a job has run for half a second.

use std::io::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError::Timeout, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use indicatif::{DecimalBytes, HumanDuration, ProgressBar, ProgressStyle};

/// Whether a task may draw: the CLI allows it, and no other task is drawing.
static IS_FREE: AtomicBool = AtomicBool::new(false);
static BYTES: AtomicU64 = AtomicU64::new(0);

/// Lets tasks draw on standard error.
pub fn enable() {
    IS_FREE.store(true, Relaxed);
}

pub fn advance(bytes: usize) {
    BYTES.fetch_add(bytes as u64, Relaxed);
}

/// Shown until it is dropped, and then wiped.
#[must_use]
pub struct Task(Option<(Sender<()>, JoinHandle<()>)>);

/// Starts a task. Within another, it adds to that one's count.
pub fn begin(label: &'static str) -> Task {
    Task(IS_FREE.swap(false, Relaxed).then(|| {
        let ((stop, stopped), start) = (mpsc::channel(), BYTES.load(Relaxed));
        let draw = move || {
            let (bar, mut wait, mut shown) =
                (ProgressBar::new_spinner(), Duration::from_millis(500), None);
            while stopped.recv_timeout(wait) == Err(Timeout) {
                let bytes = BYTES.load(Relaxed) - start;
                // With nothing new it draws nothing, as a signing program may have the terminal.
                if shown.replace(bytes) != Some(bytes) {
                    bar.set_message(match bytes {
                        0 => label.to_owned(),
                        _ => format!("{label}: {}", DecimalBytes(bytes)),
                    });
                    bar.tick();
                }
                wait = Duration::from_millis(100);
            }
            if shown.is_some() {
                bar.finish_and_clear();
            }
        };
        (stop, std::thread::spawn(draw))
    }))
}

impl Drop for Task {
    fn drop(&mut self) {
        if let Some((stop, drawer)) = self.0.take() {
            drop(stop);
            _ = drawer.join();
            enable();
        }
    }
}

/// The trials of a run: a bar on a terminal, and elsewhere a line now and then, since a CI job
/// that prints nothing looks stuck, and may be stopped.
pub struct Trials {
    bar: ProgressBar,
    start: Instant,
    next_line: Mutex<Duration>,
}

impl Default for Trials {
    fn default() -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} trials, {eta} left");
        let bar = ProgressBar::new(0).with_style(style.expect("the template is fixed"));
        Self { bar, start: Instant::now(), next_line: Duration::from_secs(10).into() }
    }
}

impl Trials {
    /// Moves the bar, or without a terminal prints any line that is due.
    pub fn show(&self, done: u64, planned: u64) {
        self.bar.set_length(planned);
        self.bar.set_position(done);
        let line = self.line(done, planned, self.start.elapsed()).filter(|_| self.bar.is_hidden());
        _ = line.map(|line| std::io::stderr().write_all(line.as_bytes()));
    }

    fn line(&self, done: u64, planned: u64, elapsed: Duration) -> Option<String> {
        let mut next_line = self.next_line.lock().ok()?;
        (elapsed >= *next_line).then(|| {
            *next_line = elapsed + Duration::from_secs(30);
            format!("{done} of {planned} trials after {}\n", HumanDuration(elapsed))
        })
    }
}

impl Drop for Trials {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_gets_a_line_after_ten_seconds_and_then_every_thirty() {
        let trials = Trials::default();
        let lines: String =
            (0..45).flat_map(|n| trials.line(n, 60, Duration::from_secs(n))).collect();
        assert_eq!(lines, "10 of 60 trials after 10 seconds\n40 of 60 trials after 40 seconds\n");
    }
}
