//! Numbers in canonical form.
//!
//! RFC 8785 prints every number as the nearest 64-bit float. Two exceptions keep values apart
//! that benchmarks grade differently: an integer keeps every digit, and a float that would
//! print as an integer keeps `.0`.

use super::rules;
use crate::Finding;

/// False for each spelling of NaN and infinity.
pub(super) fn has_digits(typed: &str) -> bool {
    typed.bytes().any(|byte| byte.is_ascii_digit())
}

/// Appends a number that was typed in JSON's syntax or that of YAML's core schema.
pub(super) fn write(typed: &str, out: &mut String) -> Result<(), Finding> {
    let refuse = |fault: &str| {
        let cause = format!("the number `{typed}` {fault}");
        rules::NUMBER.finding(cause, "put it in quotes, to keep it as text")
    };
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = typed.strip_prefix(prefix) {
            let value =
                u128::from_str_radix(digits, radix).map_err(|_| refuse("passes 128 bits"))?;
            out.push_str(&value.to_string());
            return Ok(());
        }
    }
    let unsigned = typed.trim_start_matches(['+', '-']);
    if let [b'0', b'0'..=b'9', ..] = unsigned.as_bytes() {
        return Err(refuse("has a leading zero, which parsers read in different ways"));
    }
    if unsigned.bytes().all(|byte| byte.is_ascii_digit()) {
        out.push_str(if typed.starts_with('-') && unsigned != "0" { typed } else { unsigned });
        return Ok(());
    }
    let value: f64 = typed.parse().map_err(|_| refuse("is not finite, and JSON cannot hold it"))?;
    let mut significand = unsigned.bytes().take_while(|byte| !matches!(byte, b'e' | b'E'));
    if !value.is_finite() || (value == 0.0 && significand.any(|byte| matches!(byte, b'1'..=b'9'))) {
        return Err(refuse("does not fit a 64-bit float"));
    }
    let mut buffer = ryu_js::Buffer::new();
    let printed = buffer.format_finite(value);
    out.push_str(printed);
    out.push_str(if printed.contains(['.', 'e']) { "" } else { ".0" });
    Ok(())
}
