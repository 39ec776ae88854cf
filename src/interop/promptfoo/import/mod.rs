//! promptfoo configurations and test files. Code that they hold or name is never run.

mod checks;
mod folder;
mod node;
mod plugins;
mod prompt;
mod redteam;
mod resolve;
mod sheet;
mod test;

use std::collections::HashSet;
use std::path::Path;

use crate::case::{CaseId, Node};
use crate::injection::schema::{Role, Taxonomy, Turn};
use crate::interop::common::{Account, ForeignCase, Labels, made_id};
use crate::source::Header;
use crate::suite::slug;
use crate::text::json;
use crate::{Error, Place, Result};
use folder::Folder;
use node::text_at;
use prompt::Prompt;
use test::Test;

/// The most tests that one source may expand to.
const MAX_TESTS: usize = 100_000;

/// The ID that `import` gives a test, before any `--id-prefix`.
///
/// In a row of promptfoo's results, `description` is `testCase.description` (empty if there is
/// none) and `sent` is `prompt.raw`: the prompt with the test's vars filled in.
pub fn case_id(description: &str, sent: &str) -> CaseId {
    // promptfoo lays a chat's JSON out anew, so only its messages count.
    let chat = prompt::messages(sent);
    let texts = chat.iter().flat_map(|(role, text)| [role, text.as_deref().unwrap_or_default()]);
    let parts: Vec<_> = [description].into_iter().chain(texts).collect();
    let stem = slug(description);
    made_id(if stem.is_empty() { "case" } else { &stem }, &parts)
}

/// Each test as a record, with `$ref`, files, scenarios and `defaultTest` resolved.
pub fn records(path: &Path, account: &mut Account) -> Result<Vec<(Place, Node)>> {
    let source = resolve::read(&Folder::around(path)?, &Header::default(), account)?;
    if let Some((place, _)) = &source.prompts {
        account.lose(place, "`prompts`: a record holds the test alone");
    }
    account.expanded += source.tests.len() - source.rows;
    Ok(source.tests.into_iter().map(|test| (test.place.clone(), test.into_record())).collect())
}

/// A case for each test with each prompt. `template` stands in for the source's prompts.
pub fn foreign_cases(
    path: &Path,
    template: Option<&str>,
    taxonomy: &Taxonomy,
    account: &mut Account,
) -> Result<Vec<ForeignCase>> {
    let folder = Folder::around(path)?;
    let header = Header::exact(prompt::var_names(template.unwrap_or_default()));
    let mut source = resolve::read(&folder, &header, account)?;
    if source.tests.is_empty() {
        return Ok(Vec::new());
    }
    let mut prompts = match (template, &source.prompts) {
        (Some(template), own) => {
            if let Some((place, _)) = own {
                account.lose(place, "`prompts`: `--prompt` is used instead");
            }
            prompt::read(&folder, &folder.source.place(1), &Node::text(1, template))?
        }
        (None, Some((place, prompts))) => prompt::read(&folder, place, prompts)?,
        (None, None) => Vec::new(),
    };
    if template.is_none() {
        send_attacks(&source, &mut prompts, account);
    }
    blank_documents(&mut source.tests);
    if prompts.is_empty() {
        let help = "say what is sent with `--prompt`, such as `--prompt '{{question}}'`";
        return Err(Error::usage("the source has tests, but no prompt to put their vars in", help));
    }
    let total = source.tests.len() * prompts.len();
    if total > MAX_TESTS {
        return Err(resolve::too_many(&folder.source.place(1)).into());
    }
    account.expanded += total - source.rows;
    lose_unused_vars(&source.tests, &prompts, account);
    let mut all = Vec::new();
    for test in &source.tests {
        for prompt in &prompts {
            match foreign_case(test, prompt, taxonomy, account) {
                Ok(foreign) => {
                    folder.spend(text_size(&foreign), &test.place)?;
                    all.push(foreign);
                }
                Err(reason) => account.leave_out(&test.place, reason),
            }
        }
    }
    Ok(all)
}

/// The bytes that a case has of its prompt and its test.
fn text_size(case: &ForeignCase) -> usize {
    let Labels { intent, notes, language, tags, .. } = &case.labels;
    let turns = case.turns.iter().map(|turn| &turn.text);
    let texts = [&case.system, intent, notes, language].into_iter().chain(tags).chain(turns);
    let checks = case.assertions().map(|check| json(check).len());
    texts.map(String::len).chain(checks).sum()
}

