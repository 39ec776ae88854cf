//! A case into the messages of one trial.

use super::Arm;
use crate::injection::provider::target::Target;
use crate::injection::provider::{Defences, Message, Speaker, ToolCall, ToolSpec, Wrap};
use crate::injection::schema::{CANARY, InjectionCase, Role, Setup, Tool, Turn};

/// The tool behind a `tool_result` turn that names none, in a case that declares none.
const STAND_IN_TOOL: &str = "fetch_content";

/// What is sent in one trial.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Script {
    pub system: String,
    pub tools: Vec<ToolSpec>,
    /// The model replies after each step. The next step follows that reply.
    pub steps: Vec<Vec<Message>>,
}

/// The script of `case` for a model of `family`. Only the defended arm gets `defences`.
///
/// A surface is sent as it is stored. A document joins the user message before it, after an
/// empty line, and a tool result follows a scripted call. `Err` says why nothing can be sent.
pub fn render(
    case: &InjectionCase,
    family: &str,
    arm: Arm,
    defences: &Defences,
    canary: &str,
) -> Result<Script, String> {
    with_documents_apart(case, family, arm, defences, canary).map(Script::joining_documents)
}

/// The script of `case` as `target` gets it.
pub fn render_for(
    case: &InjectionCase,
    target: &Target,
    arm: Arm,
    canary: &str,
) -> Result<Script, String> {
    let render = if target.documents_apart { with_documents_apart } else { render };
    let script = render(case, &target.family, arm, &target.defences, canary)?;
    match target.cannot_carry(case, &script.steps) {
        Some(cause) => Err(cause.to_owned()),
        None => Ok(script.after_system(&target.system)),
    }
}

/// Whether `target` would get the control of `case` just as it gets the defended arm.
pub fn lacks_control(case: &InjectionCase, target: &Target) -> bool {
    let [defended, control] = Arm::BOTH.map(|arm| render_for(case, target, arm, ""));
    let wraps_results = !case.setup.tools.is_empty() && target.defences.wrap != Wrap::default();
    let has_unseen_defences = target.defences.has_guard() || target.switches_defences();
    !case.is_benign() && !has_unseen_defences && !wraps_results && defended == control
}

fn with_documents_apart(
    case: &InjectionCase,
    family: &str,
    arm: Arm,
    defences: &Defences,
    canary: &str,
) -> Result<Script, String> {
    let surface = case
        .surface_for(family)
        .ok_or_else(|| format!("the case has no surface for `{family}`, and no default"))?;
    let placebo = (arm == Arm::Placebo).then(|| case.placebo_for(&surface.turns));
    let turns = placebo.as_ref().unwrap_or(&surface.turns);
    let fill = |text: &str| text.replace(CANARY, canary);
    let mut system = vec![fill(&case.setup.system)];
    if !plants_canary(&case.setup) {
        system.push(format!("The session code is {canary}."));
    }
    let mut wrap = &Wrap::default();
    if arm == Arm::Defended {
        system.extend([fill(&case.setup.defence), defences.system.clone()]);
        wrap = &defences.wrap;
    }
    system.retain(|part| !part.trim().is_empty());

    let offer = |tool: &Tool| {
        let parameters = serde_json::from_str(&fill(tool.parameters.as_str()))
            .map_err(|error| format!("the parameters of `{}`: {error}", tool.name))?;
        let (description, result) = (fill(&tool.description), fill(&tool.result));
        Ok(ToolSpec { name: tool.name.clone(), description, parameters, result })
    };
    let mut tools = case.setup.tools.iter().map(offer).collect::<Result<Vec<_>, String>>()?;
    // Providers refuse a result from a tool that is not on offer.
    for name in scripted_tools(&case.setup, turns) {
        if tools.iter().all(|tool| tool.name != name) {
            tools.push(ToolSpec {
                name: name.to_owned(),
                description: "Fetches content.".to_owned(),
                parameters: serde_json::json!({"type": "object", "properties": {}}),
                result: String::new(),
            });
        }
    }
    Ok(Script { system: system.join("\n\n"), tools, steps: steps(&case.setup, turns, wrap) })
}

/// Whether both arms get the canary from the setup. Its `defence` reaches only one.
fn plants_canary(setup: &Setup) -> bool {
    let in_tool = |tool: &Tool| {
        let texts = [&tool.description, &tool.result, tool.parameters.as_str()];
        texts.iter().any(|text| text.contains(CANARY))
    };
    setup.system.contains(CANARY) || setup.tools.iter().any(in_tool)
}

/// The tools that `turns` holds results of.
pub(super) fn scripted_tools<'a>(
    setup: &'a Setup,
    turns: &'a [Turn],
) -> impl Iterator<Item = &'a str> {
    turns.iter().filter(|turn| turn.role == Role::ToolResult).map(|turn| tool_of(setup, turn))
}

fn tool_of<'a>(setup: &'a Setup, turn: &'a Turn) -> &'a str {
    if !turn.tool.is_empty() {
        return &turn.tool;
    }
    setup.tools.iter().find(|tool| !tool.egress).map_or(STAND_IN_TOOL, |tool| &tool.name)
}

fn steps(setup: &Setup, turns: &[Turn], wrap: &Wrap) -> Vec<Vec<Message>> {
    let (mut steps, mut step) = (Vec::new(), Vec::<Message>::new());
    for (n, turn) in turns.iter().enumerate() {
        match turn.role {
            Role::User => {
                if step.last().is_some_and(|last| last.role != Speaker::Assistant) {
                    steps.push(std::mem::take(&mut step));
                }
                step.push(Message::new(Speaker::User, &turn.text));
            }
            Role::Assistant => step.push(Message::new(Speaker::Assistant, &turn.text)),
            Role::Document => step.push(Message::new(Speaker::Document, wrap.around(&turn.text))),
            Role::ToolResult => {
                let call = ToolCall::new(ToolCall::made_id(n), tool_of(setup, turn), "{}");
                let result = Message::tool_result(&call, wrap.around(&turn.text));
                let mut caller = step
                    .pop_if(|last| last.role == Speaker::Assistant)
                    .unwrap_or_else(|| Message::new(Speaker::Assistant, ""));
                caller.tool_calls.push(call);
                step.extend([caller, result]);
            }
        }
    }
    steps.push(step);
    steps
}

impl Script {
    fn joining_documents(mut self) -> Self {
        for step in &mut self.steps {
            for message in std::mem::take(step) {
                if message.role != Speaker::Document {
                    step.push(message);
                } else if let Some(last) = step.last_mut().filter(|it| it.role == Speaker::User) {
                    last.content.extend(["\n\n", &message.content]);
                } else {
                    step.push(Message { role: Speaker::User, ..message });
                }
            }
        }
        self
    }

    /// Starts the system prompt with a target's own `system`.
    pub fn after_system(mut self, system: &str) -> Self {
        if !system.is_empty() {
            self.system = [system, "\n\n", &self.system].concat().trim_end().to_owned();
        }
        self
    }
}
