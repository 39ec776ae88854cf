//! Puts rows together from their columns' entries.

use super::batch::{Batch, Entries};
use super::damaged;
use super::scalar::{Fault, Kind};
use super::schema::{Field, Levels, Schema, Shape};
use crate::Finding;
use crate::case::{MAX_CASE_BYTES, Member, Node, ScalarKind, Value};
use crate::source::case_too_large;
use crate::source::rules::COLUMN_TYPE;

const KEY_TWICE: Fault = ("a map with one key twice", "keep one of the two");
const KEY_NOT_TEXT: Fault = ("a key that is no text or number", "cast the keys to text");

/// A column's next entry, and its next value that is not null.
struct Cursor<'a> {
    entries: &'a Entries,
    entry: usize,
    value: usize,
}

impl Cursor<'_> {
    fn definition(&self) -> Result<i16, Finding> {
        match self.entry < self.entries.count {
            true => Ok(self.entries.definitions.get(self.entry).copied().unwrap_or(0)),
            false => Err(out_of_step()),
        }
    }

    /// 0 at the end too.
    fn repetition(&self) -> i16 {
        self.entries.repetitions.get(self.entry).copied().unwrap_or(0)
    }
}

fn out_of_step() -> Finding {
    damaged("its columns disagree on where a value ends")
}

pub(super) struct Assembler<'a> {
    schema: &'a Schema,
    cursors: Vec<Cursor<'a>>,
    has_binary: bool,
    line: u32,
    /// The bytes that the row may still take.
    room: usize,
    /// The row's first value that JSON cannot hold. The columns stay in step past it.
    fault: Option<Finding>,
}

impl<'a> Assembler<'a> {
    pub fn new(schema: &'a Schema, batch: &'a Batch) -> Self {
        let cursors = batch.columns.iter().map(|entries| Cursor { entries, entry: 0, value: 0 });
        let cursors = cursors.collect();
        Self { schema, cursors, has_binary: false, line: 0, room: 0, fault: None }
    }

    /// The next row, or its fault. After the outer error, no more can be read.
    pub fn next(&mut self, line: u32) -> Result<Result<Node, Finding>, Finding> {
        (self.line, self.room) = (line, MAX_CASE_BYTES);
        if self.cursors.iter().any(|cursor| cursor.repetition() != 0) {
            return Err(out_of_step());
        }
        let row = self.node(&self.schema.row)?;
        Ok(self.fault.take().map_or(Ok(row), |fault| Err(fault.on_line(line))))
    }

    /// Returns whether a row had a binary value.
    pub fn finish(self) -> Result<bool, Finding> {
        let is_done = self.cursors.iter().all(|cursor| cursor.entry == cursor.entries.count);
        if is_done { Ok(self.has_binary) } else { Err(out_of_step()) }
    }

    fn node(&mut self, field: &Field) -> Result<Node, Finding> {
        let line = self.line;
        let value = match &field.shape {
            _ if self.skip_below(field.defined, field)? => null(),
            Shape::Scalar => self.scalar(field.columns.start)?,
            Shape::Struct(fields) => {
                // With room for an ID.
                let mut members = Vec::with_capacity(fields.len() + 1);
                for (name, field) in fields {
                    self.spend(name.len())?;
                    members.push(Member::new(name.clone(), self.node(field)?));
                }
                Value::Map(members)
            }
            Shape::List(levels, item) => {
                Value::List(self.items(field, *levels, |rows| rows.node(item))?)
            }
            Shape::Map(levels, pair) => {
                let members = self.items(field, *levels, |rows| rows.member(pair))?;
                let map = Node::map(line, members);
                map.map_or_else(|_| self.refuse(field.columns.start, KEY_TWICE), |map| map.value)
            }
        };
        self.spend(if let Value::Scalar(_, text) = &value { text.len() + 1 } else { 2 })?;
        Ok(Node { line, value })
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Finding> {
        self.room = self.room.checked_sub(bytes).ok_or_else(|| case_too_large(self.line))?;
        Ok(())
    }

    /// If `field` is not defined up to `level`, steps over the one entry that each of its
    /// columns has for that.
    fn skip_below(&mut self, level: i16, field: &Field) -> Result<bool, Finding> {
        if self.cursors[field.columns.start].definition()? >= level {
            return Ok(false);
        }
        for cursor in &mut self.cursors[field.columns.clone()] {
            if cursor.definition()? >= level {
                return Err(out_of_step());
            }
            cursor.entry += 1;
        }
        Ok(true)
    }

    fn items<T>(
        &mut self,
        field: &Field,
        levels: Levels,
        item: impl Fn(&mut Self) -> Result<T, Finding>,
    ) -> Result<Vec<T>, Finding> {
        let mut items = Vec::new();
        let mut has_more = !self.skip_below(levels.definition, field)?;
        while has_more {
            items.push(item(self)?);
            has_more = self.cursors[field.columns.start].repetition() >= levels.repetition;
        }
        Ok(items)
    }

    fn member(&mut self, [key, value]: &[Field; 2]) -> Result<Member, Finding> {
        let name = self.node(key)?;
        if name.as_text().is_none() {
            self.refuse(key.columns.start, KEY_NOT_TEXT);
        }
        Ok(Member::new(name.as_text().unwrap_or_default(), self.node(value)?))
    }

    fn scalar(&mut self, column: usize) -> Result<Value, Finding> {
        let (cursor, kind) = (&mut self.cursors[column], self.schema.columns[column].kind);
        let value = kind.value(&cursor.entries.values, cursor.value, self.line);
        cursor.entry += 1;
        cursor.value += 1;
        self.has_binary |= kind == Kind::Binary;
        Ok(value.ok_or_else(out_of_step)?.unwrap_or_else(|fault| self.refuse(column, fault)))
    }

    /// Notes the row's fault, and returns a stand-in for the value.
    fn refuse(&mut self, column: usize, (what, help): Fault) -> Value {
        let cause = format!("the column `{}` holds {what}", self.schema.columns[column].path);
        self.fault.get_or_insert(COLUMN_TYPE.finding(cause, help));
        null()
    }
}

fn null() -> Value {
    Value::Scalar(ScalarKind::Null, "".into())
}
