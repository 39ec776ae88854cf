//! JSON over HTTP, with time-outs and retries.
//!
//! A broken connection and the statuses 408, 409 and 5xx are retried with growing waits. A time-out
//! is not retried, and a redirect is not followed. Certificates are checked against the system's
//! store, and proxy variables apply except on loopback.

use std::io::Read;
use std::net::IpAddr;
use std::time::Duration;

use serde_json::Value;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};

use super::body::Placeholder;
use super::failure::{Failure, Next};
use super::headers::{self, Headers};
use super::pace::Pace;
use super::target::{Endpoint, Target};
use super::{Fault, MAX_RESPONSE_BYTES, Secrets};
use crate::Result;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// LiteLLM echoes the name that it was sent as `model`, and names the model that it called here.
const ROUTED_MODEL: &str = "x-litellm-model-name";

pub(super) struct Http {
    agent: ureq::Agent,
    pub url: String,
    headers: Headers,
    timeout: Duration,
    max_wait: Duration,
    secrets: Secrets,
    pace: Pace,
    /// Whether a request that may have arrived must not be sent again.
    pub keeps_sessions: bool,
    /// Whether the target alone says where a response names its model.
    is_application: bool,
}

/// `base` with `path` at its end, once, and before any query.
pub(super) fn join(base: &str, path: &str) -> String {
    let (base, query) = base.split_at(base.find('?').unwrap_or(base.len()));
    let base = base.trim_end_matches('/');
    [base.strip_suffix(path).unwrap_or(base), path, query].concat()
}

impl Http {
    /// The headers that `endpoint` sets are laid over the provider's `own`.
    pub fn new(url: String, own: Headers, endpoint: &Endpoint, target: &Target) -> Result<Self> {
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
            .timeout_global(Some(target.timeout))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .max_idle_connections(256)
            .max_idle_connections_per_host(256)
            .user_agent(concat!("caselock/", env!("CARGO_PKG_VERSION")));
        let api = endpoint.api.as_ref();
        Ok(Self {
            agent: config.build().into(),
            url,
            headers: headers::fill(own, &endpoint.headers)?,
            timeout: target.timeout,
            max_wait: target.max_wait,
            secrets: Secrets::of(target),
            pace: Pace::new(),
            keeps_sessions: api.is_some_and(|api| api.body.has(Placeholder::Conversation)),
            is_application: api.is_some(),
        })
    }

    pub fn post(&self, body: &Value, retries: u8) -> Result<Value, Failure> {
        self.post_and_read(body, retries, |outcome| outcome)
    }

    /// `read` gets each attempt, and may make an answer of one that failed. Unless `retries` is 0,
    /// a rate limit uses up none of them: it only slows the requests down.
    pub fn post_and_read<T>(
        &self,
        body: &Value,
        retries: u8,
        read: impl Fn(Result<Value, Failure>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let body = body.to_string();
        let mut attempt = 0;
        loop {
            self.pace.wait();
            let failure = match read(self.attempt(&body)) {
                Ok(response) => {
                    self.pace.answered();
                    return Ok(response);
                }
                Err(failure) => failure,
            };
            let give_up = |why| Fault::outage(format!("{}; {why}", failure.fault.cause)).into();
            match failure.next {
                Next::SlowDown { asked: Some(wait) } | Next::Retry { asked: Some(wait), .. }
                    if wait > self.max_wait =>
                {
                    return Err(give_up(format!("it asks to wait {} s", wait.as_secs())));
                }
                Next::SlowDown { asked } => {
                    if self.pace.limited(asked) > self.max_wait {
                        let seconds = self.max_wait.as_secs_f64();
                        let why = format!("it still does after the `max_wait` of {seconds} s");
                        return Err(give_up(why));
                    } else if retries > 0 {
                        continue;
                    }
                }
                Next::Retry { asked, .. } if self.keeps_sessions => {
                    asked.into_iter().for_each(|wait| self.pace.pause(wait));
                    return Err(failure);
                }
                Next::Retry { asked: Some(wait), .. } => self.pace.pause(wait),
                Next::Retry { backoff, .. } if attempt < retries => {
                    let jitter = f64::from(getrandom::u32().unwrap_or(0)) / f64::from(u32::MAX);
                    let wait = backoff * (1 << attempt.min(5));
                    std::thread::sleep(wait.mul_f64(1.0 - jitter / 4.0));
                }
                _ => return Err(failure),
            }
            if attempt == retries {
                return Err(failure);
            }
            attempt += 1;
        }
    }

    fn attempt(&self, body: &str) -> Result<Value, Failure> {
        let mut request = self.agent.post(&self.url).content_type("application/json");
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let broken = |error| Failure::of_transport(&error, self.timeout, &self.secrets);
        let mut response = request.send(body).map_err(broken)?;
        let mut bytes = Vec::new();
        let mut reader = response.body_mut().with_config().limit(MAX_RESPONSE_BYTES).reader();
        let ended = reader.read_to_end(&mut bytes);
        drop(reader);
        let (status, headers) = (response.status(), response.headers());
        let parsed = self.secrets.parse(&bytes);
        if let Err(error) = ended {
            // What has arrived may have reached a user too.
            let body = self.secrets.kept(parsed);
            return Err(Failure {
                response: Some((status.as_u16(), body)),
                ..broken(error.into())
            });
        }
        if !status.is_success() {
            return Err(Failure::of_status(status, headers, parsed, &self.secrets));
        }
        let mut value = parsed.map_err(|text| Failure::not_json(status, text, &self.secrets))?;
        let routed = headers.get(ROUTED_MODEL).filter(|_| !self.is_application);
        if let Some((members, name)) = value.as_object_mut().zip(routed) {
            let name = self.secrets.quote(&String::from_utf8_lossy(name.as_bytes()));
            members.insert("model".to_owned(), name.into());
        }
        Ok(value)
    }
}

/// A proxy has another loopback than ours, and no business with a local model's prompts.
fn is_loopback(url: &str) -> bool {
    let uri = url.parse::<Uri>().unwrap_or_default();
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}
