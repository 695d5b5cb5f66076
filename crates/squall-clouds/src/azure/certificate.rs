//! Certificates that the fake makes for itself.

use rcgen::{CertificateParams, KeyPair};

use crate::Call;

/// What comes before the 32 bytes of an Ed25519 key in PKCS #8. Such a key signs alike in every run.
const ED25519_PREFIX: [u8; 16] = [48, 46, 2, 1, 0, 48, 5, 6, 3, 43, 101, 112, 4, 34, 4, 32];

/// A certificate, as DER, that is signed by a fresh key of its own.
pub(super) fn self_signed(
    call: &mut Call<'_>,
    params: &CertificateParams,
) -> Result<Vec<u8>, rcgen::Error> {
    let seed = (0..4).flat_map(|_| call.draw().to_le_bytes());
    let key = KeyPair::try_from(Vec::from_iter(ED25519_PREFIX.into_iter().chain(seed)))?;
    Ok(params.self_signed(&key)?.der().to_vec())
}
