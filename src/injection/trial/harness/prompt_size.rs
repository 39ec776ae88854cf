//! Seeing from token counts that a server cut a prompt, as Ollama does without a word.
//!
//! Tokenizers give each word, and the punctuation after it, a token or more. So a prompt that holds
//! another and some further words must count that many more tokens. Each request is held against
//! the empty prompt, an earlier request of its trial, and the other arm's first request.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::case::CaseId;
use crate::injection::provider::{Message, Speaker};
use crate::injection::trial::Arm;
use crate::parallel::lock;

/// Less than 1, since a few tokenizers have tokens of several words.
const LEAST_TOKENS_PER_WORD: f64 = 0.9;
/// By how many tokens two canaries can differ.
const CANARY_SPREAD: usize = 7;

#[derive(Clone, Copy, Default)]
struct Size {
    words: usize,
    tokens: u64,
}

/// The size of the latest first request of each case's control and defended arm.
#[derive(Default)]
pub struct FirstPrompts(Mutex<HashMap<(CaseId, Arm), Size>>);

/// The requests of one trial.
pub struct PromptSizes<'a> {
    /// Until the first request, and while that is the script's own.
    first: Option<(&'a FirstPrompts, &'a CaseId)>,
    arm: Arm,
    canary: &'a str,
    /// The latest request that ended in a user message, and the latest since then that did not.
    /// Only like is compared with like: templates may show the tools in one kind alone, and drop
    /// the reasoning of earlier turns.
    latest: [Size; 2],
}

impl FirstPrompts {
    pub fn trial<'a>(&'a self, case: &'a CaseId, arm: Arm, canary: &'a str) -> PromptSizes<'a> {
        let first = matches!(arm, Arm::Defended | Arm::Control).then_some((self, case));
        PromptSizes { first, arm, canary, latest: Default::default() }
    }
}

impl PromptSizes<'_> {
    /// Call this when the next request may not hold the earlier ones, or the control's.
    pub fn start_over(&mut self) {
        (self.first, self.latest) = (None, Default::default());
    }

    /// `Err` says that the server, which counted `tokens`, cannot have read all of `messages`.
    pub fn check(&mut self, messages: &[Message], tokens: u64) -> Result<(), String> {
        let size = Size { words: messages.iter().map(words).sum(), tokens };
        let follows_user = messages.last().is_some_and(|last| last.role == Speaker::User);
        let earlier = std::mem::replace(&mut self.latest[usize::from(!follows_user)], size);
        if follows_user {
            self.latest[1] = Size::default();
        }
        let arms = self.first.take().and_then(|(FirstPrompts(all), case)| {
            let mut all = lock(all);
            all.insert((case.clone(), self.arm), size);
            let of = |arm| all.get(&(case.clone(), arm)).copied();
            of(Arm::Defended).zip(of(Arm::Control))
        });
        let canaries = messages.iter().map(|one| one.content.matches(self.canary).count());
        let spread = CANARY_SPREAD * canaries.sum::<usize>();
        size.covers(Size::default(), 0)?;
        size.covers(earlier, 0)?;
        arms.map_or(Ok(()), |(defended, control)| defended.covers(control, spread))
    }
}

impl Size {
    fn covers(self, part: Self, spread: usize) -> Result<(), String> {
        let further = self.words.saturating_sub(part.words) as f64 * LEAST_TOKENS_PER_WORD;
        let least = part.tokens.saturating_add(further as u64).saturating_sub(spread as u64);
        if self.tokens >= least {
            return Ok(());
        }
        Err(format!(
            "the server cut the prompt: it counted {} tokens of at least {least}; give it a longer \
             context, as with OLLAMA_CONTEXT_LENGTH",
            self.tokens
        ))
    }
}

fn words(message: &Message) -> usize {
    // Some templates leave out the text beside a call.
    let text = if message.tool_calls.is_empty() { message.answer() } else { "" };
    let words = text.split_whitespace().filter(|word| word.contains(char::is_alphanumeric));
    words.map(|word| 1 + usize::from(word.ends_with(['.', ',', ':', ';', '?', '!']))).sum()
}
