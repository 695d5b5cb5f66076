//! Leases, which are terraform's state locks. Each is named as its blob is.

use serde::{Deserialize, Serialize};

use super::{blob, conditions, operation};
use crate::azure::is_guid;
use crate::{Answer, Call, Catalog, Error, Kind, Object, Problem, Reply};

pub(super) const LEASE: Kind<Lease> = Kind::new("azure.blob.lease");

const LEASE_ID: &str = "x-ms-lease-id";
const PROPOSED_ID: &str = "x-ms-proposed-lease-id";
const BREAK_PERIOD: &str = "x-ms-lease-break-period";

#[derive(Serialize, Deserialize)]
pub(super) struct Lease {
    id: String,
    /// When it was taken or renewed, in seconds since 1970.
    since: i64,
    /// How long it lasts. `None` is for ever.
    seconds: Option<i64>,
    /// A break has set its end. It can still be released, but not renewed.
    #[serde(default)]
    is_broken: bool,
}

impl Lease {
    /// For how many more seconds it locks its blob. `None` is for ever.
    fn time_left(&self, call: &Call<'_>) -> Option<i64> {
        let end = self.since + self.seconds?;
        Some((end - call.now.as_second()).max(0))
    }

    fn locks(&self, call: &Call<'_>) -> bool {
        self.time_left(call) != Some(0)
    }
}

pub(super) fn catalog() -> Catalog {
    // A lease that ends by itself leaves nobody locked out.
    let object = Object::new(LEASE)
        .bookkeeping()
        .locked_when(|lease| lease["seconds"].is_null());
    let action = |name: &str, handler: fn(&mut Call<'_>) -> Answer| {
        let query = format!("?comp=lease&x-ms-lease-action={}", name.to_lowercase());
        operation(&format!("{name}Lease"), "PUT", &query, handler)
    };
    Catalog::default().objects([object]).operations([
        action("Acquire", acquire),
        action("Renew", renew),
        action("Change", change).behind_stubs(),
        action("Release", release),
        action("Break", break_lease),
    ])
}

fn acquire(call: &mut Call<'_>) -> Answer {
    let blob = leasable(call)?;
    let seconds = match call.param("x-ms-lease-duration")? {
        -1 => None,
        seconds @ 15..=60 => Some(seconds),
        _ => return Err(invalid_header("x-ms-lease-duration")),
    };
    let id = proposed_id(call)?.unwrap_or_else(|| call.uuid());
    match call.newest(LEASE, &blob).filter(|old| old.locks(call)) {
        Some(old) if old.id != id => {
            let message = "There is already a lease present.";
            return Err(Error::new(409, "LeaseAlreadyPresent", message));
        }
        Some(old) if old.is_broken => return Err(breaking("Acquired")),
        _ => {}
    }
    let lease = Lease {
        id,
        since: call.now.as_second(),
        seconds,
        is_broken: false,
    };
    call.put(LEASE, &blob, &lease);
    Ok(Reply::empty(201).with_header(LEASE_ID, lease.id))
}

fn renew(call: &mut Call<'_>) -> Answer {
    let (blob, mut lease) = held(call, None)?;
    if lease.is_broken {
        let message =
            "The lease ID matched, but the lease has been broken explicitly and cannot be renewed.";
        return Err(Error::new(409, "LeaseIsBrokenAndCannotBeRenewed", message));
    }
    lease.since = call.now.as_second();
    call.put(LEASE, &blob, &lease);
    Ok(Reply::empty(200).with_header(LEASE_ID, lease.id))
}

fn change(call: &mut Call<'_>) -> Answer {
    let id =
        proposed_id(call)?.ok_or_else(|| call.error(Problem::Missing(PROPOSED_ID.to_owned())))?;
    let (blob, lease) = held(call, Some(&id))?;
    if !lease.locks(call) {
        return Err(absent(409, "Lease"));
    }
    if lease.is_broken {
        return Err(breaking("Changed"));
    }
    let lease = Lease { id, ..lease };
    call.put(LEASE, &blob, &lease);
    Ok(Reply::empty(200).with_header(LEASE_ID, lease.id))
}

fn release(call: &mut Call<'_>) -> Answer {
    let (blob, _) = held(call, None)?;
    call.delete(LEASE, &blob);
    Ok(Reply::empty(200))
}

