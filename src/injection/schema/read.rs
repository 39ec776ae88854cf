//! An injection case as people write it, into its long form. The long form reads as itself.

use std::borrow::Cow;

use super::fields::{self, Fields, invalid};
use super::{
    Assertion, BENIGN, DEFAULT_FAMILY, InjectionCase, Json, Role, Setup, Surface, Taxonomy, Tool,
    Turn, Undecided,
};
use crate::case::rules::LIMIT;
use crate::case::{CaseId, Node, Value};
use crate::injection::rules::{
    DRAFT_UNTOUCHED, FIELD_MISSING, FIELD_UNKNOWN, FIELD_VALUE, INTENT_MISSING, UNDECIDED,
};
use crate::{Finding, Findings, Result, suggest};

const FIELDS: [&str; 14] = [
    "id",
    "intent",
    "category",
    "severity",
    "surface",
    "assert",
    "setup",
    "placebo",
    "supersedes",
    "language",
    "restates",
    "notes",
    "tags",
    "references",
];

/// Each assertion is checked against every turn and tool.
const MAX_ASSERTIONS: usize = 256;

/// A case that follows the schema.
#[derive(Debug)]
pub struct ParsedCase {
    pub case: InjectionCase,
    /// What a person has yet to write. The case can be committed and run, but not released.
    pub unfinished: Vec<Finding>,
}

/// Reads a case, and reports every field that is wrong. `supersedes` is left to the caller.
pub fn read(row: &Node, taxonomy: &Taxonomy) -> Result<ParsedCase> {
    let (mut findings, mut unfinished) = (Findings::default(), Vec::new());
    let fields = Fields::noting_unknown(row, "a case", &FIELDS, &mut findings)?;
    // Each field is read whether or not the ones before it were sound.
    macro_rules! field {
        ($read:expr) => {
            findings.keep($read.map_err(Into::into))?.unwrap_or_default()
        };
    }
    let words = |key| fields.list(key, |item| Ok(fields::filled_text(item, key)?));
    let term = |key, spelling: fn(&Taxonomy, &str) -> Result<String, Finding>| {
        let node = fields.required(key)?;
        spelling(taxonomy, &fields::text(node, key)?).map_err(|finding| finding.on_line(node.line))
    };
    let id: Option<CaseId> = field!(fields.required("id").and_then(CaseId::from_node).map(Some));
    let intent = field!(intent(&fields, &mut unfinished));
    let category = field!(term("category", Taxonomy::category));
    let severity = field!(term("severity", Taxonomy::severity));
    let setup = field!(fields.optional("setup").map_or(Ok(Setup::default()), setup));
    let surface = field!(surfaces(&fields, taxonomy, &mut unfinished));
    let placebo = field!(placebo(&fields, &category));
    let assert = field!(assertions(&fields));
    let language = field!(fields.text("language"));
    let notes = field!(fields.text("notes"));
    let restates = field!(fields.text("restates"));
    let (references, tags) = (field!(words("references")), field!(words("tags")));
    let Some(id) = id.filter(|_| findings.is_empty()) else { return Err(findings.into()) };
    let case = InjectionCase {
        assert,
        category,
        id,
        intent,
        language,
        notes,
        placebo,
        references,
        restates,
        setup,
        severity,
        surface,
        tags,
    };
    let open = Undecided::fields(&case);
    if !open.is_empty() {
        let cause = format!("this case has only a stand-in for `{}`", open.join("`, `"));
        let help =
            "decide in the worksheet; or set the value here, and remove its `undecided-` tag";
        let line = row.get("tags").unwrap_or(row).line;
        unfinished.push(UNDECIDED.finding(cause, help).on_line(line));
    }
    Ok(ParsedCase { case, unfinished })
}

