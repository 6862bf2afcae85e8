//! How terms reach Tantivy, which takes text: one line for each position, with a space after each term.

use diptych_words::{Stemmer, each_token};
use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

pub struct TermLines {
    pub text: String,
    position: u32,
}

impl TermLines {
    pub fn of(text: &str, stemmer: &Stemmer) -> Self {
        let mut lines = Self::for_text_of(text.len());
        each_token(text, stemmer, |token| lines.push(&token));
        lines
    }

    /// With room for the terms of most texts of this length.
    pub fn for_text_of(bytes: usize) -> Self {
        Self {
            text: String::with_capacity(4 * bytes),
            position: 0,
        }
    }

    pub fn push(&mut self, token: &diptych_words::Token<'_>) {
        self.text
            .extend((self.position..token.position).map(|_| '\n'));
        self.position = token.position;
        self.text += token.term;
        self.text.push(' ');
    }
}

#[derive(Clone)]
pub struct LineTokenizer;

pub struct LineStream<'a> {
    rest: &'a str,
    token: Token,
}

impl Tokenizer for LineTokenizer {
    type TokenStream<'a> = LineStream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> LineStream<'a> {
        let token = Token {
            position: 0,
            ..Token::default()
        };
        LineStream { rest: text, token }
    }
}

impl TokenStream for LineStream<'_> {
    fn advance(&mut self) -> bool {
        let Some(end) = self.rest.bytes().position(|byte| byte == b' ') else {
            return false;
        };
        let lines = self.rest.bytes().take_while(|byte| *byte == b'\n').count();
        self.token.position += lines;
        self.token.text.clear();
        self.token.text += &self.rest[lines..end];
        self.rest = &self.rest[end + 1..];
        true
    }

    fn token(&self) -> &Token {
        &self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.token
    }
}
