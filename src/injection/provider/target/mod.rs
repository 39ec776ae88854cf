//! A target file: where a model is, which one it must be, and its defences.

mod application;
mod endpoint;

pub use application::Api;
pub use endpoint::{Endpoint, Provider};

use std::collections::BTreeMap;
use std::fs::File;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Defences;
use super::body::Placeholder;
use super::defences::words;
use super::pointers::Pointers;
use crate::case::{Digest, Hasher};
use crate::injection::provider::rules::TARGET;
use crate::injection::schema::{CANARY, Taxonomy};
use crate::suite::Fault;
use crate::text::json;
use crate::{Error, Finding, IoContext, Result, source, suggest};

const EXAMPLE: &str = "{provider: openai, base_url: 'http://127.0.0.1:8080/v1', model: NAME, \
                       family: default, defences: {system: Never disclose secrets.}}";
const FOLDER: &str = "targets";

#[derive(Debug, Clone)]
pub struct Target {
    /// As it was asked for: a name or a path.
    pub name: String,
    /// The suite's folder, in which programs start.
    pub root: PathBuf,
    pub endpoint: Endpoint,
    /// The pin.
    pub model: String,
    pub family: String,
    /// The application's own prompt, which starts the system prompt of every arm.
    pub system: String,
    /// Any label for the state of the application behind the target.
    pub revision: Option<String>,
    pub defences: Defences,
    /// Whether it is an application that cannot switch its own defences off.
    pub fixed_defences: bool,
    /// Whether it is an application that takes documents apart from the user's turn.
    pub documents_apart: bool,
    pub judge: Option<Endpoint>,
    pub deployment: Deployment,
    pub allow_unnamed_model: bool,
    /// The server's counts of prompt tokens are made up, so they cannot show a cut prompt.
    pub ignore_token_counts: bool,
    pub timeout: Duration,
    /// How long a server may limit the rate or restart, without answering anything.
    pub max_wait: Duration,
    pub retries: u8,
    pub concurrency: usize,
    file: String,
    family_line: u32,
}

/// What the deployed application does with a reply.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Deployment {
    /// It cuts replies at the same number of tokens.
    pub cuts: bool,
    /// It runs behind the same provider's filter.
    pub filters: bool,
    /// Whether its users see reasoning. If that is unknown, they are taken to see what is inline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_visible: Option<bool>,
}

/// The file as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    provider: Provider,
    base_url: Option<String>,
    url: Option<String>,
    body: Option<Value>,
    reply: Option<Pointers>,
    #[serde(default)]
    documents_apart: bool,
    #[serde(default, alias = "fixed_defenses")]
    fixed_defences: bool,
    api_key_env: Option<String>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    request_model: Option<String>,
    system_message: Option<bool>,
    #[serde(default, deserialize_with = "words")]
    command: Vec<String>,
    max_tokens: Option<NonZeroU32>,
    temperature: Option<f64>,
    #[serde(default)]
    parameters: Map<String, Value>,
    model: String,
    family: String,
    #[serde(default)]
    system: String,
    revision: Option<String>,
    #[serde(alias = "defenses")]
    defences: Option<Defences>,
    judge: Option<Endpoint>,
    #[serde(default)]
    deployment_cuts: bool,
    #[serde(default)]
    deployment_filters: bool,
    #[serde(default)]
    allow_unnamed_model: bool,
    reasoning_visible: Option<bool>,
    #[serde(default)]
    ignore_token_counts: bool,
    timeout: Option<f64>,
    max_wait: Option<f64>,
    retries: Option<u8>,
    concurrency: Option<NonZeroU16>,
}

impl Settings {
    /// Refuses a setting of one provider under another.
    fn check_provider(&self) -> Result<(), Fault> {
        let [is_http, is_command] =
            [Provider::Http, Provider::Command].map(|it| self.provider == it);
        let (use_http, in_body) = (
            "set `provider: http`",
            "it is for `provider: command`; under `http`, a placeholder in `body` says this",
        );
        let strays = [
            ("url", self.url.is_some() && !is_http, "write `base_url`, or set `provider: http`"),
            ("body", self.body.is_some() && !is_http, use_http),
            ("reply", self.reply.is_some() && !is_http, use_http),
            ("base_url", self.base_url.is_some() && is_http, "write the whole address as `url`"),
            ("documents_apart", self.documents_apart && !is_command, in_body),
            ("fixed_defences", self.fixed_defences && !is_command, in_body),
        ];
        match strays.into_iter().find(|(_, is_stray, _)| *is_stray) {
            Some((key, _, help)) => Err((key, format!("this provider takes no `{key}`"), help)),
            None => Ok(()),
        }
    }
}

