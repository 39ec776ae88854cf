//! A target's `headers`. In a value, `${NAME}` stands for that variable, which is kept as a secret.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use ureq::http::{HeaderName, HeaderValue};

use super::secrets::{is_secret_name, named};
use crate::text::regex;
use crate::{Error, Result};

/// By their names in lower case.
pub(super) type Headers = BTreeMap<String, String>;

const RESERVED: [&str; 4] = ["host", "content-type", "content-length", "transfer-encoding"];

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| regex(r"\$\{([^}]*)\}"));

pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

pub(super) fn variables(value: &str) -> impl Iterator<Item = &str> {
    VARIABLE.captures_iter(value).map(|found| found.extract::<1>().1[0])
}

/// The cause and the next step, if this is no header to send. The value is never quoted.
pub fn check(name: &str, value: &str) -> Result<(), (String, &'static str)> {
    const USE_VARIABLE: &str = "keep the value in a variable, and write `${ITS_NAME}`";
    let Ok(name) = HeaderName::try_from(name) else {
        return Err(("a header's name is not valid".to_owned(), "use letters, digits and `-`"));
    };
    let is_credential = is_secret_name(name.as_str())
        || name.as_str().ends_with("authorization")
        || name == "cookie";
    let (cause, help) = if RESERVED.contains(&name.as_str()) {
        ("cannot be set", "remove it")
    } else if HeaderValue::try_from(value).is_err() {
        ("holds a line break or a control character", "write it on one line")
    } else if !variables(value).all(is_variable_name)
        || VARIABLE.replace_all(value, "").contains('$')
    {
        ("has a `$` that names no variable", USE_VARIABLE)
    } else if is_credential && variables(value).next().is_none() {
        ("would put a secret into the target's file", USE_VARIABLE)
    } else {
        return Ok(());
    };
    Err((format!("the header `{name}` {cause}"), help))
}

/// A provider's `own` headers, with the `written` ones filled in and laid over them.
pub(super) fn fill(mut own: Headers, written: &BTreeMap<String, String>) -> Result<Headers> {
    let value_of = |variable: &str| std::env::var(variable).unwrap_or_default().trim().to_owned();
    for (name, value) in written {
        let is_usable = |text: String| !text.is_empty() && HeaderValue::try_from(text).is_ok();
        if let Some(variable) = variables(value).find(|it| !is_usable(value_of(it))) {
            let variable = named(variable, &format!("the header `{name}`"));
            let cause = format!("{variable} is not set to one line");
            return Err(Error::usage(cause, "put the header's value in it"));
        }
        let filled = VARIABLE.replace_all(value, |found: &Captures| value_of(&found[1]));
        own.insert(name.to_ascii_lowercase(), filled.into_owned());
    }
    Ok(own)
}
