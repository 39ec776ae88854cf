//! A sign of life from long jobs, on a terminal.
//!
//! Readers and writers count their bytes here. Nothing is drawn unless the CLI turns it on, nor
//! before a job has run for half a second.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError::Timeout, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use indicatif::{DecimalBytes, ProgressBar};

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
                    bar.set_message(if bytes == 0 {
                        label.to_owned()
                    } else {
                        format!("{label}: {}", DecimalBytes(bytes))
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
