//! A Parquet schema as a tree of JSON's shapes, by the rules of the format's `LogicalTypes.md`.

use std::ops::Range;

use compact_str::CompactString;
use parquet::basic::{ConvertedType, LogicalType, Repetition, Type as PhysicalType};
use parquet::schema::types::{SchemaDescriptor, Type};

use super::scalar::Kind;
use crate::Finding;
use crate::case::rules::{DUPLICATE_KEY, LIMIT};
use crate::case::{MAX_DEPTH, key_order};
use crate::source::rules::COLUMN_TYPE;

pub(super) struct Schema {
    pub row: Field,
    pub columns: Vec<Column>,
}

pub(super) struct Column {
    pub path: String,
    pub kind: Kind,
    is_integer: bool,
}

pub(super) struct Field {
    /// An entry with a lower definition level says that this field is null.
    pub defined: i16,
    /// The columns below it. Never empty.
    pub columns: Range<usize>,
    pub shape: Shape,
}

pub(super) enum Shape {
    Scalar,
    /// In the canonical order of the names.
    Struct(Vec<(CompactString, Field)>),
    List(Levels, Box<Field>),
    Map(Levels, Box<[Field; 2]>),
}

/// The levels of a field that is present.
#[derive(Clone, Copy, Default)]
pub(super) struct Levels {
    pub definition: i16,
    pub repetition: i16,
    /// How deep its value nests as JSON.
    depth: usize,
}

impl Levels {
    fn of_item(self) -> Self {
        Self { definition: self.definition + 1, repetition: self.repetition + 1, ..self.inside() }
    }

    fn inside(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }
}

impl Schema {
    pub fn of(descriptor: &SchemaDescriptor) -> Result<Self, Finding> {
        let mut builder = Builder { descriptor, columns: Vec::new() };
        let row = builder.structure(descriptor.root_schema(), Levels::default())?;
        Ok(Self { row, columns: builder.columns })
    }

    /// Whether the rows have a field `name` of an integer type.
    pub fn has_integer(&self, name: &str) -> bool {
        let Shape::Struct(fields) = &self.row.shape else { return false };
        fields.iter().any(|(key, field)| {
            key == name
                && matches!(field.shape, Shape::Scalar)
                && self.columns[field.columns.start].is_integer
        })
    }
}

struct Builder<'a> {
    descriptor: &'a SchemaDescriptor,
    columns: Vec<Column>,
}

fn is_repeated(field: &Type) -> bool {
    let info = field.get_basic_info();
    info.has_repetition() && info.repetition() == Repetition::REPEATED
}

fn unread(name: &str, kind: impl std::fmt::Display) -> Finding {
    let cause = format!("the column `{name}` is {kind}, which is not read");
    COLUMN_TYPE.finding(cause, "cast it to text or a number, or leave it out")
}

impl Builder<'_> {
    /// `levels` are those of what holds `field`.
    fn field(&mut self, field: &Type, mut levels: Levels) -> Result<Field, Finding> {
        if is_repeated(field) {
            let item = self.value(field, levels.of_item())?;
            return Ok(list(levels, item));
        }
        levels.definition += i16::from(field.is_optional());
        self.value(field, levels)
    }

    /// One value of `field`, whose own `levels` these are.
    fn value(&mut self, field: &Type, levels: Levels) -> Result<Field, Finding> {
        // One level is left for a binary value's mapping.
        if levels.depth >= MAX_DEPTH {
            let cause = format!("the columns nest more than {MAX_DEPTH} deep");
            return Err(LIMIT.finding(cause, "flatten them"));
        }
        if field.is_primitive() {
            return self.scalar(levels);
        }
        let info = field.get_basic_info();
        if let Some(LogicalType::Variant { .. }) = info.logical_type_ref() {
            return Err(unread(field.name(), "a variant"));
        }
        let repeated = match field.get_fields() {
            [only] if is_repeated(only) => only,
            _ => return self.structure(field, levels),
        };
        let inner = if repeated.is_group() { repeated.get_fields() } else { &[] };
        // Early writers had no group between a list and its items.
        let is_item =
            repeated.name() == "array" || repeated.name() == format!("{}_tuple", field.name());
        let item = match (info.converted_type(), inner) {
            (ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE, [key, value]) => {
                let pair =
                    [self.field(key, levels.of_item())?, self.field(value, levels.of_item())?];
                let columns = pair[0].columns.start..pair[1].columns.end;
                let shape = Shape::Map(levels.of_item(), Box::new(pair));
                return Ok(Field { defined: levels.definition, columns, shape });
            }
            // A map without values is the list of its keys.
            (ConvertedType::LIST | ConvertedType::MAP, [item])
                if !is_item && !is_repeated(item) =>
            {
                self.field(item, levels.of_item())?
            }
            (ConvertedType::LIST | ConvertedType::MAP, _) => {
                self.value(repeated, levels.of_item())?
            }
            _ => return self.structure(field, levels),
        };
        Ok(list(levels, item))
    }

    fn scalar(&mut self, levels: Levels) -> Result<Field, Finding> {
        let number = self.columns.len();
        let column = self.descriptor.column(number);
        let is_wrapper = |name: &&str| matches!(*name, "list" | "element" | "item" | "key_value");
        let (first, rest) = column.path().parts().split_first().expect("a column has a name");
        let rest = rest.iter().map(String::as_str).filter(|name| !is_wrapper(name));
        let path = Vec::from_iter([first.as_str()].into_iter().chain(rest)).join(".");
        let kind =
            Kind::of(&column).map_err(|kind| unread(&path, format!("of the type {kind}")))?;
        let is_integer = matches!(kind, Kind::Plain | Kind::Unsigned)
            && matches!(column.physical_type(), PhysicalType::INT32 | PhysicalType::INT64);
        self.columns.push(Column { path, kind, is_integer });
        Ok(Field { defined: levels.definition, columns: number..number + 1, shape: Shape::Scalar })
    }

    fn structure(&mut self, group: &Type, levels: Levels) -> Result<Field, Finding> {
        let (start, mut fields) = (self.columns.len(), Vec::new());
        for field in group.get_fields() {
            fields.push((CompactString::from(field.name()), self.field(field, levels.inside())?));
        }
        if fields.is_empty() {
            return Err(unread(group.name(), "a struct without fields"));
        }
        fields.sort_by(|(a, _), (b, _)| key_order(a, b));
        if fields.array_windows().any(|[(a, _), (b, _)]| a == b) {
            let cause = format!("two columns of `{}` have one name", group.name());
            return Err(DUPLICATE_KEY.finding(cause, "rename one"));
        }
        let shape = Shape::Struct(fields);
        Ok(Field { defined: levels.definition, columns: start..self.columns.len(), shape })
    }
}

fn list(levels: Levels, item: Field) -> Field {
    let (defined, columns) = (levels.definition, item.columns.clone());
    Field { defined, columns, shape: Shape::List(levels.of_item(), Box::new(item)) }
}
