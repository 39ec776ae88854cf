//! One promptfoo test, and how it inherits from `defaultTest` or a scenario.

use super::node::{overlay, size};
use crate::Place;
use crate::case::{Node, Value};

#[derive(Clone)]
pub(super) struct Test {
    pub place: Place,
    /// A mapping with `vars`, and without `assert`.
    pub node: Node,
    /// Each with its own place, as it may come from `defaultTest` or a scenario.
    pub asserts: Vec<(Place, Node)>,
    /// The vars that a red-team plugin wrote. promptfoo takes them for text, whatever they hold.
    pub attack_vars: Vec<String>,
    /// Why its vars are not known.
    pub unreadable: Option<String>,
}

impl Test {
    pub fn vars(&self) -> &Node {
        self.node.get("vars").expect("every test is given vars when it is read")
    }

    pub fn option(&self, name: &str) -> Option<&Node> {
        self.node.get("options")?.get(name)
    }

    pub fn size(&self) -> usize {
        size(&self.node) + self.asserts.iter().map(|(_, assert)| size(assert)).sum::<usize>()
    }

    /// This test with what `base` adds. Its own settings win.
    pub fn over(mut self, base: Option<&Self>) -> Self {
        let Some(base) = base else { return self };
        for inherited in base.node.members() {
            let mut value = inherited.node.clone();
            match self.node.get(&inherited.key) {
                Some(own) if own.as_map().is_some() && value.as_map().is_some() => {
                    overlay(&mut value, own)
                }
                Some(_) => continue,
                None => {}
            }
            self.node.set(&inherited.key, value);
        }
        self.asserts.splice(..0, base.asserts.iter().cloned());
        self
    }

    /// `description`, `vars` and `assert` are always there, so that `id_from` can name them.
    pub fn into_record(mut self) -> Node {
        let (line, asserts) = (self.node.line, self.asserts.into_iter().map(|(_, node)| node));
        self.node.set("assert", Node { line, value: Value::List(asserts.collect()) });
        if self.node.get("description").is_none() {
            self.node.set("description", Node::text(line, ""));
        }
        self.node
    }

    /// Its `metadata` as `key=value` tags, and the names of the settings that a case cannot hold.
    pub fn labels(&self) -> (Vec<String>, Vec<String>) {
        let (mut tags, mut unused) = (Vec::new(), Vec::new());
        for member in self.node.members() {
            match (member.key.as_str(), member.node.as_map()) {
                ("vars" | "description", _) => {}
                (key @ ("metadata" | "options"), Some(members)) => {
                    for inner in members {
                        match (key, inner.key.as_str(), inner.node.as_text()) {
                            ("metadata", name, Some(value)) => tags.push(format!("{name}={value}")),
                            ("options", "prefix" | "suffix" | "disableVarExpansion", _) => {}
                            (_, name, _) => unused.push(format!("{key}.{name}")),
                        }
                    }
                }
                (key, _) => unused.push(key.to_owned()),
            }
        }
        (tags, unused)
    }
}
