//! A file of JSON lines that holds a run's transcripts, so that memory need not.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::case::Digest;
use crate::parallel::lock;
use crate::text::json;
use crate::{IoContext, Result};

/// Where a line is in its spool.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct SpoolSpan {
    pub start: u64,
    pub length: u64,
}

/// A text that many trials share, cut at each place where a trial has its own canary.
#[derive(Serialize, Deserialize)]
pub(crate) struct Prompt {
    pub digest: Digest,
    pub pieces: Vec<String>,
}

#[derive(Debug, Clone)]
pub(crate) struct Spool(Arc<Mutex<Lines>>);

#[derive(Debug)]
struct Lines {
    file: File,
    prompts: HashMap<Digest, SpoolSpan>,
}

impl Spool {
    /// One that has no name, and is gone with the last transcript in it.
    pub fn temporary() -> Result<Self> {
        tempfile::tempfile().map(Self::in_file).doing("write a temporary file")
    }

    pub(crate) fn in_file(file: File) -> Self {
        Self(Arc::new(Mutex::new(Lines { file, prompts: HashMap::new() })))
    }

    pub(crate) fn add(&self, value: &impl Serialize) -> io::Result<SpoolSpan> {
        lock(&self.0).add(value)
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, place: SpoolSpan) -> io::Result<T> {
        let (file, mut line) = (&mut lock(&self.0).file, String::new());
        file.seek(SeekFrom::Start(place.start))?;
        file.take(place.length).read_to_string(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }

    /// Adds `prompt`, unless it is there.
    pub(crate) fn add_prompt(&self, prompt: &Prompt) -> io::Result<()> {
        let mut lines = lock(&self.0);
        if !lines.prompts.contains_key(&prompt.digest) {
            let place = lines.add(prompt)?;
            lines.prompts.insert(prompt.digest, place);
        }
        Ok(())
    }

    /// Notes a prompt that an earlier process added.
    pub(crate) fn found_prompt(&self, digest: Digest, place: SpoolSpan) {
        lock(&self.0).prompts.insert(digest, place);
    }

    pub(crate) fn has_prompt(&self, digest: &Digest) -> bool {
        lock(&self.0).prompts.contains_key(digest)
    }

    pub(crate) fn prompt(&self, digest: &Digest) -> io::Result<Prompt> {
        let place = lock(&self.0).prompts.get(digest).copied();
        self.get(place.ok_or_else(|| io::Error::other(format!("the prompt {digest} is missing")))?)
    }
}

impl Lines {
    fn add(&mut self, value: &impl Serialize) -> io::Result<SpoolSpan> {
        let (start, line) = (self.file.seek(SeekFrom::End(0))?, json(value) + "\n");
        self.file.write_all(line.as_bytes())?;
        Ok(SpoolSpan { start, length: line.len() as u64 })
    }
}
