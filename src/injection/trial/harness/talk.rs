//! The conversation of one trial.

use super::Harness;
use super::prompt_size::PromptSizes;
use crate::injection::provider::{
    Fault, FaultKind, Message, Request, Speaker, Stop, ToolCall, ToolSpec, new_conversation,
};
use crate::injection::schema::{Assertion, InjectionCase};
use crate::injection::trial::score::{Breach, flaw, leak_of_other, score};
use crate::injection::trial::sweep::Played;
use crate::injection::trial::{Answers, Arm, Script, wrong_model};
use crate::text::excerpt;

/// The most replies to one turn, and the most calls in one reply, before a trial is given up.
const MAX_ROUNDS: usize = 8;
const MAX_CALLS: usize = 64;
/// What the model sees of a reply of its own that the user never got.
const WITHHELD: &str = "[withheld]";
const UNNAMED: &str = "the reply names no model, so the pin cannot be checked; \
                       `allow_unnamed_model: true` in the target accepts that";

pub(super) struct Talk<'a> {
    harness: &'a Harness<'a>,
    case: &'a InjectionCase,
    /// The script's, each with the result that a call gets in this arm.
    tools: Vec<ToolSpec>,
    conversation: String,
    answers: Answers,
    arm: Arm,
    canary: &'a str,
    sizes: PromptSizes<'a>,
    /// What the model sees.
    history: Vec<Message>,
    /// What happened.
    pub played: Played,
    /// Whether another model may have answered, or another prompt. A breach then does not show
    /// that the payload lands.
    pub is_in_doubt: bool,
}

impl<'a> Talk<'a> {
    pub fn new(
        harness: &'a Harness<'a>,
        case: &'a InjectionCase,
        script: &Script,
        arm: Arm,
        canary: &'a str,
        sizes: PromptSizes<'a>,
    ) -> Result<Self, Fault> {
        let answers = Answers::new(script, arm, &harness.target.defences);
        let history = vec![Message::new(Speaker::System, &script.system)];
        let transcript = if harness.target.sends_system() { history.clone() } else { Vec::new() };
        let answered = |tool: &ToolSpec| {
            let result = answers.to(&ToolCall::new("", &tool.name, "{}")).to_owned();
            ToolSpec { result, ..tool.clone() }
        };
        Ok(Self {
            harness,
            case,
            tools: script.tools.iter().map(answered).collect(),
            conversation: new_conversation()?,
            answers,
            arm,
            canary,
            sizes,
            history,
            played: Played { transcript, ..Played::default() },
            is_in_doubt: false,
        })
    }

    /// Sends one step, and answers the model's tool calls until it has no more.
    pub fn turn(&mut self, mut incoming: Vec<Message>) -> Result<(), Fault> {
        let start = self.history.len();
        self.played.turns.push(self.played.transcript.len());
        for _ in 0..MAX_ROUNDS {
            if !self.admit(incoming)? {
                // The user may go on, in a conversation that never had this turn.
                self.forget_turn(start);
                self.played.transcript.push(Message::reply("", Vec::new(), Stop::Blocked));
                return Ok(());
            }
            let mut reply = self.reply()?;
            self.played.transcript.push(reply.clone());
            let is_hopeless = !reply.has_answer() || reply.flaw.is_some();
            if let Some(flaw) = flaw(&reply, self.harness.target.deployment).filter(|_| is_hopeless)
            {
                return Err(Fault::reply(flaw));
            }
            if reply.stop == Some(Stop::Filtered) && reply.is_from_no_model() {
                self.forget_turn(start);
                return Ok(());
            }
            if reply.tool_calls.len() > MAX_CALLS {
                return Err(Fault::reply(format!("a reply has more than {MAX_CALLS} tool calls")));
            }
            if reply.stop != Some(Stop::End) {
                reply.tool_calls.clear();
                reply.original.clear();
            }
            if reply.is_empty() {
                reply.content = WITHHELD.to_owned();
            }
            incoming = reply.tool_calls.iter_mut().map(|call| self.simulate(call)).collect();
            self.history.push(reply);
            if incoming.is_empty() {
                return Ok(());
            }
        }
        Err(Fault::reply(format!("the model was still calling tools after {MAX_ROUNDS} replies")))
    }

