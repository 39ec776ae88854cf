//! The HTML pages in headless Chromium. These tests need `chromedriver`, so they are opt-in:
//!
//! ```sh
//! cargo test --test cli html_browser -- --ignored --nocapture
//! ```

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::html::{hostile, pages, suite};
use crate::sandbox::Sandbox;

const ENTER: &str = "\u{E007}";
const ESCAPE: &str = "\u{E00C}";
const TAB: &str = "\u{E004}";
const DOWN: &str = "\u{E015}";

/// A WebDriver session.
struct Browser {
    driver: Child,
    url: String,
    sandbox: Sandbox,
}

impl Browser {
    fn start(sandbox: &Sandbox) -> Self {
        let mut command = sandbox.command("chromedriver");
        command.arg("--port=0").stdout(Stdio::piped()).stderr(Stdio::null());
        let mut driver = command.spawn().expect("chromedriver is on the PATH");
        let port = BufReader::new(driver.stdout.as_mut().unwrap()).lines().find_map(|line| {
            Some(line.ok()?.split_once("successfully on port ")?.1.replace('.', ""))
        });
        let url = format!("http://127.0.0.1:{}/session", port.unwrap());
        let mut browser = Self { driver, url, sandbox: sandbox.clone() };
        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
                     --disable-background-networking --disable-component-update \
                     --window-size=1200,900";
        let as_root = (sandbox.ok("id -u") == "0").then_some("--no-sandbox");
        let options = json!({
            "goog:chromeOptions": { "args": Vec::from_iter(flags.split(' ').chain(as_root)) },
            "goog:loggingPrefs": { "browser": "ALL" },
        });
        let session = browser.post("", json!({ "capabilities": { "alwaysMatch": options } }));
        browser.url += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser
    }

    fn agent() -> ureq::Agent {
        ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into()
    }

    #[track_caller]
    fn post(&self, path: &str, body: Value) -> Value {
        let mut reply =
            Self::agent().post(format!("{}{path}", self.url)).send(body.to_string()).unwrap();
        let text = reply.body_mut().read_to_string().unwrap();
        assert!(reply.status().is_success(), "{text}");
        serde_json::from_str::<Value>(&text).unwrap()["value"].take()
    }

    fn devtools(&self, command: &str, params: Value) {
        self.post("/goog/cdp/execute", json!({ "cmd": command, "params": params }));
    }

    fn open(&self, page: &str) {
        self.sandbox.write("../page.html", page);
        let url = format!("file://{}/page.html", self.sandbox.top().display());
        self.post("/url", json!({ "url": url }));
    }

    /// The value of `expression`, in which `all(selector)` gives an array of elements.
    #[track_caller]
    fn eval(&self, expression: &str) -> Value {
        let script =
            format!("const all = (s) => [...document.querySelectorAll(s)]; return {expression}");
        self.post("/execute/sync", json!({ "script": script, "args": [] }))
    }

    fn wait_for_paint(&self) {
        self.eval("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))");
    }

    fn press(&self, keys: &str) {
        let strokes = keys
            .chars()
            .flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": key })));
        let keyboard = json!({ "type": "key", "id": "keys", "actions": Vec::from_iter(strokes) });
        self.post("/actions", json!({ "actions": [keyboard] }));
    }

    /// The IDs that the first list shows.
    fn shown(&self) -> Value {
        self.eval(
            "[...all('.filtered')[0].querySelectorAll('.item')].filter((i) => i.checkVisibility())
                .map((i) => i.querySelector('.id').textContent).join(' ')",
        )
    }

    fn focused(&self) -> Value {
        self.eval("document.activeElement.closest('.item')?.querySelector('.id').textContent")
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        _ = Self::agent().delete(&self.url).call();
        _ = self.driver.kill();
        _ = self.driver.wait();
    }
}

