//! Who is calling, and what they may do.

mod authenticator;
mod caller;
mod directory;
pub mod discovery;
mod grant;
mod issuer;
mod layer;
mod rights;

pub use authenticator::{Authenticator, FindPass};
pub use caller::{Caller, is_link, is_session};
pub use directory::Directory;
pub use issuer::{Issuer, Purpose};
pub use layer::{Authenticated, loss_of_access};
pub use rights::{Permission, Rights, Rule};

/// The token in an `Authorization` header.
pub fn bearer(header: &str) -> Option<&str> {
    let (scheme, token) = header.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// 256 random bits, in hex.
pub fn random_secret() -> String {
    hex::encode(rand::random::<[u8; 32]>())
}
