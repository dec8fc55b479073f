//! A picture that goes with the first message of a request.

use std::sync::Arc;

use base64::Engine;
use serde_json::{Value, json};

use crate::message::Dialect;

/// The bytes of a PNG file.
pub type Png = Arc<[u8]>;

/// Enough for a picture of a phone's screen, in a model that spends a token on each square of 28 pixels.
const TOKENS: usize = 800;

/// The room that `picture` takes in the window.
pub fn picture_tokens(picture: Option<&Png>) -> usize {
    picture.map_or(0, |_| TOKENS)
}

/// Adds `picture` to the JSON of a user's message.
pub(crate) fn attach(picture: &Png, message: &mut Value, dialect: Dialect) {
    let encoded = base64::engine::general_purpose::STANDARD.encode(picture);
    match dialect {
        Dialect::Ollama => message["images"] = json!([encoded]),
        // The text comes first, so that the server's cache still has the start of the prompt.
        Dialect::OpenAi => {
            message["content"] = json!([
                { "type": "text", "text": message["content"] },
                { "type": "image_url", "image_url": { "url": format!("data:image/png;base64,{encoded}") } },
            ]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Message, Request};

    #[test]
    fn a_picture_goes_with_the_first_message_in_each_dialect() {
        let request = Request {
            messages: vec![
                Message::User("Look.".into()),
                Message::User("Go on.".into()),
            ],
            picture: Some(Png::from(*b"png")),
            ..Request::default()
        };
        let ollama = request.messages_to_json(Dialect::Ollama);
        assert_eq!(
            ollama[0],
            json!({ "role": "user", "content": "Look.", "images": ["cG5n"] })
        );
        let openai = request.messages_to_json(Dialect::OpenAi);
        assert_eq!(openai[0]["content"][0]["text"], "Look.");
        assert_eq!(
            openai[0]["content"][1]["image_url"]["url"],
            "data:image/png;base64,cG5n"
        );
        assert_eq!(openai[1], ollama[1]);
    }
}