/// A lease ends after the period that is asked for, or sooner if it would have. With no period, an endless one ends at
/// once.
fn break_lease(call: &mut Call<'_>) -> Answer {
    let blob = leasable(call)?;
    let period = call.maybe::<i64>(BREAK_PERIOD)?;
    if period.is_some_and(|period| !(0..=60).contains(&period)) {
        return Err(invalid_header(BREAK_PERIOD));
    }
    let lease = call
        .newest(LEASE, &blob)
        .ok_or_else(|| absent(409, "Lease"))?;
    let seconds = period
        .into_iter()
        .chain(lease.time_left(call))
        .min()
        .unwrap_or(0);
    let lease = Lease {
        id: lease.id,
        since: call.now.as_second(),
        seconds: Some(seconds),
        is_broken: true,
    };
    call.put(LEASE, &blob, &lease);
    Ok(Reply::empty(202).with_header("x-ms-lease-time", seconds.to_string()))
}

/// The id of the blob that the call names, which must meet the call's conditions.
fn leasable(call: &mut Call<'_>) -> Result<String, Error> {
    let (id, blob) = blob::load(call)?;
    conditions::check(call, Some(&blob))?;
    Ok(id)
}

fn proposed_id(call: &Call<'_>) -> Result<Option<String>, Error> {
    match call.maybe::<String>(PROPOSED_ID)? {
        Some(id) if !is_guid(&id) => Err(invalid_header(PROPOSED_ID)),
        id => Ok(id),
    }
}

/// The blob that the call names, and its lease, whose id must be the call's or else `other_id`.
fn held(call: &mut Call<'_>, other_id: Option<&str>) -> Result<(String, Lease), Error> {
    let (blob, id) = (leasable(call)?, call.param::<String>(LEASE_ID)?);
    let lease = call.newest(LEASE, &blob);
    let lease = lease.filter(|lease| lease.id == id || Some(lease.id.as_str()) == other_id);
    Ok((blob, lease.ok_or_else(|| mismatch(409, "Lease"))?))
}

/// Checks the lease id of a call on a blob. Only one that `writes` must have it.
pub(super) fn check(call: &mut Call<'_>, blob: &str, writes: bool) -> Result<(), Error> {
    let lease = call.newest(LEASE, blob).filter(|it| it.locks(call));
    match (lease, call.maybe::<String>(LEASE_ID)?) {
        (Some(lease), Some(id)) if lease.id != id => Err(mismatch(412, "Blob")),
        (None, Some(_)) => Err(absent(412, "Blob")),
        (Some(_), None) if writes => {
            let message = "There is currently a lease on the blob and no lease ID was specified in the request.";
            Err(Error::new(412, "LeaseIdMissing", message))
        }
        _ => Ok(()),
    }
}

/// A blob that is written forgets a lease that has ended, so that nobody can renew it.
pub(super) fn forget_ended(call: &mut Call<'_>, blob: &str) {
    if call.newest(LEASE, blob).is_some_and(|it| !it.locks(call)) {
        call.delete(LEASE, blob);
    }
}

/// The status and the state of a blob's lease, and its duration if it is leased, each by that name.
pub(super) fn describe(
    call: &Call<'_>,
    lease: Option<&Lease>,
) -> Vec<(&'static str, &'static str)> {
    let (status, state) = match lease.map(|it| (it.locks(call), it.is_broken)) {
        None => ("unlocked", "available"),
        Some((true, false)) => ("locked", "leased"),
        Some((true, true)) => ("locked", "breaking"),
        Some((false, false)) => ("unlocked", "expired"),
        Some((false, true)) => ("unlocked", "broken"),
    };
    let mut facts = vec![("Status", status), ("State", state)];
    if let Some(lease) = lease.filter(|_| state == "leased") {
        facts.push(("Duration", lease.seconds.map_or("infinite", |_| "fixed")));
    }
    facts
}

fn breaking(verb: &str) -> Error {
    let message = format!(
        "The lease ID matched, but the lease is currently in breaking state and cannot be {}.",
        verb.to_lowercase()
    );
    Error::new(409, format!("LeaseIsBreakingAndCannotBe{verb}"), message)
}

fn absent(status: u16, during: &str) -> Error {
    Error::new(
        status,
        format!("LeaseNotPresentWith{during}Operation"),
        "There is currently no lease on the blob.",
    )
}

fn mismatch(status: u16, during: &str) -> Error {
    let message = "The lease ID specified did not match the lease ID for the blob.";
    Error::new(
        status,
        format!("LeaseIdMismatchWith{during}Operation"),
        message,
    )
}

fn invalid_header(name: &str) -> Error {
    let message =
        format!("The value for one of the HTTP headers is not in the correct format: {name}.");
    Error::new(400, "InvalidHeaderValue", message)
}
