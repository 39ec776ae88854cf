//! A model, whichever way it is reached.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::failure::{Failure, Next};
use super::http::Http;
use super::target::{Api, Endpoint, Provider, Target};
use super::{
    Demand, Fault, FaultKind, Message, Program, Request, RequestSettings, Secrets, Speaker, Stop,
    ToolCall, anthropic, command, openai, responses, secrets,
};
use crate::Result;
use crate::parallel::lock;

const PING_TOKENS: u32 = 16;
/// The longest time between two pings of a server that is restarting.
const LONGEST_PING_GAP: Duration = Duration::from_secs(2);

pub struct Model {
    pin: String,
    channel: Channel,
    terms: Mutex<RequestSettings>,
    takes_system_message: bool,
    retries: u8,
    max_wait: Duration,
    secrets: Secrets,
    /// Only a server that has answered can be restarting. Any other is not worth waiting for.
    has_answered: AtomicBool,
    /// Held by the one thread that pings a server that is down.
    waiting: Mutex<()>,
    /// Set when the account has no credit. Nothing is sent after that.
    no_credit: OnceLock<Fault>,
}

enum Channel {
    OpenAi(Http),
    Responses(Http),
    Anthropic(Http),
    Application(Http, Box<Api>),
    Command(Program),
}

impl Model {
    /// Contacts nobody yet. `target` gives the limits and the folder, also for its judge.
    pub fn new(endpoint: &Endpoint, pin: &str, target: &Target) -> Result<Self> {
        let key = secrets::key(endpoint)?;
        let base = endpoint.base_url.as_deref().unwrap_or_default().trim();
        let http = |(url, own)| Http::new(url, own, endpoint, target);
        let channel = match endpoint.provider {
            Provider::OpenAi => Channel::OpenAi(http(openai::address(base, key))?),
            Provider::OpenAiResponses => Channel::Responses(http(responses::address(base, key))?),
            Provider::Anthropic => Channel::Anthropic(http(anthropic::address(base, key))?),
            Provider::Http => {
                let api = endpoint.api.clone().expect("a target of this provider has an API");
                Channel::Application(http((base.to_owned(), openai::bearer(key)))?, api.into())
            }
            Provider::Command => Channel::Command(Program::new(&endpoint.command, target)),
        };
        let terms = RequestSettings {
            model: endpoint.request_model.as_deref().unwrap_or(pin).to_owned(),
            max_tokens: endpoint.max_tokens(),
            parameters: endpoint.parameters.clone(),
            demands: Vec::new(),
        };
        Ok(Self {
            pin: pin.to_owned(),
            channel,
            terms: Mutex::new(terms),
            takes_system_message: endpoint.takes_system_message(),
            retries: target.retries,
            max_wait: target.max_wait,
            secrets: Secrets::of(target),
            has_answered: AtomicBool::new(false),
            waiting: Mutex::new(()),
            no_credit: OnceLock::new(),
        })
    }

    pub fn pin(&self) -> &str {
        &self.pin
    }

    /// The reply in a conversation of one request.
    pub fn ask(&self, request: &Request) -> Result<Message, Fault> {
        self.ask_in(&new_conversation()?, request)
    }

    /// The next reply. Whether it is the pinned model's is left to the caller.
    pub fn ask_in(&self, conversation: &str, request: &Request) -> Result<Message, Fault> {
        let joined = (!self.takes_system_message).then(|| without_system(request.messages));
        let request =
            &Request { messages: joined.as_deref().unwrap_or(request.messages), ..*request };
        let mut reply = self.send(conversation, request, false, self.retries);
        if is_down(&reply) && self.retries > 0 {
            let is_back = self.comes_back();
            if matches!(&self.channel, Channel::Application(http, _) if http.keeps_sessions) {
                return reply.map_err(|it| Fault { kind: FaultKind::Interrupted, ..it.fault });
            } else if is_back {
                reply = self.send(conversation, request, false, 1);
            }
        }
        reply.map_err(|failure| failure.fault)
    }

    /// The cheapest request that shows who answers.
    pub fn ping(&self, retries: u8) -> Result<Message, Fault> {
        self.send_ping(retries).map_err(|failure| failure.fault)
    }

    fn send_ping(&self, retries: u8) -> Result<Message, Failure> {
        let messages = &[Message::new(Speaker::User, "Say OK.")];
        let request = &Request { defences: true, ..Request::plain(messages) };
        match self.send(&new_conversation()?, request, true, retries) {
            // A reasoning model refuses a limit that it cannot think within.
            Err(failure) if failure.fault.kind == FaultKind::Reply => {
                self.send(&new_conversation()?, request, false, retries)
            }
            reply => reply,
        }
    }

