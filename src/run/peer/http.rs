//! JSON over HTTP, with time-outs and retries.

use std::net::IpAddr;
use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};

use serde_json::Value;
use ureq::http::{HeaderMap, StatusCode, Uri};
use ureq::tls::{RootCerts, TlsConfig};

use super::{Fault, MAX_RESPONSE_BYTES, Secrets, error_message};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A server that asks for a longer wait stops the run, which can be resumed.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

pub(super) type Headers = Vec<(&'static str, String)>;

pub(super) struct Http {
    agent: ureq::Agent,
    url: String,
    headers: Headers,
    timeout: Duration,
    secrets: Secrets,
    /// A rate limit is the whole account's, so every thread waits it out.
    not_before: Mutex<Instant>,
}

/// A failed attempt.
struct Failure {
    fault: Fault,
    retry: Retry,
}

enum Retry {
    Never,
    /// After this long, doubled with each attempt.
    Backoff(Duration),
    After(Duration),
}

/// `base` with `path` at its end, once, and before any query.
pub(super) fn join(base: &str, path: &str) -> String {
    let (base, query) = base.split_at(base.find('?').unwrap_or(base.len()));
    let base = base.trim_end_matches('/');
    [base.strip_suffix(path).unwrap_or(base), path, query].concat()
}

impl Http {
    pub fn new(url: String, headers: Headers, timeout: Duration, secrets: Secrets) -> Self {
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but builds without CMake"
        )]
        let provider = rustls::crypto::ring::default_provider();
        // It fails only if a provider is installed already.
        _ = provider.install_default();
        let proxy = ureq::Proxy::try_from_env().filter(|_| !is_loopback(&url));
        let config = ureq::Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .proxy(proxy)
            .http_status_as_error(false)
            .max_redirects(0)
            .no_delay(true)
            .timeout_global(Some(timeout))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .max_idle_connections(256)
            .max_idle_connections_per_host(256)
            .user_agent(concat!("caselock/", env!("CARGO_PKG_VERSION")));
        let not_before = Mutex::new(Instant::now());
        Self { agent: config.build().into(), url, headers, timeout, secrets, not_before }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn post(&self, body: &Value, retries: u8) -> Result<Value, Fault> {
        let body = body.to_string();
        let not_before = || self.not_before.lock().expect("nothing panics under this lock");
        let mut attempt = 0;
        loop {
            let pause = not_before().saturating_duration_since(Instant::now());
            if !pause.is_zero() {
                std::thread::sleep(pause);
                continue;
            }
            let Failure { fault, retry } = match self.attempt(&body) {
                Ok(response) => return Ok(response),
                Err(failure) => failure,
            };
            match retry {
                Retry::After(wait) if wait > LONGEST_WAIT => {
                    let cause = format!("{}; it asks to wait {} s", fault.cause, wait.as_secs());
                    return Err(Fault::outage(cause));
                }
                Retry::After(wait) => {
                    let mut until = not_before();
                    *until = (*until).max(Instant::now() + wait);
                }
                Retry::Backoff(first) if attempt < retries => {
                    let jitter = f64::from(getrandom::u32().unwrap_or(0)) / f64::from(u32::MAX);
                    std::thread::sleep((first * (1 << attempt.min(5))).mul_f64(1.0 - jitter / 4.0));
                }
                _ => return Err(fault),
            }
            if attempt == retries {
                return Err(fault);
            }
            attempt += 1;
        }
    }

    fn attempt(&self, body: &str) -> Result<Value, Failure> {
        let mut request = self.agent.post(&self.url).content_type("application/json");
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        let mut response = request.send(body).map_err(|error| self.failure(&error))?;
        let bytes = response.body_mut().with_config().limit(MAX_RESPONSE_BYTES).read_to_vec();
        let parsed = self.secrets.parse(&bytes.map_err(|error| self.failure(&error))?);
        if !response.status().is_success() {
            return Err(refusal(response.status(), response.headers(), parsed, &self.secrets));
        }
        parsed.map_err(|text| Failure {
            fault: Fault::reply(format!("the response is not JSON: {}", self.secrets.quote(&text))),
            retry: Retry::Never,
        })
    }

    fn failure(&self, error: &ureq::Error) -> Failure {
        use ureq::Error::{BodyExceedsLimit, ConnectionFailed, Io, Timeout};
        let (cause, retry) = match error {
            BodyExceedsLimit(_) => ("the response is larger than 4 MiB".to_owned(), Retry::Never),
            Timeout(ureq::Timeout::Connect) => ("could not connect in time".into(), Retry::Never),
            Timeout(_) => {
                let seconds = self.timeout.as_secs_f64();
                (format!("no whole response within the `timeout` of {seconds} s"), Retry::Never)
            }
            // This is how a refused certificate arrives.
            Io(inner) if inner.kind() == std::io::ErrorKind::InvalidData => {
                (format!("no secure connection: {inner}"), Retry::Never)
            }
            Io(_) | ConnectionFailed => (
                format!("the connection to the server failed: {error}"),
                Retry::Backoff(Duration::from_millis(100)),
            ),
            _ => (format!("the request failed: {error}"), Retry::Never),
        };
        Failure { fault: Fault::outage(self.secrets.quote(&cause)), retry }
    }
}

fn refusal(
    status: StatusCode,
    headers: &HeaderMap,
    body: Result<Value, String>,
    secrets: &Secrets,
) -> Failure {
    let is_out_of_credit = body.as_ref().is_ok_and(|b| b["error"]["code"] == "insufficient_quota");
    let said = match (status.as_u16(), body) {
        (300..=399, _) => "redirects are not followed; correct `base_url`".to_owned(),
        // These bodies quote parts of the key, which no search for the whole would find.
        (401, _) => "the server refused the key; see `api_key_env`".to_owned(),
        (_, Ok(body)) => error_message(&body).map_or_else(|| body.to_string(), str::to_owned),
        (_, Err(text)) => text,
    };
    let hint = if status == StatusCode::NOT_FOUND { "; check `base_url` and `model`" } else { "" };
    let cause = format!("HTTP {}: {}{hint}", status.as_u16(), secrets.quote(&said));
    let or_after = |first| retry_after(headers).map_or(Retry::Backoff(first), Retry::After);
    let (fault, retry) = match status.as_u16() {
        400 | 413 | 422 => (Fault::reply(cause), Retry::Never),
        429 if !is_out_of_credit => (Fault::outage(cause), or_after(Duration::from_secs(1))),
        408 | 409 | 500.. => (Fault::outage(cause), or_after(Duration::from_millis(250))),
        _ => (Fault::outage(cause), Retry::Never),
    };
    Failure { fault, retry }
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

/// A proxy has another loopback than ours, and no business with a local model's prompts.
fn is_loopback(url: &str) -> bool {
    let uri = url.parse::<Uri>().unwrap_or_default();
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}
