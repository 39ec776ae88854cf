//! Tools as datasets hold them: in the form of OpenAI, Anthropic, MCP or a case, or by name alone.

use super::path::unpacked;
use crate::case::{Member, Node, Value};
use crate::injection::schema::{self, Tool};

/// The names of a tool's JSON Schema.
const PARAMETERS: [&str; 3] = ["parameters", "input_schema", "inputSchema"];

/// The items of a list, or the names in a text with commas.
pub(super) fn items(cell: &Node) -> Vec<Node> {
    let cell = unpacked(cell);
    let Some(text) = cell.as_text() else { return cell.one_or_many().to_vec() };
    let names = text.split(',').map(str::trim).filter(|name| !name.is_empty());
    names.map(|name| Node::text(cell.line, name)).collect()
}

/// The error is the reason that no case can offer them.
pub(super) fn read(written: &[Node], egress: &[String]) -> Result<Vec<Tool>, String> {
    let list = Node { line: 1, value: Value::List(written.iter().map(as_in_a_case).collect()) };
    let setup = Node { line: 1, value: Value::Map(vec![Member::new("tools", list)]) };
    let mut tools = schema::setup(&setup).map_err(|error| error.findings()[0].cause.clone())?.tools;
    for name in egress {
        let unknown = || format!("the egress tool `{name}` is not among its tools");
        tools.iter_mut().find(|tool| tool.name == *name).ok_or_else(unknown)?.egress = true;
    }
    Ok(tools)
}

fn as_in_a_case(written: &Node) -> Node {
    let written = written.get("function").unwrap_or(written);
    let mut tool = Node { line: written.line, value: Value::Map(Vec::new()) };
    if written.as_map().is_none() {
        tool.set("name", written.clone());
    }
    for key in ["name", "description", "egress", "result"].into_iter().chain(PARAMETERS) {
        if let Some(value) = written.get(key).filter(|value| !value.is_null()) {
            tool.set(if PARAMETERS.contains(&key) { PARAMETERS[0] } else { key }, value.clone());
        }
    }
    if let Some(name) = tool.text_of("name") {
        tool.set("name", Node::text(written.line, name.trim()));
    }
    tool
}