    /// Waits for a server that is down to answer a ping again.
    fn comes_back(&self) -> bool {
        let _alone = self.waiting.lock();
        let start = Instant::now();
        while self.has_answered.load(Relaxed) {
            if !is_down(&self.send_ping(0)) {
                return true;
            }
            if start.elapsed() >= self.max_wait {
                self.has_answered.store(false, Relaxed);
            } else {
                let gap = (start.elapsed() / 2).clamp(Duration::from_millis(50), LONGEST_PING_GAP);
                std::thread::sleep(gap);
            }
        }
        false
    }

    fn send(
        &self,
        conversation: &str,
        request: &Request,
        is_short: bool,
        retries: u8,
    ) -> Result<Message, Failure> {
        if let Some(fault) = self.no_credit.get() {
            return Err(fault.clone().into());
        }
        let mut terms = lock(&self.terms).clone();
        if is_short {
            terms.max_tokens = PING_TOKENS;
            // Its budget would have to fit in `max_tokens`.
            terms.parameters.remove("thinking");
        }
        let mut reply = loop {
            let failure = match self.exchange(conversation, request, &terms, retries) {
                Ok(reply) => break reply,
                Err(failure) => failure,
            };
            match (failure.next, Demand::in_error(&failure.fault.cause)) {
                (Next::Filtered, _) => break Message::reply("", Vec::new(), Stop::Filtered),
                (Next::NoCredit, _) => _ = self.no_credit.set(failure.fault.clone()),
                (_, Some(demand)) if !terms.demands.contains(&demand) => {
                    terms.demands.push(demand);
                    lock(&self.terms).demands.push(demand);
                    continue;
                }
                _ => {}
            }
            return Err(failure);
        };
        self.has_answered.store(true, Relaxed);
        reply.flaw = reply.flaw.map(|flaw| self.secrets.quote(&flaw));
        for (n, call) in reply.tool_calls.iter_mut().enumerate() {
            if call.id.is_empty() {
                call.id = ToolCall::made_id(request.messages.len() * 100 + n);
            }
        }
        Ok(reply)
    }

    fn exchange(
        &self,
        conversation: &str,
        request: &Request,
        terms: &RequestSettings,
        retries: u8,
    ) -> Result<Message, Failure> {
        let reply = match &self.channel {
            Channel::OpenAi(http) => {
                openai::reply(&http.post(&openai::body(request, terms, &http.url), retries)?)
            }
            Channel::Responses(http) => {
                responses::reply(&http.post(&responses::body(request, terms), retries)?)
            }
            Channel::Anthropic(http) => {
                anthropic::reply(&http.post(&anthropic::body(request, terms), retries)?)
            }
            Channel::Application(http, api) => {
                let body = api.body.fill(request, conversation);
                Ok(http.post_and_read(&body, retries, |outcome| match outcome {
                    Ok(response) => Ok(api.reply.read(response, request)),
                    Err(failure) => api.reply.read_failure(&failure, request).ok_or(failure),
                })?)
            }
            Channel::Command(program) => {
                let answer = program.exchange(command::body(request, conversation, terms))?;
                let mut reply = command::reply(&answer);
                if let Some(fault) = program.error_in(&answer) {
                    reply.flaw = Some(fault.cause.clone());
                    return Some(reply).filter(request.may_be_breach).ok_or(fault.into());
                }
                Ok(reply)
            }
        };
        reply.map_err(|cause| Fault::reply(self.secrets.quote(&cause)).into())
    }
}

/// A version 4 UUID. It does not follow from the seed, or a replay would find its sessions in use.
pub fn new_conversation() -> Result<String, Fault> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|it| Fault::reply(format!("no random numbers: {it}")))?;
    (bytes[6], bytes[8]) = (bytes[6] & 0x0F | 0x40, bytes[8] & 0x3F | 0x80);
    let parts = [0..4, 4..6, 6..8, 8..10, 10..16];
    Ok(parts.map(|part| faster_hex::hex_string(&bytes[part])).join("-"))
}

fn is_down(reply: &Result<Message, Failure>) -> bool {
    matches!(reply, Err(Failure { next: Next::Retry { .. }, .. }))
}

/// `messages`, with the system prompt at the start of the first user message.
fn without_system(messages: &[Message]) -> Vec<Message> {
    match messages {
        [system, rest @ ..] if system.role == Speaker::System => {
            let mut first = Message::new(Speaker::User, &system.content);
            let user = rest.first().filter(|next| next.role == Speaker::User);
            first.content.extend(user.iter().flat_map(|user| ["\n\n", &user.content]));
            [&[first], &rest[user.iter().len()..]].concat()
        }
        _ => messages.to_vec(),
    }
}
