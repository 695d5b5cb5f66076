//! Reads the little that IAM needs of certificates and RSA keys. No signature is verified.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use yasna::models::{ObjectIdentifier, TaggedDerValue};
use yasna::tags::{TAG_SEQUENCE, TAG_UTCTIME};

const RSA: [u64; 7] = [1, 2, 840, 113_549, 1, 1, 1];

pub(super) struct Certificate {
    pub expires: Timestamp,
    /// `None` for a key of another algorithm.
    pub key: Option<RsaKey>,
}

/// A public key. Its numbers are as DER and SSH both write them: signed, with the highest byte first.
pub(super) struct RsaKey {
    modulus: Vec<u8>,
    exponent: Vec<u8>,
}

/// The values that follow one another in the contents of a sequence.
fn values(contents: &[u8]) -> Option<Vec<TaggedDerValue>> {
    let whole = TaggedDerValue::from_tag_pc_and_bytes(
        TAG_SEQUENCE,
        yasna::PCBit::Constructed,
        contents.to_vec(),
    );
    fields(&yasna::construct_der(|writer| {
        writer.write_tagged_der(&whole)
    }))
}

/// The fields of an encoded sequence.
fn fields(der: &[u8]) -> Option<Vec<TaggedDerValue>> {
    yasna::parse_der(der, |reader| {
        reader.collect_sequence_of(|field| field.read_tagged_der())
    })
    .ok()
}

impl Certificate {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let block = pem::parse(text)
            .ok()
            .filter(|it| it.tag() == "CERTIFICATE")?;
        let signed = values(fields(block.contents())?.first()?.value())?;
        // The version and the serial number come before these.
        let mut sequences = signed.iter().filter(|field| field.tag() == TAG_SEQUENCE);
        let [_algorithm, _issuer, validity, _subject, key] =
            std::array::from_fn(|_| sequences.next());
        Some(Self {
            expires: time(values(validity?.value())?.get(1)?)?,
            key: RsaKey::from_info(&values(key?.value())?),
        })
    }
}

fn time(value: &TaggedDerValue) -> Option<Timestamp> {
    let text = std::str::from_utf8(value.value()).ok()?;
    let century = match value.tag() {
        TAG_UTCTIME if text < "50" => "20",
        TAG_UTCTIME => "19",
        _ => "",
    };
    let civil = DateTime::strptime("%Y%m%d%H%M%SZ", format!("{century}{text}")).ok()?;
    // A certificate that never expires names a day beyond the last that a timestamp can hold.
    Some(Offset::UTC.to_timestamp(civil).unwrap_or(Timestamp::MAX))
}

impl RsaKey {
    /// From the fields of a `SubjectPublicKeyInfo`.
    fn from_info(info: &[TaggedDerValue]) -> Option<Self> {
        let (_unused_bits, key) = info.get(1)?.value().split_first()?;
        let [modulus, exponent] = &fields(key)?[..] else {
            return None;
        };
        Some(Self {
            modulus: modulus.value().to_vec(),
            exponent: exponent.value().to_vec(),
        })
    }

    pub(super) fn from_pem(text: &str) -> Option<Self> {
        Self::from_info(&fields(pem::parse(text).ok()?.contents())?)
    }

    pub(super) fn from_ssh(text: &str) -> Option<Self> {
        let encoded = text.strip_prefix("ssh-rsa ")?.split_whitespace().next()?;
        let bytes = BASE64_STANDARD.decode(encoded).ok()?;
        let mut rest = &bytes[..];
        let mut next = || {
            let (length, after) = rest.split_first_chunk()?;
            let part;
            (part, rest) = after.split_at_checked(u32::from_be_bytes(*length) as usize)?;
            Some(part.to_vec())
        };
        let (_algorithm, exponent, modulus) = (next()?, next()?, next()?);
        Some(Self { modulus, exponent })
    }

    pub(super) fn to_ssh(&self) -> String {
        let mut bytes = Vec::new();
        for part in [&b"ssh-rsa"[..], &self.exponent, &self.modulus] {
            bytes.extend((part.len() as u32).to_be_bytes());
            bytes.extend(part);
        }
        format!("ssh-rsa {}", BASE64_STANDARD.encode(bytes))
    }

    pub(super) fn to_pem(&self) -> String {
        let key = yasna::construct_der(|writer| {
            writer.write_sequence(|key| {
                key.next().write_bigint_bytes(&self.modulus, true);
                key.next().write_bigint_bytes(&self.exponent, true);
            });
        });
        let info = yasna::construct_der(|writer| {
            writer.write_sequence(|info| {
                info.next().write_sequence(|algorithm| {
                    algorithm
                        .next()
                        .write_oid(&ObjectIdentifier::from_slice(&RSA));
                    algorithm.next().write_null();
                });
                info.next().write_bitvec_bytes(&key, key.len() * 8);
            });
        });
        let config = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
        pem::encode_config(&pem::Pem::new("PUBLIC KEY", info), config)
    }

    /// A private key holds its modulus, in whichever form it is written.
    pub(super) fn belongs_to(&self, private_key: &[u8]) -> bool {
        private_key
            .windows(self.modulus.len().max(1))
            .any(|part| part == self.modulus)
    }
}
