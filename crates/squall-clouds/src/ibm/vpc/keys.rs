//! The public keys with which one logs in to a server.

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use ring::digest::{SHA256, digest};
use serde_json::Value;

use super::invalid;
use crate::{Error, fields};

/// Gives a key its fingerprint and its length.
pub(super) fn complete(key: &mut Value) -> Result<(), Error> {
    let kind = fields::text(key, "type");
    let encoded = fields::text(key, "public_key").split_whitespace().nth(1);
    let bytes = encoded
        .and_then(|it| BASE64_STANDARD.decode(it).ok())
        .unwrap_or_default();
    let length = match (kind, &parts(&bytes)[..]) {
        ("ed25519", [b"ssh-ed25519", point]) => point.len() * 8,
        ("rsa", [b"ssh-rsa", _, modulus]) => modulus.iter().skip_while(|it| **it == 0).count() * 8,
        _ => {
            return Err(invalid(format!(
                "The public_key is not an OpenSSH key of the type {kind}."
            )));
        }
    };
    let hash = BASE64_STANDARD_NO_PAD.encode(digest(&SHA256, &bytes));
    key["fingerprint"] = format!("SHA256:{hash}").into();
    key["length"] = length.into();
    Ok(())
}

/// Each part of a key follows its length, as RFC 4251 has it.
fn parts(mut bytes: &[u8]) -> Vec<&[u8]> {
    let next = || {
        let (length, rest) = bytes.split_first_chunk()?;
        let (part, rest) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        bytes = rest;
        Some(part)
    };
    std::iter::from_fn(next).collect()
}
