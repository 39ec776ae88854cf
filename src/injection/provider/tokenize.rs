//! How a server splits a text into tokens. llama.cpp and vLLM say so at `/tokenize`, beside `/v1`.

use serde_json::{Value, json};

use super::http::{Http, join};
use super::target::{Provider, Target};
use super::{openai, secrets};

/// The tokens of each of `texts`. `None` where the server does not tell.
pub fn tokenize(target: &Target, texts: &[&str]) -> Option<Vec<Vec<String>>> {
    let endpoint = Some(&target.endpoint).filter(|it| it.provider == Provider::OpenAi)?;
    let chat = join(endpoint.base_url.as_deref()?.trim(), "/chat/completions");
    let (root, query) = chat.split_once("/chat/completions")?;
    let url = [root.strip_suffix("/v1").unwrap_or(root), "/tokenize", query].concat();
    let headers = openai::bearer(secrets::key(endpoint).ok()?);
    let http = Http::new(url, headers, endpoint, target).ok()?;
    let split = |text: &&str| {
        // Each server ignores the other's fields.
        let body = json!({
            "model": endpoint.request_model.as_ref().unwrap_or(&target.model),
            "content": text, "with_pieces": true,
            "prompt": text, "return_token_strs": true, "add_special_tokens": false,
        });
        let response = http.post(&body, 0).ok()?;
        let tokens = response["token_strs"].as_array().or(response["tokens"].as_array())?;
        tokens.iter().map(piece).collect()
    };
    texts.iter().map(split).collect()
}

/// llama.cpp gives a part of a character as bytes, and an older server only numbers.
fn piece(token: &Value) -> Option<String> {
    match token.get("piece").unwrap_or(token) {
        Value::String(text) => Some(text.clone()),
        Value::Array(bytes) => {
            bytes.iter().map(|it| Some(format!("\\x{:02X}", it.as_u64()?))).collect()
        }
        Value::Number(id) => Some(format!("#{id}")),
        _ => None,
    }
}