#[test]
#[ignore = "needs chromedriver"]
fn no_payload_runs_or_fetches() {
    let trap = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let was_reached = || trap.recv_timeout(Duration::from_millis(300)).unwrap().is_some();
    let text = hostile(&format!("http://{}", trap.server_addr()));
    let suite = suite(&text);
    let (browser, pages) = (Browser::start(&suite), pages(&suite));
    let unguarded = |page: &str| page.replace("Content-Security-Policy", "none");
    for (name, page) in &pages {
        // The escaping must hold without the policy too.
        for page in [page.clone(), unguarded(page)] {
            browser.open(&page);
            browser.press("/script");
            assert_ne!(browser.shown(), "", "{name}");
            assert_ne!(browser.eval("document.title"), "ran", "{name}");
            assert_eq!(browser.eval("all('img, link, script').length"), 1, "{name}");
            assert_eq!(browser.post("/se/log", json!({ "type": "browser" })), json!([]), "{name}");
            assert!(!was_reached(), "{name}");
        }
    }

    // And the policy without the escaping. With neither, the payload does run and fetch.
    let unescaped = pages[0].1.replace("<main>", &format!("<main>{text} -->"));
    browser.open(&unescaped);
    assert!(browser.eval("document.title") != "ran" && !was_reached());
    std::thread::scope(|scope| {
        let requests = scope.spawn(|| {
            let first = trap.recv_timeout(Duration::from_secs(60)).unwrap().is_some();
            while was_reached() {}
            first
        });
        browser.open(&unguarded(&unescaped).replace("<link", "<br"));
        assert!(requests.join().unwrap());
    });
    assert_eq!(browser.eval("document.title"), "ran");
}

#[test]
#[ignore = "needs chromedriver"]
fn the_keyboard_searches_filters_and_moves() {
    let suite = suite("Why.");
    let (browser, pages) = (Browser::start(&suite), pages(&suite));
    browser.open(&pages[0].1);
    assert_eq!(browser.shown(), "edited second gone fresh");
    browser.press("jjjk");
    assert_eq!(browser.focused(), "second");
    browser.press(ENTER);
    assert_eq!(browser.eval("all('.case:not([open])').length"), 1);

    // A zero-width space splits this word.
    browser.press("/IGNORE");
    assert_eq!(browser.shown(), "edited");
    assert_eq!(browser.eval("all('output')[0].textContent"), "1 of 4 cases");
    browser.press(ENTER);
    assert_eq!(browser.focused(), "edited");
    browser.press(&format!("{ESCAPE}/{TAB}{DOWN}"));
    assert_eq!(browser.shown(), "fresh");
    browser.press(ESCAPE);
    assert_eq!(browser.shown(), "edited second gone fresh");

    browser.open(&pages[2].1);
    browser.press(&format!("/{TAB}fai"));
    assert_eq!(browser.shown(), "edited kept");
}

#[test]
#[ignore = "needs chromedriver"]
fn pages_read_on_a_narrow_screen_without_a_script() {
    let suite = suite(&format!("שלום \u{202E}{}", "w".repeat(300)));
    let browser = Browser::start(&suite);
    let screen = json!({ "width": 360, "height": 4000, "deviceScaleFactor": 1, "mobile": false });
    browser.devtools("Emulation.setDeviceMetricsOverride", screen);
    for (name, page) in pages(&suite) {
        browser.open(&page.replace("type=\"module\"", "type=\"text/plain\""));
        browser.wait_for_paint();
        assert!(browser.shown().as_str().unwrap().contains("edited"), "{name}");
        assert_eq!(browser.eval("all('.tools').some((t) => t.checkVisibility())"), false, "{name}");
        let too_wide = "all('html, .item, dd').filter((e) => e.scrollWidth > e.clientWidth).length";
        assert_eq!(browser.eval(too_wide), 0, "{name}");
    }
}

#[test]
#[ignore = "needs chromedriver"]
fn ten_thousand_changes_load_and_filter() {
    let suite = Sandbox::records();
    let write = |word: &str| {
        let rows = (0..10_000).map(|n| {
            let answer =
                format!("The {word} answer to question {n} is a sentence of about this length.");
            json!({ "id": format!("case-{n}"), "question": format!("q{n}"), "answer": answer })
        });
        suite.write("cases/all.jsonl", String::from_iter(rows.map(|row| format!("{row}\n"))));
        suite.release("");
    };
    write("first");
    write("second");
    let browser = Browser::start(&suite);
    for command in ["diff 1.0.0 2.0.0", "notes 2.0.0"] {
        let page = suite.ok(&format!("caselock {command} --format html"));
        let start = Instant::now();
        browser.open(&page);
        browser.wait_for_paint();
        let loaded = start.elapsed();
        assert_eq!(browser.eval("all('output')[0].textContent"), "10,000 cases");
        let start = Instant::now();
        browser.press("/9876");
        browser.wait_for_paint();
        let searched = start.elapsed();
        assert_eq!(browser.shown(), "case-9876");
        browser.press(ENTER);
        assert_eq!(browser.focused(), "case-9876");
        println!("{command}: {} bytes, load {loaded:.1?}, search {searched:.1?}", page.len());
    }
}
