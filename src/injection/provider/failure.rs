//! What a failed request means, and what to do next.

use std::time::{Duration, SystemTime};

use serde_json::Value;
use ureq::http::{HeaderMap, StatusCode};

use super::{Fault, Secrets, error_message, text};

/// An error's `code` or `type` at OpenAI, Anthropic and LiteLLM.
const NO_CREDIT_CODES: [&str; 4] =
    ["insufficient_quota", "billing_hard_limit_reached", "billing_error", "budget_exceeded"];
/// Anthropic's 400 has no code of its own.
const NO_CREDIT_WORDS: [&str; 2] = ["credit balance is too low", "You have reached your specified"];
/// At Azure and OpenAI.
const FILTER_CODES: [&str; 2] = ["content_filter", "content_policy_violation"];
/// How LiteLLM passes those on.
const FILTER_WORDS: &str = "litellm.ContentPolicyViolationError";
/// How servers and chat templates refuse a system message, in lower case.
const NO_SYSTEM_WORDS: [&str; 4] = [
    "system role not supported",
    "does not support 'system'",
    "developer instruction is not enabled",
    "doesn't support system messages",
];

pub(super) struct Failure {
    pub fault: Fault,
    pub next: Next,
    /// The status and body, if the server answered. A body that is not JSON is one string.
    pub response: Option<(u16, Value)>,
}

/// `asked` is the wait that the server asked for.
#[derive(Clone, Copy)]
pub(super) enum Next {
    GiveUp,
    /// After `backoff`, doubled with each attempt.
    Retry {
        backoff: Duration,
        asked: Option<Duration>,
    },
    SlowDown {
        asked: Option<Duration>,
    },
    /// The provider's filter refused the prompt, which is a reply of sorts.
    Filtered,
    NoCredit,
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self { fault, next: Next::GiveUp, response: None }
    }
}

impl Failure {
    pub fn of_transport(error: &ureq::Error, timeout: Duration, secrets: &Secrets) -> Self {
        use ureq::Error::{BodyExceedsLimit, ConnectionFailed, HostNotFound, Io, Timeout};
        let retry = Next::Retry { backoff: Duration::from_millis(100), asked: None };
        let (cause, next) = match error {
            BodyExceedsLimit(_) => ("the response is larger than 4 MiB".to_owned(), Next::GiveUp),
            Timeout(ureq::Timeout::Connect) => ("could not connect in time".into(), retry),
            Timeout(_) => {
                let seconds = timeout.as_secs_f64();
                (format!("no whole response within the `timeout` of {seconds} s"), Next::GiveUp)
            }
            // This is how a refused certificate arrives.
            Io(inner) if inner.kind() == std::io::ErrorKind::InvalidData => {
                (format!("no secure connection: {inner}"), Next::GiveUp)
            }
            Io(_) | ConnectionFailed | HostNotFound => {
                (format!("the connection to the server failed: {error}"), retry)
            }
            _ => (format!("the request failed: {error}"), Next::GiveUp),
        };
        Self { fault: Fault::outage(secrets.quote(&cause)), next, response: None }
    }

    pub fn of_status(
        status: StatusCode,
        headers: &HeaderMap,
        body: Result<Value, String>,
        secrets: &Secrets,
    ) -> Self {
        let status = status.as_u16();
        let said = match (status, &body) {
            (300..=399, _) => "redirects are not followed; correct the address".to_owned(),
            // These bodies quote parts of the key, which no search for the whole would find.
            (401, _) => "the server refused the key; see `api_key_env`".to_owned(),
            (_, Ok(body)) => error_message(body).map_or_else(|| body.to_string(), str::to_owned),
            (_, Err(text)) => text.clone(),
        };
        let body = secrets.kept(body);
        let error = &body["error"];
        let has_code =
            |codes: &[&str]| ["code", "type"].iter().any(|key| codes.contains(&text(&error[key])));
        let cause = format!("HTTP {status}: {}", secrets.quote(&said));
        let (lower, asked) = (said.to_lowercase(), retry_after(headers));
        let (fault, next) = match status {
            _ if status == 402
                || has_code(&NO_CREDIT_CODES)
                || NO_CREDIT_WORDS.iter().any(|words| said.contains(words)) =>
            {
                (Fault::outage(format!("the account has no credit: {cause}")), Next::NoCredit)
            }
            400 if has_code(&FILTER_CODES) || said.contains(FILTER_WORDS) => {
                (Fault::reply(cause), Next::Filtered)
            }
            _ if NO_SYSTEM_WORDS.iter().any(|words| lower.contains(words)) => {
                (Fault::reply(cause + "; set `system_message: false` in the target"), Next::GiveUp)
            }
            400 | 413 | 422 => (Fault::reply(cause), Next::GiveUp),
            404 => {
                (Fault::outage(cause + "; check the target's address and `model`"), Next::GiveUp)
            }
            // This one request is larger than a minute's tokens, so no wait would help.
            429 if said.starts_with("Request too large") => (Fault::reply(cause), Next::GiveUp),
            429 => (Fault::outage(cause), Next::SlowDown { asked }),
            408 | 409 | 500.. => {
                (Fault::outage(cause), Next::Retry { backoff: Duration::from_millis(250), asked })
            }
            _ => (Fault::outage(cause), Next::GiveUp),
        };
        Self { fault, next, response: Some((status, body)) }
    }

    pub fn not_json(status: StatusCode, text: String, secrets: &Secrets) -> Self {
        let fault = Fault::reply(format!("the response is not JSON: {}", secrets.quote(&text)));
        let response = Some((status.as_u16(), secrets.kept(Err(text))));
        Self { response, ..fault.into() }
    }
}

/// `retry-after-ms`, or `Retry-After` in seconds or as a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok().map(str::trim);
    let seconds = |name, unit: f64| {
        Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? * unit).ok()
    };
    seconds("retry-after-ms", 0.001).or_else(|| seconds("retry-after", 1.0)).or_else(|| {
        let date = httpdate::parse_http_date(header("retry-after")?).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    })
}
