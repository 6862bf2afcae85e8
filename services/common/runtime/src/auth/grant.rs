//! A token that stands for another, until it expires: a part of what a link shows, or on a store of format 1 a
//! session or a link.
//!
//! It is signed with the key of what it stands for. So nothing is stored for it, and it ends only when that does.

use diptych_article::Digest;
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use sha2::Sha256;

const PREFIX: &str = "grant.";

pub struct Grant<'a> {
    /// The [`id`] of the token that signed it.
    pub signer: &'a str,
    pub expires: Timestamp,
    /// Empty for a session. It holds no `.`.
    pub scope: &'a str,
}

/// Finds a token's holder, and tells nothing of the token or of its key.
pub fn id(key: &Digest) -> String {
    Digest::of(key.as_str().as_bytes()).as_str()[..32].into()
}

fn mac(key: &Digest, signed: &str) -> Option<Hmac<Sha256>> {
    Some(
        Hmac::new_from_slice(key.as_str().as_bytes())
            .ok()?
            .chain_update(signed),
    )
}

pub fn sign(key: &Digest, expires: Timestamp, scope: &str) -> String {
    let signed = format!("{PREFIX}{}.{}.{scope}", id(key), expires.as_second());
    let signature = mac(key, &signed)
        .map(|mac| hex::encode(mac.finalize().into_bytes()))
        .unwrap_or_default();
    format!("{signed}.{signature}")
}

/// `None` unless it is whole, unexpired and signed with the key that `key_of` finds.
pub fn verify<'a, 'k>(
    text: &'a str,
    key_of: impl FnOnce(&str) -> Option<&'k Digest>,
) -> Option<Grant<'a>> {
    let (signed, signature) = text.rsplit_once('.')?;
    let (signer, rest) = signed.strip_prefix(PREFIX)?.split_once('.')?;
    let (expires, scope) = rest.split_once('.')?;
    mac(key_of(signer)?, signed)?
        .verify_slice(&hex::decode(signature).ok()?)
        .ok()?;
    let expires = Timestamp::from_second(expires.parse().ok()?)
        .ok()
        .filter(|time| *time > Timestamp::now())?;
    Some(Grant {
        signer,
        expires,
        scope,
    })
}

/// Whether it claims to be for one preview. Only [`verify`] tells whether it is.
pub fn has_scope(text: &str) -> bool {
    let scope = text
        .strip_prefix(PREFIX)
        .and_then(|rest| rest.split('.').nth(2));
    scope.is_some_and(|scope| !scope.is_empty())
}