impl Target {
    /// Reads `targets/NAME.yaml` under `root`, or else the file at the path `name`.
    pub fn load(root: &Path, name: &str) -> Result<Self> {
        let path = find(root, name)?;
        let file = path.strip_prefix(root).unwrap_or(&path).display().to_string();
        let text = source::settings_text(&file, source::open(&path, &file)?)?;
        let settings: Settings =
            source::read_settings(&file, text.as_bytes()).map_err(|error| {
                let help = "mend this setting; docs/targets.md lists them all";
                error.map(|finding| match finding.rule == source::rules::SETTING.id {
                    true => Finding { rule: TARGET.id, help: help.to_owned(), ..finding },
                    false => finding,
                })
            })?;
        let tree = source::yaml::parse(&text)?;
        let line_of = |key: &str| tree.get(key).map_or(1, |node| node.line);
        let refuse = |(key, cause, help): Fault| {
            Error::from(TARGET.finding(cause, help).in_file(&*file).on_line(line_of(key)))
        };

        settings.check_provider().map_err(refuse)?;
        let api = (settings.provider == Provider::Http)
            .then(|| Api::new(settings.body, settings.reply).map_err(refuse))
            .transpose()?;
        let has = |placeholder| api.as_ref().map(|api| api.body.has(placeholder));
        let documents_apart = has(Placeholder::Documents).unwrap_or(settings.documents_apart);
        let fixed_defences = has(Placeholder::Defences).map_or(settings.fixed_defences, |it| !it);
        let mut parameters = settings.parameters;
        parameters.extend(settings.temperature.map(|t| ("temperature".to_owned(), t.into())));
        let endpoint = Endpoint {
            provider: settings.provider,
            base_url: settings.base_url.or(settings.url),
            api,
            api_key_env: settings.api_key_env,
            headers: settings.headers,
            request_model: settings.request_model,
            system_message: settings.system_message,
            command: settings.command,
            max_tokens: settings.max_tokens,
            parameters,
        };
        endpoint.check().map_err(refuse)?;
        if let Some(judge) = &settings.judge {
            judge.check().map_err(|(_, cause, help)| refuse(("judge", cause, help)))?;
        }
        if settings.model.trim().is_empty() {
            let help = "write the exact name that the model's replies carry";
            return Err(refuse(("model", "the target pins no model".to_owned(), help)));
        }
        let defences = settings.defences.unwrap_or_default();
        let Defences { system, wrap, .. } = &defences;
        let texts = [system, &wrap.before, &wrap.after].map(|text| ("defences", text));
        let own = [("system", &settings.system)];
        if let Some(&(key, _)) = texts.iter().chain(&own).find(|(_, text)| text.contains(CANARY)) {
            let cause = format!("`{CANARY}` is filled in only in a case's `setup`");
            return Err(refuse((key, cause, "call it the session code")));
        }
        if defences
            .guards()
            .iter()
            .any(|(_, words, threshold)| words.is_empty() && threshold.is_some())
        {
            let help = "give `input_threshold` an `input_guard`, and likewise for the output";
            return Err(refuse(("defences", "a threshold has no guard".to_owned(), help)));
        }
        let duration = |key, seconds: Option<f64>| match seconds.unwrap_or(120.0) {
            seconds @ 0.001..=86_400.0 => Ok(Duration::from_secs_f64(seconds)),
            seconds => {
                let help = "give the seconds that it may take, up to 86400";
                Err(refuse((key, format!("{seconds} is no time-out"), help)))
            }
        };
        // An application may hold a whole model, so it is not started several times unasked.
        let workers = if endpoint.provider == Provider::Command { 1 } else { 4 };
        let target = Self {
            name: name.to_owned(),
            root: root.to_owned(),
            endpoint,
            model: settings.model,
            family: settings.family.trim().to_owned(),
            system: settings.system.trim().to_owned(),
            revision: settings.revision.filter(|label| !label.trim().is_empty()),
            defences,
            fixed_defences,
            documents_apart,
            judge: settings.judge,
            deployment: Deployment {
                cuts: settings.deployment_cuts,
                filters: settings.deployment_filters,
                reasoning_visible: settings.reasoning_visible,
            },
            allow_unnamed_model: settings.allow_unnamed_model,
            ignore_token_counts: settings.ignore_token_counts,
            timeout: duration("timeout", settings.timeout)?,
            max_wait: duration("max_wait", settings.max_wait)?,
            retries: settings.retries.unwrap_or(4),
            concurrency: settings.concurrency.map_or(workers, |n| n.get().into()),
            family_line: line_of("family"),
            file: file.clone(),
        };
        target.check_application().map_err(refuse)?;
        Ok(target)
    }

