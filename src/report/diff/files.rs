//! A changed file with what a report can show of its bytes. Nothing here is escaped yet.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::Detail;
use super::lines::{self, Line};
use crate::Result;
use crate::case::Digest;
use crate::change::{FileChange, Side};
use crate::report::words::Edit;
use crate::text::{count, number};

/// A larger file is not read, and one with more lines is not compared.
const MAX_FILE_BYTES: u64 = 16_000_000;
const MAX_FILE_LINES: usize = 500_000;
/// Unless all is asked for, a report reads this much of files, and shows this much of them.
const MAX_READ_BYTES: u64 = 256_000_000;
const MAX_SHOWN_BYTES: u64 = 32_000_000;

pub struct FileText {
    pub change: FileChange,
    /// Old and new.
    pub sizes: [Option<u64>; 2],
    pub body: Body,
}

pub enum Body {
    /// Its bytes are the same, or were not asked for.
    Nothing,
    Lines {
        lines: Vec<Line>,
        left_out: usize,
    },
    /// Old and new. At least one is there.
    Images([Option<Image>; 2]),
    /// Why its bytes are not shown.
    Unshown(&'static str),
}

/// A picture of pixels, which can neither run nor fetch anything. An SVG is text.
pub struct Image {
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

impl Image {
    /// By its first bytes, whatever its name says.
    fn of(bytes: &[u8]) -> Option<Self> {
        let media_type = match bytes {
            [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1A, b'\n', ..] => "image/png",
            [0xFF, 0xD8, 0xFF, ..] => "image/jpeg",
            [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => "image/gif",
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
            _ => return None,
        };
        Some(Self { media_type, bytes: bytes.to_vec() })
    }
}

impl FileText {
    /// `edited, was a.png; binary, 10 → 12 bytes`: all but its path and its lines.
    pub fn caption(&self) -> String {
        let was = self.change.old_path().map(|path| format!(", was {path}")).unwrap_or_default();
        let sizes = match self.sizes.map(|size| size.map(|size| size as usize)) {
            [Some(old), Some(new)] if old != new => {
                format!("{} → {}", number(old), count(new, "byte"))
            }
            [old, new] => count(new.or(old).unwrap_or_default(), "byte"),
        };
        match self.body {
            Body::Unshown(why) => format!("{}{was}; {sizes}; {why}", self.change.summary()),
            _ => format!("{}{was}; {sizes}", self.change.summary()),
        }
    }
}

/// Reads the files of one report, within its limits.
pub(super) struct FileReader<'a> {
    sides: [&'a Side<'a>; 2],
    detail: Detail,
    /// The bytes that it may still read, and show.
    to_read: u64,
    to_show: u64,
    seen: HashSet<[Option<Digest>; 2]>,
    /// Whether asking for all would show more.
    pub is_cut: bool,
}

impl<'a> FileReader<'a> {
    pub fn new(sides: [&'a Side<'a>; 2], detail: Detail) -> Self {
        let [to_read, to_show] =
            [MAX_READ_BYTES, MAX_SHOWN_BYTES].map(|max| if detail.is_all { u64::MAX } else { max });
        Self { sides, detail, to_read, to_show, seen: HashSet::new(), is_cut: false }
    }

    /// Has the files of these changes fetched together, where a side has them elsewhere.
    pub fn expect(&self, changes: &[&FileChange]) -> Result<()> {
        self.sides.iter().enumerate().try_for_each(|(n, side)| {
            let files = changes.iter().filter_map(|change| [&change.old, &change.new][n].as_ref());
            side.prefetch(files.map(|file| &*file.path), MAX_FILE_BYTES)
        })
    }

    /// With its sizes alone.
    pub fn named(&self, change: FileChange) -> Result<FileText> {
        let mut sizes = [None; 2];
        for (n, file) in [&change.old, &change.new].into_iter().enumerate() {
            if let Some(file) = file {
                sizes[n] = Some(self.sides[n].stored(&file.path)?.size);
            }
        }
        Ok(FileText { change, sizes, body: Body::Nothing })
    }

    pub fn with_body(&mut self, file: FileText) -> Result<FileText> {
        Ok(FileText { body: self.body(&file)?, ..file })
    }

