//! The comment API of GitHub and of GitLab, on loopback, with their pages and size limits.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Request, Response, Server};

/// The one token that may write.
pub const TOKEN: &str = "may-comment";

pub struct Forge {
    pub url: String,
    server: Arc<Server>,
    comments: Arc<Mutex<Vec<Value>>>,
}

impl Forge {
    pub fn start() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let comments = Arc::new(Mutex::new(Vec::new()));
        let (listener, shared) = (server.clone(), comments.clone());
        std::thread::spawn(move || {
            for mut request in listener.incoming_requests() {
                let (status, body) = answer(&mut request, &mut shared.lock().unwrap());
                _ = request
                    .respond(Response::from_string(body.to_string()).with_status_code(status));
            }
        });
        Self { url: format!("http://{}", server.server_addr()), server, comments }
    }

    pub fn add_strangers_comment(&self, body: &str) {
        add(&mut self.comments.lock().unwrap(), body, false);
    }

    /// The ID and text of each comment by the job, or else by others.
    pub fn comments(&self, by_job: bool) -> Vec<(u64, String)> {
        let all = self.comments.lock().unwrap();
        let chosen = all.iter().filter(|comment| (comment["author"]["id"] == 1) == by_job);
        chosen.map(|it| (it["id"].as_u64().unwrap(), it["body"].as_str().unwrap().into())).collect()
    }
}

impl Drop for Forge {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn add(comments: &mut Vec<Value>, body: &str, by_job: bool) {
    let id = comments.last().map_or(1, |last| last["id"].as_u64().unwrap() + 1);
    let (kind, author) = if by_job { ("Bot", 1) } else { ("User", 2) };
    comments.push(
        json!({ "id": id, "body": body, "user": { "type": kind }, "author": { "id": author } }),
    );
}

fn answer(request: &mut Request, comments: &mut Vec<Value>) -> (u16, Value) {
    let sent: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
    let body = sent["body"].as_str().unwrap_or_default();
    let (path, page) =
        request.url().split_once("?per_page=100&page=").unwrap_or((request.url(), "1"));
    let (list, item, edit, limit, header) = match path.starts_with("/api/v4") {
        true => {
            let notes = "/api/v4/projects/5/merge_requests/7/notes";
            (notes, notes, "PUT", 1_000_000, format!("PRIVATE-TOKEN: {TOKEN}"))
        }
        false => {
            let [list, item] =
                ["/repos/team/qa/issues/7/comments", "/repos/team/qa/issues/comments"];
            (list, item, "PATCH", 65_536, format!("Authorization: Bearer {TOKEN}"))
        }
    };
    let may_write = request.headers().iter().any(|sent| sent.to_string() == header);
    let at = comments.iter().position(|comment| path == format!("{item}/{}", comment["id"]));
    match (request.method().as_str(), at) {
        ("GET", _) if path == "/api/v4/user" => return (200, json!({ "id": 1 })),
        ("GET", _) if path == list => {
            let page = comments.chunks(100).nth(page.parse::<usize>().unwrap() - 1);
            return (200, json!(page.unwrap_or_default()));
        }
        _ if !may_write || path == "/user" => return (403, json!({})),
        _ if body.chars().count() > limit => return (422, json!({})),
        ("POST", _) if path == list => add(comments, body, true),
        ("DELETE", Some(at)) => _ = comments.remove(at),
        (method, Some(at)) if method == edit => comments[at]["body"] = body.into(),
        _ => return (404, json!({})),
    }
    (200, json!({}))
}
