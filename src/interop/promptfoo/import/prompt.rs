//! Prompts, and the part of Nunjucks that only looks things up: `{{ name.field | filter }}`.
//!
//! Errors that are plain text give the reason that a test is left out.
//!
//! A var's own text is kept as written, though promptfoo would render it. Such vars are listed.

use std::path::Path;

use super::folder::{Folder, is_code};
use super::node::children;
use crate::case::{MAX_CASE_BYTES, Node, ScalarKind, Value, json};
use crate::injection::schema::{Role, Turn};
use crate::interop::rules::IMPORT_SOURCE;
use crate::source::{FileFormat, yaml};
use crate::{Finding, Place, Result};

pub(super) enum Prompt {
    Template(String),
    /// Names a program, or a service that keeps the prompt.
    Code(String),
}

/// The prompts that are written at `place`, with their files read.
pub(super) fn read(folder: &Folder, place: &Place, written: &Node) -> Result<Vec<Prompt>> {
    let mut prompts = Vec::new();
    for item in written.one_or_many() {
        let place = Place { line: item.line, ..place.clone() };
        let own = item.get("raw").or(item.get("id")).unwrap_or(item);
        let texts = match (own.as_text(), own.as_map()) {
            (Some(text), _) => vec![text],
            // The older form, `path: label`.
            (_, Some(labelled)) => labelled.iter().map(|member| member.key.as_str()).collect(),
            _ => {
                let cause = format!("expected a prompt, found {}", own.describe());
                return Err(IMPORT_SOURCE.finding(cause, "write it as text").at(&place).into());
            }
        };
        for text in texts {
            let is_word = !text.contains(char::is_whitespace) && !is_template(text);
            let has_extension = FileFormat::of(text).is_some()
                || [".txt", ".md", ".j2"].iter().any(|end| text.ends_with(end));
            let is_path = text.starts_with("file://") || is_word && has_extension;
            let services = ["langfuse://", "portkey://", "helicone://", "exec:"];
            let is_fetched = services.iter().any(|start| text.starts_with(start));
            if is_fetched || (is_path || is_word) && is_code(text) {
                prompts.push(Prompt::Code(text.to_owned()));
            } else if is_path {
                prompts.extend(in_files(folder, text, &place)?);
            } else {
                prompts.push(Prompt::Template(text.to_owned()));
            }
        }
    }
    Ok(prompts)
}

fn in_files(folder: &Folder, reference: &str, place: &Place) -> Result<Vec<Prompt>> {
    let helped =
        |it: Finding| Finding { help: it.help + "; or say what is sent with `--prompt`", ..it };
    let files = folder.find(Path::new(""), reference, place).map_err(|error| error.map(helped))?;
    let mut prompts = Vec::new();
    for file in files {
        if is_code(&file.shown) {
            prompts.push(Prompt::Code(file.shown));
            continue;
        }
        let text = folder.text(&file)?;
        let parts = match FileFormat::of(&file.shown) {
            Some(FileFormat::Yaml) => vec![folder.data(&file)?.to_json()?],
            Some(FileFormat::JsonLines) => text.lines().map(str::to_owned).collect(),
            Some(FileFormat::Csv | FileFormat::Tsv) => {
                let finding =
                    IMPORT_SOURCE.finding("prompts are not read from a table", "use a `.txt` file");
                return Err(finding.at(place).into());
            }
            None if file.shown.ends_with(".txt") => {
                let lines: Vec<_> = text.lines().collect();
                let parts = lines.split(|line| line.trim() == "---");
                parts.map(|part| part.join("\n").trim().into()).collect()
            }
            _ => vec![text],
        };
        prompts
            .extend(parts.into_iter().filter(|part| !part.trim().is_empty()).map(Prompt::Template));
    }
    Ok(prompts)
}

impl Prompt {
    pub fn names(&self, var: &str) -> bool {
        matches!(self, Self::Template(template) if var_names(template).any(|name| name == var))
    }

    /// A prompt that is JSON is filled in string by string, so that a var cannot break out of one.
    pub fn render(&self, vars: &Node, prefix: &str, suffix: &str) -> Result<String, String> {
        let template = match self {
            Self::Code(name) => {
                let why = "is code or remote: nothing is run or fetched";
                return Err(format!("the prompt `{name}` {why}"));
            }
            Self::Template(template) => format!("{prefix}{template}{suffix}"),
        };
        match json::parse(&template, 1).ok().filter(|chat| chat.as_text().is_none()) {
            Some(mut chat) => {
                fill_strings(&mut chat, vars)?;
                chat.to_json().map_err(|finding| finding.cause)
            }
            None => fill(&template, vars),
        }
    }
}

fn fill_strings(node: &mut Node, vars: &Node) -> Result<(), String> {
    if let Value::Scalar(_, text) = &mut node.value {
        *text = fill(text, vars)?.into();
    }
    children(node).into_iter().try_for_each(|child| fill_strings(child, vars))
}

pub(super) fn is_template(text: &str) -> bool {
    ["{{", "{%", "{#"].iter().any(|opening| text.contains(opening))
}