    fn body(&mut self, FileText { change, sizes, .. }: &FileText) -> Result<Body> {
        let files = [&change.old, &change.new];
        let digests = files.map(|file| file.as_ref().map(|file| file.sha256));
        let size: u64 = sizes.iter().flatten().fold(0, |sum, size| sum.saturating_add(*size));
        if digests[0] == digests[1] || size == 0 {
            return Ok(Body::Nothing);
        } else if sizes.iter().flatten().any(|size| *size > MAX_FILE_BYTES) {
            return Ok(Body::Unshown("too large to compare"));
        } else if self.seen.contains(&digests) {
            return Ok(Body::Unshown("the same bytes as another file of this diff"));
        } else if size > self.to_read || self.to_show == 0 {
            self.is_cut = true;
            return Ok(Body::Unshown("left out for room"));
        }
        self.to_read -= size;
        let mut bytes = [Vec::new(), Vec::new()];
        for (n, file) in files.into_iter().enumerate() {
            let Some(file) = file else { continue };
            match self.sides[n].bytes(&file.path)? {
                Some(found) => bytes[n] = found,
                None if !self.sides[n].redacted.is_empty()
                    && !self.sides[n].stored(&file.path)?.lfs =>
                {
                    return Ok(Body::Unshown("redacted"));
                }
                None => return Ok(Body::Unshown("its bytes are not here: try `git lfs fetch`")),
            }
        }
        let body = self.compare(&bytes);
        self.seen.extend((!matches!(body, Body::Unshown(_))).then_some(digests));
        Ok(body)
    }

    fn compare(&mut self, bytes: &[Vec<u8>; 2]) -> Body {
        let texts =
            bytes.each_ref().map(|it| str::from_utf8(it).ok().filter(|it| !it.contains('\0')));
        let (shown, body) = if let [Some(old), Some(new)] = texts {
            if [old, new].iter().any(|text| text.lines().nth(MAX_FILE_LINES).is_some()) {
                return Body::Unshown("too many lines to compare");
            }
            let (mut lines, left_out) = lines::compare(old, new, self.detail.lines);
            self.is_cut |= left_out > 0;
            (self.shorten(&mut lines), Body::Lines { lines, left_out })
        } else {
            match bytes.each_ref().map(|bytes| Image::of(bytes)) {
                [None, None] => return Body::Unshown("binary"),
                _ if !self.detail.is_page => return Body::Unshown("an image"),
                images => (bytes[0].len() + bytes[1].len(), Body::Images(images)),
            }
        };
        self.to_show = self.to_show.saturating_sub(shown as u64);
        body
    }

    /// Cuts long lines, and returns the bytes that are left.
    fn shorten(&mut self, lines: &mut [Line]) -> usize {
        let mut bytes = 0;
        for line in lines {
            let Line::Text(_, text) = line else { continue };
            if let Some((end, _)) = text.char_indices().nth(self.detail.line_length) {
                text.replace_range(end.., "…");
                self.is_cut = true;
            }
            bytes += text.len();
        }
        bytes
    }

    /// The binary values of `edits` that are images. An edit loses those that there is no room for.
    pub fn images<'e>(
        &mut self,
        edits: impl Iterator<Item = &'e mut Edit>,
    ) -> Result<HashMap<Digest, Image>> {
        let mut wanted = [BTreeSet::new(), BTreeSet::new()];
        for edit in edits {
            let has_room = self.to_show > 0;
            for (value, wanted) in edit.binary.iter_mut().zip(&mut wanted) {
                self.is_cut |= !has_room && value.is_some();
                *value = value.filter(|value| has_room && value.size <= MAX_FILE_BYTES);
                wanted.extend(value.map(|value| value.sha256));
                self.to_show = self.to_show.saturating_sub(value.map_or(0, |value| value.size));
            }
        }
        let mut images = HashMap::new();
        for (side, wanted) in self.sides.into_iter().zip(wanted) {
            let mut is_short = false;
            let may_read = |size| {
                let fits = size <= self.to_read;
                self.to_read -= if fits { size } else { 0 };
                is_short |= !fits;
                fits
            };
            let unfound = side.binary_values(wanted, may_read, |digest, bytes| {
                images.extend(Image::of(bytes).map(|image| (digest, image)));
                Ok(())
            })?;
            self.is_cut |= is_short && !unfound.is_empty();
        }
        Ok(images)
    }
}
