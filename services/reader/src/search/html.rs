//! The tags and the text of a body. Nothing is copied that search does not read.

use std::convert::Infallible;

use html5gum::{
    Emitter, ForwardingEmitter, Span, Tokenizer,
    emitters::callback::{CallbackEmitter, CallbackEvent},
};

pub enum Piece<'a> {
    /// `id` is empty if it has none.
    Start {
        name: &'a [u8],
        id: &'a [u8],
    },
    End {
        name: &'a [u8],
    },
    Text(&'a str),
}

/// A body is the sanitizer's work, so no time is spent on looking for its errors.
struct Unchecked<E>(E);

impl<E: Emitter> ForwardingEmitter for Unchecked<E> {
    type Token = E::Token;

    fn inner(&mut self) -> &mut impl Emitter<Token = Self::Token> {
        &mut self.0
    }

    fn should_emit_errors(&mut self) -> bool {
        false
    }
}

pub fn each_piece(html: &str, mut visit: impl FnMut(Piece<'_>)) {
    let mut tag = Vec::new();
    let mut id = Vec::new();
    let mut is_in_id = false;
    let emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span<()>| {
        match event {
            CallbackEvent::OpenStartTag { name } => {
                name.clone_into(&mut tag);
                id.clear();
            }
            CallbackEvent::AttributeName { name } => is_in_id = name == b"id",
            CallbackEvent::AttributeValue { value } if is_in_id => id.extend(value),
            CallbackEvent::CloseStartTag { .. } => visit(Piece::Start {
                name: &tag,
                id: &id,
            }),
            CallbackEvent::EndTag { name } => visit(Piece::End { name }),
            CallbackEvent::String { value } => visit(Piece::Text(&String::from_utf8_lossy(value))),
            _ => {}
        }
        None::<Infallible>
    });
    let Ok(()) = Tokenizer::new_with_emitter(html, Unchecked(emitter)).finish();
}