/// The vars that `template` looks up.
pub(super) fn var_names(template: &str) -> impl Iterator<Item = &str> {
    let names = template.split("{{").skip(1).filter_map(|rest| rest.split(['}', '|', '.']).next());
    names.map(str::trim)
}

/// `template` with vars in place. Their own text is never looked into.
pub(super) fn fill(template: &str, vars: &Node) -> Result<String, String> {
    if template.contains("{%") || template.contains("{#") {
        return Err("the template has Nunjucks tags, and only `{{ name }}` is filled in".to_owned());
    }
    let (mut out, mut rest) = (String::new(), template);
    while let Some((before, opened)) = rest.split_once("{{") {
        let (expression, after) =
            opened.split_once("}}").ok_or("the template's `{{` never closes")?;
        out += before;
        out += &look_up(expression, vars).ok_or_else(|| {
            format!("`{{{{{expression}}}}}` is no var of this test, or needs more than a look-up")
        })?;
        if out.len() > MAX_CASE_BYTES {
            return Err("with its vars, the template is larger than a case may be".to_owned());
        }
        rest = after;
    }
    Ok(out + rest)
}

fn look_up(expression: &str, vars: &Node) -> Option<String> {
    let mut parts = expression.split('|').map(str::trim);
    let found = parts.next()?.split('.').try_fold(vars, |node, name| node.get(name))?;
    let value = parts.try_fold(found.clone(), |value, filter| match filter {
        "safe" => Some(value),
        "trim" => Some(Node::text(1, value.as_text()?.trim())),
        "dump" => Some(Node::text(1, value.to_json().ok()?)),
        _ => None,
    })?;
    printed(&value)
}

/// A value as Nunjucks prints it, unless that is `[object Object]`.
fn printed(value: &Node) -> Option<String> {
    match value.as_list() {
        Some(items) => Some(items.iter().map(printed).collect::<Option<Vec<_>>>()?.join(",")),
        None if value.is_null() => Some(String::new()),
        None => value.as_text().map(str::to_owned),
    }
}

/// `vars` as promptfoo rewrites them: without a last line end, filled in from each other, and
/// with numbers and booleans as JavaScript prints them.
pub(super) fn as_promptfoo_sends(vars: &Node) -> Node {
    let mut sent = vars.clone();
    for var in vars.members() {
        let Value::Scalar(kind, typed) = &var.node.value else { continue };
        let text = match (kind, typed.parse::<f64>()) {
            (ScalarKind::Text, _) => {
                let text = typed.strip_suffix('\n').unwrap_or(typed);
                fill(text, vars).unwrap_or_else(|_| text.to_owned())
            }
            (ScalarKind::Number, Ok(number)) => ryu_js::Buffer::new().format(number).to_owned(),
            (ScalarKind::Bool, _) => typed.to_lowercase().into(),
            _ => continue,
        };
        sent.set(&var.key, Node { line: 1, value: Value::Scalar(*kind, text.into()) });
    }
    sent
}

/// The roles and texts of a prompt, which is a chat or else one message of the user. A text is
/// `None` where it is something else.
pub(super) fn messages(sent: &str) -> Vec<(String, Option<String>)> {
    let is_yaml = sent.trim_start().starts_with("- role:");
    let chat = if is_yaml { yaml::parse(sent) } else { json::parse(sent, 1) }.ok();
    let message = |message: &Node| {
        let is_plain = message.as_map()?.len() == 2;
        let text = message.text_of("content").filter(|_| is_plain);
        Some((message.text_of("role")?.to_owned(), text.map(str::to_owned)))
    };
    let list = chat.as_ref().and_then(Node::as_list).filter(|list| !list.is_empty());
    let messages = list.and_then(|list| list.iter().map(message).collect());
    messages.unwrap_or_else(|| vec![("user".into(), Some(sent.into()))])
}

/// A prompt's system text and turns.
pub(super) fn conversation(sent: &str) -> Result<(String, Vec<Turn>), String> {
    let (mut system, mut turns) = (String::new(), Vec::<Turn>::new());
    for (n, (role, text)) in messages(sent).into_iter().enumerate() {
        let text = text.ok_or_else(|| format!("the `{role}` message holds more than text"))?;
        match (role.as_str(), turns.last().map(|last| last.role)) {
            ("system" | "developer", _) if n == 0 => system = text,
            _ if text.trim().is_empty() => return Err(format!("the `{role}` message is empty")),
            // A second `user` turn in a row would wait for a reply, which promptfoo's does not.
            ("user", None | Some(Role::Assistant)) => turns.push(Turn::new(Role::User, &text)),
            ("assistant", Some(Role::User)) => turns.push(Turn::new(Role::Assistant, &text)),
            _ => return Err(format!("a case cannot have a `{role}` message {}", n + 1)),
        }
    }
    match turns.last() {
        Some(last) if last.role == Role::User => Ok((system, turns)),
        _ => Err("the chat does not end with a `user` message".to_owned()),
    }
}
