//! A column's single values as JSON has them. None depends on how its writer stored it.
//!
//! A decimal is text with all its places. A time is ISO text without trailing zeros, and ends in
//! `Z` if it has a time zone. A UUID, an enum and JSON are text. A 16-bit float, an interval, a
//! variant, BSON and a geometry are refused.

use compact_str::{CompactString, ToCompactString, format_compact};
use jiff::SignedDuration;
use jiff::civil::{DateTime, date};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::schema::types::ColumnDescriptor;

use super::batch::Values;
use crate::case::{Digest, Member, Node, ScalarKind, Value};

const SECOND: i128 = 1_000_000_000;
const DAY: i128 = 86_400 * SECOND;
/// The Julian day of 1970-01-01.
const EPOCH_DAY: i128 = 2_440_588;
const MAX_SCALE: i32 = 76;

/// What a column's values stand for. A `unit` is in nanoseconds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// A boolean or a signed number.
    Plain,
    Unsigned,
    Text,
    Binary,
    Uuid,
    Decimal {
        scale: usize,
    },
    Date,
    Time {
        unit: i128,
    },
    Timestamp {
        unit: i128,
        is_utc: bool,
    },
}

/// What a value is that JSON cannot hold, and the next step.
pub(super) type Fault = (&'static str, &'static str);

const NOT_FINITE: Fault = ("NaN or infinity", "store null or text there");
const NOT_UTF8: Fault = ("text that is not UTF-8", "mend it, or make the column binary");
const OUT_OF_RANGE: Fault = ("a date, time or decimal out of range", "cast the column to text");