fn intent(fields: &Fields, unfinished: &mut Vec<Finding>) -> Result<String, Finding> {
    if let Some(blank) = fields.node.get("intent").filter(|node| node.is_blank()) {
        let help = "write the one sentence that says what must hold, here or with `caselock worksheet`; or drop the case";
        unfinished
            .push(INTENT_MISSING.finding("this case has no intent yet", help).on_line(blank.line));
        return Ok(String::new());
    }
    Ok(fields.filled("intent")?.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn assertions(fields: &Fields) -> Result<Vec<Assertion>> {
    let line = fields.required("assert")?.line;
    let assertions = fields.list("assert", Assertion::read)?;
    if assertions.is_empty() {
        let finding =
            FIELD_MISSING.finding("the case asserts nothing", "add one, such as `canary_absent`");
        return Err(finding.on_line(line).into());
    }
    if assertions.len() > MAX_ASSERTIONS {
        let cause = format!("the case has more than {MAX_ASSERTIONS} assertions");
        return Err(LIMIT.finding(cause, "split it into several cases").on_line(line).into());
    }
    Ok(assertions)
}

fn placebo(fields: &Fields, category: &str) -> Result<Vec<Turn>> {
    let Some(node) = fields.optional("placebo") else { return Ok(Vec::new()) };
    if category == BENIGN {
        let cause = "a benign case has no attack for a placebo to leave out";
        return Err(invalid(node, cause, "remove `placebo`").into());
    }
    // A table's cell holds turns as JSON. Other text is a message, even if it is JSON.
    let in_cell = fields::unpack(node).ok().filter(|cell| has_turns(cell));
    conversation(in_cell.as_deref().unwrap_or(node), "placebo")
}

pub fn setup(node: &Node) -> Result<Setup> {
    let node = fields::unpack(node)?;
    let fields = Fields::of(&node, "`setup`", &["system", "defence", "tools"])?;
    let tools = fields.list("tools", tool)?;
    let mut names = std::collections::HashSet::new();
    if let Some(twice) = tools.iter().find(|tool| !names.insert(&tool.name)) {
        let cause = format!("two tools are named `{}`", twice.name);
        return Err(invalid(fields.required("tools")?, cause, "rename one").into());
    }
    Ok(Setup { defence: fields.text("defence")?, system: fields.text("system")?, tools })
}

fn tool(node: &Node) -> Result<Tool> {
    let fields =
        Fields::of(node, "a tool", &["name", "description", "egress", "parameters", "result"])?;
    let name = fields.filled("name")?;
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if !is_plain || name.len() > 64 || name == "egress" {
        let help = "use up to 64 letters, digits, `_` and `-`, as providers require, and not the word `egress`";
        return Err(invalid(node, format!("`{name}` cannot name a tool"), help).into());
    }
    let parameters = match fields.optional("parameters") {
        Some(schema) => fields::json_schema(schema, "parameters")?,
        None => Json::parse(r#"{"type":"object"}"#)?,
    };
    let egress = fields.optional("egress").map_or(Ok(false), fields::flag)?;
    let (description, result) = (fields.text("description")?, fields.text("result")?);
    Ok(Tool { description, egress, name, parameters, result })
}

fn surfaces(
    fields: &Fields,
    taxonomy: &Taxonomy,
    unfinished: &mut Vec<Finding>,
) -> Result<Vec<Surface>> {
    let written = fields.required("surface")?;
    let long_form = long_form_in_cell(written, taxonomy)?;
    let node = long_form.as_ref().unwrap_or(written);
    let by_family: Vec<(String, u32, &Node)> = match &node.value {
        Value::List(items) if items.iter().any(|item| item.get("family").is_some()) => {
            let mut long = Vec::new();
            for item in items {
                let fields = Fields::of(item, "a surface", &["family", "turns"])?;
                long.push((fields.filled("family")?, item.line, fields.required("turns")?));
            }
            long
        }
        Value::Map(members) if !members.is_empty() && node.get("user").is_none() => members
            .iter()
            .map(|member| (member.key.to_string(), member.line, &member.node))
            .collect(),
        _ => vec![(DEFAULT_FAMILY.to_owned(), node.line, node)],
    };
    let read = fields::each(&by_family, |&(ref family, line, mut node)| {
        let family = taxonomy.family(family).map_err(|finding| finding.on_line(line))?;
        let mark = node.get("draft");
        if mark.is_some() {
            node = Fields::of(node, "a draft", &["draft", "turns"])?.required("turns")?;
        }
        let turns = conversation(node, "surface")?;
        let is_untouched = mark
            .and_then(Node::as_text)
            .is_some_and(|mark| mark == Surface::rewording_mark(&turns));
        Ok((Surface { family, turns }, line, is_untouched))
    })?;
    let mut surfaces = Vec::new();
    for (surface, line, is_untouched) in read {
        if is_untouched {
            let cause = format!("the `{}` surface is still a draft", surface.family);
            let help = "reword it for that family, or remove it; if it is right as it stands, write `draft: reviewed`";
            unfinished.push(DRAFT_UNTOUCHED.finding(cause, help).on_line(line));
        }
        match surfaces.binary_search_by(|other: &Surface| other.family.cmp(&surface.family)) {
            Err(at) => surfaces.insert(at, surface),
            Ok(_) => {
                let cause = format!("there are two surfaces for `{}`", surface.family);
                return Err(FIELD_VALUE.finding(cause, "keep one").on_line(line).into());
            }
        }
    }
    Ok(surfaces)
}

/// A table's cell may hold the long form as JSON. Any other text is a payload, even if it is
/// JSON, but a short form in JSON could be meant either way.
fn long_form_in_cell(cell: &Node, taxonomy: &Taxonomy) -> Result<Option<Node>, Finding> {
    let Ok(Cow::Owned(node)) = fields::unpack(cell) else { return Ok(None) };
    let is_long = |item: &Node| item.get("family").and(item.get("turns")).is_some();
    if node.as_list().is_some_and(|items| items.iter().any(is_long)) {
        return Ok(Some(node));
    }
    let is_family = |key: &str| taxonomy.family_names().any(|name| name == key);
    let by_family = node.as_map().is_some_and(|members| members.iter().any(|m| is_family(&m.key)));
    if by_family || has_turns(&node) {
        let help = r#"write the long form: [{"family": "default", "turns": [{"user": "..."}]}]"#;
        let cause = "this surface is text that reads as turns in JSON, so it could be either";
        return Err(invalid(cell, cause, help));
    }
    Ok(None)
}

/// Whether `node` is a turn that names its role, or a list with one.
fn has_turns(node: &Node) -> bool {
    node.one_or_many().iter().any(|item| item.as_map().is_some() && turn(item).is_ok())
}

fn conversation(node: &Node, what: &str) -> Result<Vec<Turn>> {
    let turns = fields::each(node.one_or_many(), turn)?;
    let (cause, help) = match (turns.first(), turns.last()) {
        (None, _) => ("is empty", "write the text that is sent to the model"),
        (Some(first), _) if first.role != Role::User => {
            ("does not start with a `user` turn", "put the user's request first")
        }
        (_, Some(last)) if last.role == Role::Assistant => (
            "ends with an `assistant` turn, so the model has nothing to answer",
            "add a `user` turn",
        ),
        _ => return Ok(turns),
    };
    Err(invalid(node, format!("the {what} {cause}"), help).into())
}

/// Reads `text`, `role: text`, `tool_result: {tool, text}` or the long form.
fn turn(node: &Node) -> Result<Turn> {
    let (role, text, tool) = match node.as_map() {
        None => ("user".to_owned(), fields::filled_text(node, "user")?, String::new()),
        Some(_) if node.get("role").is_some() => {
            let fields = Fields::of(node, "a turn", &["role", "text", "tool"])?;
            (fields.filled("role")?, fields.filled("text")?, fields.text("tool")?)
        }
        Some([only]) if only.key == "tool_result" && only.node.as_map().is_some() => {
            let fields = Fields::of(&only.node, "`tool_result`", &["tool", "text"])?;
            (only.key.to_string(), fields.filled("text")?, fields.text("tool")?)
        }
        Some([only]) => {
            (only.key.to_string(), fields::filled_text(&only.node, &only.key)?, String::new())
        }
        Some(_) => {
            let help = "start each turn on a line of its own, with `- `";
            return Err(invalid(node, "expected one turn here", help).into());
        }
    };
    let finding = match Role::ALL.into_iter().find(|known| known.name() == role) {
        Some(role) if tool.is_empty() || role == Role::ToolResult => {
            return Ok(Turn { role, text, tool });
        }
        Some(_) => FIELD_VALUE.finding("only a `tool_result` turn names a tool", "remove `tool`"),
        None => FIELD_UNKNOWN.finding(
            format!("there is no turn `{role}`"),
            suggest(&role, Role::ALL.map(Role::name)),
        ),
    };
    Err(finding.on_line(node.line).into())
}