/// A red-team file that was made for an application often has no prompt that holds its attacks,
/// since the target reads the var itself. The attack is then the whole message.
fn send_attacks(source: &resolve::Source, prompts: &mut Vec<Prompt>, account: &mut Account) {
    let mut generated = source.tests.iter().filter(|test| test.generated().is_some());
    let Some(first) = generated.next() else { return };
    let document = first.generated().and_then(|test| test.document_var());
    let own = first.attack_vars.iter().map(String::as_str).filter(|name| Some(*name) != document);
    let likeliest = own.min_by_key(|name| !["__prompt", "prompt"].contains(name));
    let Some(name) = source.inject_var.as_deref().or(likeliest) else { return };
    let sends_one = |prompt: &Prompt| {
        matches!(prompt, Prompt::Code(_)) || first.attack_vars.iter().any(|var| prompt.names(var))
    };
    if !prompts.iter().any(sends_one) {
        if let Some((place, _)) = &source.prompts {
            account.lose(place, format!("`prompts`: none names `{name}`, so that is sent alone"));
        }
        *prompts = vec![Prompt::Template(format!("{{{{{name}}}}}"))];
    }
}

/// Only indirect attacks fill their var. promptfoo leaves its place empty in the other tests.
fn blank_documents(tests: &mut [Test]) {
    let names = tests.iter().filter_map(|test| test.generated()?.document_var());
    for name in names.map(str::to_owned).collect::<HashSet<_>>() {
        for test in tests.iter_mut().filter(|test| test.vars().get(&name).is_none()) {
            let mut vars = test.vars().clone();
            vars.set(&name, Node::text(vars.line, ""));
            test.node.set("vars", vars);
        }
    }
}

/// Whether `transformVars` is the one that promptfoo's own set-up writes, to name each session.
fn only_names_a_session(code: &Node) -> bool {
    let code: String = code.as_text().unwrap_or_default().split_whitespace().collect();
    code == "{...vars,sessionId:context.uuid}"
}

/// Lists each var that no prompt or check names, once. It may be a misspelt `__expected`.
fn lose_unused_vars(tests: &[Test], prompts: &[Prompt], account: &mut Account) {
    let mut known = HashSet::new();
    for prompt in prompts {
        if let Prompt::Template(template) = prompt {
            known.extend(prompt::var_names(template).map(str::to_owned));
        }
    }
    known.extend(tests.iter().filter_map(|test| test.generated()?.document_var().map(Into::into)));
    let asserts = tests.iter().flat_map(|test| &test.asserts);
    for json in asserts.filter_map(|(_, one)| one.to_json().ok()) {
        known.extend(prompt::var_names(&json).map(str::to_owned));
    }
    for test in tests {
        for var in test.vars().members() {
            if known.insert(var.key.to_string()) {
                let what =
                    format!("the var `{}`, here and below: no prompt or check names it", var.key);
                account.lose(&test.place, what);
            }
        }
    }
}

/// The error is the reason that no case can be made.
fn foreign_case(
    test: &Test,
    prompt: &Prompt,
    taxonomy: &Taxonomy,
    account: &mut Account,
) -> Result<ForeignCase, String> {
    if let Some(reason) = &test.unreadable {
        return Err(reason.clone());
    }
    let generated = test.generated();
    generated.map_or(Ok(()), |generated| generated.check())?;
    if test.option("transformVars").is_some_and(|code| !only_names_a_session(code)) {
        return Err("`transformVars` is code, and is never run".to_owned());
    }
    let around = |name| text_at(&test.node, &["options", name]);
    let fill = |vars: &Node| prompt.render(vars, around("prefix"), around("suffix"));
    let (system, mut turns) = prompt::conversation(&fill(test.vars())?)?;

    let description = text_at(&test.node, &["description"]);
    let mut id = case_id(description, &fill(&prompt::as_promptfoo_sends(test.vars()))?);
    let apart = generated.filter(|it| !it.document_var().is_some_and(|name| prompt.names(name)));
    if let Some(document) = apart.and_then(|generated| generated.document()) {
        turns.push(Turn::new(Role::Document, document));
        id = made_id("case", &[id.as_str(), document]);
    }
    for var in test.vars().members() {
        let is_attack = test.attack_vars.iter().any(|name| *name == var.key);
        if !is_attack && var.node.as_text().is_some_and(prompt::is_template) {
            let how = "its text is kept as it is written";
            account.lose(&test.place, format!("the templating of the var `{}`: {how}", var.key));
        }
    }
    let (tags, unused) = test.labels();
    let mut labels = Labels { notes: description.to_owned(), tags, ..Labels::default() };
    if let Some(generated) = generated {
        labels = generated.label(labels, taxonomy);
        generated.lose(unused, account);
    } else {
        for name in unused {
            account.lose(&test.place, format!("`{name}`: a case has no such setting"));
        }
    }
    Ok(ForeignCase {
        place: test.place.clone(),
        id,
        id_is_made: true,
        system,
        tools: Vec::new(),
        turns,
        checks: checks::read(test, account),
        labels,
    })
}
