//! Finds the exchanges in a `TF_LOG`, in whichever way each provider writes them.

use super::pairing::Pairing;
use super::{aws, databricks, dump, records};
use crate::exchange::Exchange;

/// The exchanges, and how many replies had no request.
pub fn read(log: &str) -> (Vec<Exchange>, usize) {
    let mut pairing = Pairing::default();
    for message in records::messages(log) {
        let readers = [
            aws::read_fields,
            aws::read_late_body,
            databricks::read,
            dump::read,
        ];
        readers.iter().find_map(|read| read(&message, &mut pairing));
    }
    pairing.finish()
}