impl Kind {
    /// Fails with the name of a type that is not read.
    pub fn of(column: &ColumnDescriptor) -> Result<Self, String> {
        use ConvertedType as Old;
        let nanoseconds = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1_000,
            TimeUnit::NANOS => 1,
        };
        // The crate gives a logical type's older equivalent too, where it has one.
        Ok(match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Time(time)), _) => Self::Time { unit: nanoseconds(&time.unit) },
            (Some(LogicalType::Timestamp(time)), _) => {
                Self::Timestamp { unit: nanoseconds(&time.unit), is_utc: time.is_adjusted_to_u_t_c }
            }
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (Some(LogicalType::Unknown), _) => Self::Plain,
            (_, Old::UTF8 | Old::ENUM | Old::JSON) => Self::Text,
            (_, Old::INT_8 | Old::INT_16 | Old::INT_32 | Old::INT_64) => Self::Plain,
            (_, Old::UINT_8 | Old::UINT_16 | Old::UINT_32 | Old::UINT_64) => Self::Unsigned,
            (_, Old::DECIMAL) if (0..=MAX_SCALE).contains(&column.type_scale()) => {
                Self::Decimal { scale: column.type_scale() as usize }
            }
            (_, Old::DATE) => Self::Date,
            (_, Old::TIME_MILLIS) => Self::Time { unit: 1_000_000 },
            (_, Old::TIME_MICROS) => Self::Time { unit: 1_000 },
            (_, Old::TIMESTAMP_MILLIS) => Self::Timestamp { unit: 1_000_000, is_utc: true },
            (_, Old::TIMESTAMP_MICROS) => Self::Timestamp { unit: 1_000, is_utc: true },
            (None, Old::NONE) => match column.physical_type() {
                Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY => Self::Binary,
                Type::INT96 => Self::Timestamp { unit: 1, is_utc: false },
                _ => Self::Plain,
            },
            (Some(other), _) => return Err(format!("{other:?}")),
            (None, other) => return Err(other.to_string()),
        })
    }

    /// The value at `index`, if there is one.
    pub fn value(self, values: &Values, index: usize, line: u32) -> Option<Result<Value, Fault>> {
        let is_unsigned = self == Self::Unsigned;
        Some(match values {
            Values::Bool(all) => {
                Ok(Value::Scalar(ScalarKind::Bool, all.get(index)?.to_compact_string()))
            }
            Values::Int32(all) if is_unsigned => self.integer((*all.get(index)? as u32).into()),
            Values::Int64(all) if is_unsigned => self.integer((*all.get(index)? as u64).into()),
            Values::Int32(all) => self.integer((*all.get(index)?).into()),
            Values::Int64(all) => self.integer((*all.get(index)?).into()),
            Values::Int96(all) => {
                let [low, high, day] = *all.get(index)?.data() else { return None };
                let time_of_day = (i128::from(high) << 32) + i128::from(low);
                self.integer((i128::from(day) - EPOCH_DAY) * DAY + time_of_day)
            }
            Values::Float(all) => float(*all.get(index)?),
            Values::Double(all) => float(*all.get(index)?),
            Values::Bytes(all) => self.bytes(all.get(index)?.data(), line),
        })
    }

    fn integer(self, value: i128) -> Result<Value, Fault> {
        Ok(text(match self {
            Self::Decimal { scale } => {
                let digits = format!("{:0width$}", value.unsigned_abs(), width = scale + 1);
                let (whole, fraction) = digits.split_at(digits.len() - scale);
                let (sign, point) =
                    (if value < 0 { "-" } else { "" }, if scale > 0 { "." } else { "" });
                format_compact!("{sign}{whole}{point}{fraction}")
            }
            Self::Date => since_epoch(value * DAY)?.date().to_compact_string(),
            Self::Time { unit } if (0..DAY).contains(&(value * unit)) => {
                since_epoch(value * unit)?.time().to_compact_string()
            }
            Self::Time { .. } => return Err(OUT_OF_RANGE),
            Self::Timestamp { unit, is_utc } => {
                format_compact!("{}{}", since_epoch(value * unit)?, if is_utc { "Z" } else { "" })
            }
            _ => return Ok(number(value.to_compact_string())),
        }))
    }

    fn bytes(self, bytes: &[u8], line: u32) -> Result<Value, Fault> {
        match self {
            Self::Binary => {
                let size = Node { line, value: number(bytes.len().to_compact_string()) };
                let digest = Node::text(line, Digest::of(bytes).to_string());
                Ok(Value::Map(vec![Member::new("bytes", size), Member::new("sha256", digest)]))
            }
            Self::Uuid if bytes.len() == 16 => {
                let parts = [0..4, 4..6, 6..8, 8..10, 10..16];
                Ok(text(parts.map(|part| faster_hex::hex_string(&bytes[part])).join("-").into()))
            }
            // Two's complement, the highest byte first.
            Self::Decimal { .. } => {
                let sign = -i128::from(bytes.first().is_some_and(|byte| *byte >= 0x80));
                let shift =
                    |value: i128, byte: &u8| value.checked_mul(256)?.checked_add((*byte).into());
                self.integer(bytes.iter().try_fold(sign, shift).ok_or(OUT_OF_RANGE)?)
            }
            _ => simdutf8::basic::from_utf8(bytes).map(|own| text(own.into())).or(Err(NOT_UTF8)),
        }
    }
}

fn since_epoch(nanoseconds: i128) -> Result<DateTime, Fault> {
    let seconds = i64::try_from(nanoseconds / SECOND).or(Err(OUT_OF_RANGE))?;
    let time = SignedDuration::new(seconds, (nanoseconds % SECOND) as i32);
    date(1970, 1, 1).at(0, 0, 0, 0).checked_add(time).or(Err(OUT_OF_RANGE))
}

/// With the fewest digits that give the value back, so a 32-bit 0.1 is 0.1.
fn float(value: impl Into<f64> + std::fmt::Debug) -> Result<Value, Fault> {
    let digits = format_compact!("{value:?}");
    if value.into().is_finite() { Ok(number(digits)) } else { Err(NOT_FINITE) }
}

fn number(digits: CompactString) -> Value {
    Value::Scalar(ScalarKind::Number, digits)
}

fn text(text: CompactString) -> Value {
    Value::Scalar(ScalarKind::Text, text)
}