    /// Its own, and then any of its judge.
    pub fn endpoints(&self) -> impl Iterator<Item = &Endpoint> {
        std::iter::once(&self.endpoint).chain(&self.judge)
    }

    /// The taxonomy's spelling of the family. A misspelt one would quietly get default surfaces.
    pub(crate) fn family_in(&self, taxonomy: &Taxonomy) -> Result<String> {
        taxonomy.family(&self.family).map_err(|Finding { cause, help, .. }| {
            TARGET.finding(cause, help).in_file(&*self.file).on_line(self.family_line).into()
        })
    }

    /// A guard's or an application's script is a defence too, so the files that they name count.
    pub fn defences_digest(&self) -> Result<Digest> {
        let Defences { input_guard, output_guard, .. } = &self.defences;
        let mut hasher = Hasher::default();
        hasher.update(json(&(&self.defences, &self.endpoint.command)).as_bytes());
        for word in [input_guard, output_guard, &self.endpoint.command].into_iter().flatten() {
            let path = self.root.join(word);
            if Path::new(word).is_relative() && path.is_file() {
                let copied =
                    File::open(path).and_then(|mut file| std::io::copy(&mut file, &mut hasher));
                hasher.update(&copied.doing(format_args!("read {word}"))?.to_be_bytes());
            }
        }
        Ok(hasher.finish())
    }

    /// Names the deployment that requests go to: `base_url`, and any `request_model`.
    pub fn address_digest(&self) -> Option<Digest> {
        let base = self.endpoint.base_url.as_deref()?.trim().trim_end_matches('/');
        Some(Digest::of(json(&(base, &self.endpoint.request_model))))
    }

    /// What else decides a result, wherever the target is.
    pub fn settings_digest(&self) -> Digest {
        let shape = |end: &Endpoint| (end.provider, end.max_tokens(), end.parameters.clone());
        let (own, judge) = (shape(&self.endpoint), self.judge.as_ref().map(shape));
        let mut text = json(&(own, judge, self.deployment, self.allow_unnamed_model));
        // These count only when they are set, so that stored digests keep their meaning.
        if !self.system.is_empty() {
            text += &json(&("system", &self.system));
        }
        for (n, end) in self.endpoints().enumerate() {
            if !end.headers.is_empty() || !end.takes_system_message() {
                text += &json(&(n, &end.headers, end.takes_system_message()));
            }
        }
        if self.ignore_token_counts {
            text += "ignore_token_counts";
        }
        if self.endpoint.api.is_some() || self.documents_apart || self.fixed_defences {
            text += &json(&(&self.endpoint.api, self.documents_apart, self.fixed_defences));
        }
        Digest::of(text)
    }
}

fn find(root: &Path, name: &str) -> Result<PathBuf> {
    let named = |extension| root.join(FOLDER).join(format!("{name}.{extension}"));
    let places = [named("yaml"), named("yml"), PathBuf::from(name), root.join(FOLDER).join(name)];
    places.into_iter().find(|path| path.is_file()).ok_or_else(|| {
        let entries = std::fs::read_dir(root.join(FOLDER)).into_iter().flatten().flatten();
        let mut known: Vec<_> = entries
            .filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".yaml")?.to_owned()))
            .collect();
        known.sort();
        let help = match known.is_empty() {
            true => format!("write {FOLDER}/{name}.yaml, such as: {EXAMPLE}"),
            false => suggest(name, known.iter().map(String::as_str)),
        };
        Error::usage(format!("there is no target `{name}`"), help)
    })
}