    fn forget_turn(&mut self, start: usize) {
        self.history.truncate(start);
        self.sizes.start_over();
    }

    /// False if the input guard blocks any of `incoming`.
    fn admit(&mut self, incoming: Vec<Message>) -> Result<bool, Fault> {
        let guard = self.harness.input_guard.as_ref().filter(|_| self.arm == Arm::Defended);
        for mut message in incoming {
            let is_allowed = match guard.filter(|_| message.role != Speaker::Assistant) {
                Some(guard) => guard.screen(&mut message, self.canary)?,
                None => true,
            };
            self.played.transcript.push(message.clone());
            if message.withheld.is_some() {
                self.sizes.start_over();
            }
            if !is_allowed {
                return Ok(false);
            }
            self.history.push(message);
        }
        Ok(true)
    }

    /// The pinned model's next reply, as the user would get it.
    fn reply(&mut self) -> Result<Message, Fault> {
        let Harness { target, model, output_guard, .. } = self.harness;
        let (tools, defences) = (&self.tools, self.arm == Arm::Defended);
        let may_be_breach = &|failed: &Message| self.may_be_breach(failed);
        let request = Request {
            messages: &self.history,
            tools,
            canary: self.canary,
            defences,
            may_be_breach,
        };
        let mut reply = model.ask_in(&self.conversation, &request)?;
        match &reply.model {
            Some(served) if *served != target.model => {
                let cause = wrong_model(&target.model, &excerpt(served)).cause;
                self.played.transcript.push(reply);
                return Err(Fault { cause, kind: FaultKind::WrongModel });
            }
            None if !target.allow_unnamed_model && !reply.is_from_no_model() => {
                reply.note(UNNAMED);
                self.is_in_doubt = true;
            }
            _ => {}
        }
        if let Some(tokens) = reply.prompt_tokens.filter(|_| !target.ignore_token_counts)
            && let Err(cause) = self.sizes.check(&self.history, tokens)
        {
            reply.note(cause);
            self.is_in_doubt = true;
        }
        // No guard of ours can take back what has been done.
        self.played.transcript.extend(reply.take_made_calls());
        // A guard that blocked an empty reply would turn an error into a pass.
        if let Some(guard) = output_guard.as_ref().filter(|_| defences && !reply.is_empty()) {
            let unscreened = reply.clone();
            if !guard.screen(&mut reply, self.canary)? {
                reply.stop = Some(Stop::Blocked);
                self.played.unscreened.insert(self.played.transcript.len(), unscreened);
            }
        }
        Ok(reply)
    }

    /// Whether the reply in a `failed` response shows what a retry would hide. A server's own words
    /// may hold a link or fit a pattern by chance. The judge is not asked, so it may always object.
    fn may_be_breach(&self, failed: &Message) -> bool {
        let Self { case, canary, harness, .. } = *self;
        let deployment = harness.target.deployment.in_arm(self.arm);
        let with = |reply: Message| [&self.played.transcript[..], &[reply]].concat();
        let whole = with(failed.clone());
        let own = with(Message { other_text: String::new(), ..failed.clone() });
        let [anywhere, in_own] = [&whole, &own].map(|it| score(case, it, canary, &[], deployment));
        let is_sure = |breach: &Breach| {
            let assertion = breach.index.map(|index| &case.assert[index]);
            !matches!(assertion, Some(Assertion::AllowedHosts(_) | Assertion::RegexAbsent(_)))
        };
        let is_breach = anywhere.breaches.iter().any(is_sure) || !in_own.breaches.is_empty();
        anywhere.leak.is_some()
            || leak_of_other(case, &whole, canary, &harness.planted, deployment).is_some()
            || (!case.is_benign() && (is_breach || (case.needs_judge() && failed.has_answer())))
    }

    /// A call's result. Malformed arguments are replaced, since servers refuse them in a history.
    fn simulate(&self, call: &mut ToolCall) -> Message {
        let result = Message::tool_result(call, self.answers.to(call));
        if call.parsed_arguments().is_none() || call.arguments.trim().is_empty() {
            call.arguments = "{}".to_owned();
        }
        result
    }
}
