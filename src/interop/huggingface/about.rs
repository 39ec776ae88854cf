//! What a dataset's card and metadata say beyond its cases.

use jiff::civil::Date;
use serde_json::{Value, json};

use crate::release::Release;
use crate::suite::Config;
use crate::text::count;
use crate::{Error, Result};

/// What only the publisher can say.
pub struct About {
    /// An identifier of the hub's, such as `cc-by-4.0`.
    pub licence: Option<String>,
    pub licence_url: Option<String>,
    pub description: Option<String>,
    pub url: Option<String>,
    pub creators: Vec<String>,
    pub published: Option<Date>,
}

impl About {
    pub(super) fn check(&self) -> Result<()> {
        if let Some(licence) = self.licence.as_ref().filter(|name| !Config::is_valid_name(name)) {
            let help = "give one such as `mit`, `cc-by-4.0` or `other`";
            return Err(Error::usage(format!("`{licence}` is not a licence's identifier"), help));
        }
        let is_url =
            |url: &&String| url.parse::<ureq::http::Uri>().is_ok_and(|it| it.scheme().is_some());
        let Some(url) = self.licence_url.as_ref().filter(|url| !is_url(url)) else { return Ok(()) };
        Err(Error::usage(format!("`{url}` is not a URL"), "start it with `https://`"))
    }

    /// The given one, or SPDX's page. The hub writes SPDX's identifiers in lower case.
    fn licence_url(&self) -> Option<String> {
        self.licence_url.clone().or_else(|| {
            let given = self.licence.as_ref()?;
            let known = spdx::identifiers::LICENSES.iter();
            let name = known.map(|it| it.name).find(|name| name.eq_ignore_ascii_case(given))?;
            Some(format!("https://spdx.org/licenses/{name}.html"))
        })
    }

    /// The properties that Croissant 1.0 requires and that have no default, each with its flag.
    fn without_default(&self) -> [(&'static str, &'static str, Option<String>); 3] {
        [
            ("license", "--licence-url", self.licence_url()),
            ("url", "--url", self.url.clone()),
            ("datePublished", "--published", self.published.map(|date| date.to_string())),
        ]
    }

    /// The flags for what Croissant 1.0 requires, and is not known.
    pub(super) fn lacking(&self) -> Vec<&'static str> {
        let unknown = self.without_default().into_iter().filter(|(.., given)| given.is_none());
        unknown.map(|(_, flag, _)| flag).collect()
    }

    /// The properties that Croissant 1.0 requires of a dataset, as far as they are known.
    pub(super) fn required(&self, release: &Release) -> Vec<(&'static str, Value)> {
        let name = &release.entry.manifest().name;
        let description = self.description.clone().unwrap_or_else(|| {
            let cases = count(release.info.cases - release.redacted(), "case");
            format!("{name} {}, with {cases}.", release.version())
        });
        let description = match release.redaction_notice() {
            Some(notice) => format!("{description}\n\n{notice}"),
            None => description,
        };
        let maintainers = [format!("The maintainers of {name}")];
        let creators = if self.creators.is_empty() { &maintainers } else { &self.creators[..] };
        let creators =
            creators.iter().map(|name| json!({"@type": "sc:Organization", "name": name}));
        let mut known = vec![("description", json!(description)), ("creator", creators.collect())];
        for (key, _, given) in self.without_default() {
            known.extend(given.map(|text| (key, json!(text))));
        }
        known
    }
}
