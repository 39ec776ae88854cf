//! A user's program that answers each line of JSON with one line of JSON.
//!
//! A process serves one request at a time and is kept for the next. One that fails in any way is
//! ended, since its next line could be the answer to an earlier request.
//!
//! It starts in the suite's folder, without a shell. One process runs for each trial under way, and
//! may get any conversation's next request. An answer that repeats the request's `id` is checked.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use serde_json::Value;

use super::target::Target;
use super::wire::error_text;
use super::{Fault, MAX_RESPONSE_BYTES, Secrets};
use crate::parallel::lock;

/// How long a process has to leave by itself once its input has ended.
const GRACE: Duration = Duration::from_secs(1);

pub(crate) struct Program {
    words: Vec<String>,
    folder: PathBuf,
    timeout: Duration,
    secrets: Secrets,
    idle: Mutex<Vec<Process>>,
}

struct Process {
    child: Child,
    /// `None` closes the process's input.
    input: Option<Sender<String>>,
    output: Receiver<Vec<u8>>,
    /// Gets the last line of its standard error, once that has ended.
    last_words: Receiver<Vec<u8>>,
    requests: u64,
}

impl Program {
    pub fn new(words: &[String], target: &Target) -> Self {
        let (folder, timeout, secrets) = (target.root.clone(), target.timeout, Secrets::of(target));
        Self { words: words.into(), folder, timeout, secrets, idle: Mutex::default() }
    }

    /// The answer to `request`, an object. An answer with `error` is a fault.
    pub fn ask(&self, request: Value) -> Result<Value, Fault> {
        let answer = self.exchange(request)?;
        self.error_in(&answer).map_or(Ok(answer), Err)
    }

    pub(super) fn error_in(&self, answer: &Value) -> Option<Fault> {
        let said = (!answer["error"].is_null()).then(|| self.secrets.quote(&error_text(answer)))?;
        Some(Fault::outage(format!("`{}` reported an error: {said}", self.words[0])))
    }

    /// As [`Self::ask`], whatever the answer says.
    pub(super) fn exchange(&self, mut request: Value) -> Result<Value, Fault> {
        let (process, line) = loop {
            let kept = lock(&self.idle).pop();
            let mut process = kept.map_or_else(|| self.start(), Ok)?;
            if process.requests > 0 && process.output.try_recv().is_ok() {
                return Err(self.fault(process, "wrote more than one line for a request"));
            }
            process.requests += 1;
            request["id"] = process.requests.into();
            // A process that has stopped reading shows below, as the end of its output.
            _ = process.input.as_ref().map(|input| input.send(format!("{request}\n")));
            match process.output.recv_timeout(self.timeout) {
                Ok(line) => break (process, line),
                Err(RecvTimeoutError::Timeout) => {
                    let seconds = self.timeout.as_secs_f64();
                    let what = format!(
                        "gave no answer within the `timeout` of {seconds} s; does it flush its output?"
                    );
                    return Err(self.fault(process, &what));
                }
                // A program may answer once and leave. It may do so just as the next request comes.
                Err(RecvTimeoutError::Disconnected) => {
                    let (is_done, fault) = self.ended(&mut process);
                    if !is_done {
                        return Err(fault);
                    }
                }
            }
        };
        if line.len() as u64 > MAX_RESPONSE_BYTES {
            return Err(self.fault(process, "wrote a line of more than 4 MiB"));
        }
        let answer = match self.secrets.parse(&line) {
            Ok(answer) if answer.is_object() => answer,
            other => {
                let text =
                    self.secrets.quote(&other.map_or_else(|text| text, |value| value.to_string()));
                let what = format!(
                    "wrote a line that is not a JSON object (log to standard error): {text}"
                );
                return Err(self.fault(process, &what));
            }
        };
        if answer.get("id").is_some_and(|id| *id != request["id"]) {
            return Err(self.fault(process, "answered with the `id` of another request"));
        }
        lock(&self.idle).push(process);
        Ok(answer)
    }

    fn start(&self) -> Result<Process, Fault> {
        let name = &self.words[0];
        let program = if name.contains('/') { self.folder.join(name) } else { name.into() };
        let mut child = Command::new(program)
            .args(&self.words[1..])
            .current_dir(&self.folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|error| Fault::outage(format!("could not start `{name}`: {error}")))?;
        // Each pipe has a thread, as any of them can block for ever.
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(mut stdin), Some(stdout), Some(stderr)) = pipes else {
            unreachable!("all are piped")
        };
        let (input, requests) = mpsc::channel::<String>();
        thread::spawn(move || {
            requests.iter().try_for_each(|line| stdin.write_all(line.as_bytes()))
        });
        let (answers, output) = mpsc::sync_channel(1);
        thread::spawn(move || lines(stdout).try_for_each(|line| answers.send(line)));
        let (last, last_words) = mpsc::channel();
        thread::spawn(move || lines(stderr).last().map(|line| last.send(line)));
        Ok(Process { child, input: Some(input), output, last_words, requests: 0 })
    }

    /// For a process whose output has ended: whether its work was done, and the fault if not.
    fn ended(&self, process: &mut Process) -> (bool, Fault) {
        process.input = None;
        let said = process.last_words.recv_timeout(GRACE).unwrap_or_default();
        let said = self.secrets.quote(&String::from_utf8_lossy(&said));
        // Once a process has begun to exit, this no longer changes its status.
        _ = process.child.kill();
        let status = process.child.wait();
        let is_done = process.requests > 1 && status.as_ref().is_ok_and(|status| status.success());
        let status = status.map_or_else(|error| error.to_string(), |status| status.to_string());
        let colon = if said.is_empty() { "" } else { ": " };
        let cause = format!("`{}` ended without an answer ({status}){colon}{said}", self.words[0]);
        (is_done, Fault::outage(cause))
    }

    fn fault(&self, mut process: Process, what: &str) -> Fault {
        _ = process.child.kill();
        Fault::outage(format!("`{}` {what}", self.words[0]))
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let Ok(idle) = self.idle.get_mut() else { return };
        idle.iter_mut().for_each(|process| process.input = None);
        idle.iter().for_each(|process| drop(process.output.recv_timeout(GRACE)));
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only for a process that is gone already.
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// The lines that are not blank. One past the limit comes in parts, the first a byte too long.
fn lines(pipe: impl Read) -> impl Iterator<Item = Vec<u8>> {
    let mut pipe = BufReader::new(pipe);
    let next = move || {
        let mut line = Vec::new();
        let count = pipe.by_ref().take(MAX_RESPONSE_BYTES + 1).read_until(b'\n', &mut line).ok()?;
        (count > 0).then_some(line)
    };
    std::iter::from_fn(next).filter(|line| !line.trim_ascii().is_empty())
}
