//! Ranges of addresses: a VPC's prefixes, the subnets in them, and the addresses that are reserved in those.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use serde_json::Value;

use super::{children, invalid, lookup, search};
use crate::{Call, Error, View, fields};

/// The ranges that no prefix may overlap.
const RESERVED: [&str; 5] = [
    "127.0.0.0/8",
    "161.26.0.0/16",
    "166.8.0.0/14",
    "169.254.0.0/16",
    "224.0.0.0/4",
];

/// A subnet's first four addresses and its last are the service's own.
const KEPT: u32 = 5;

/// The range in a field, which must be from /9 to /29.
fn range(object: &Value, field: &str) -> Result<Ipv4Net, Error> {
    let text = fields::text(object, field);
    let range = text.parse::<Ipv4Net>().ok();
    range
        .filter(|it| (9..=29).contains(&it.prefix_len()))
        .ok_or_else(|| invalid(format!("The cidr {text} is not from /9 to /29.")))
}

fn ranges(objects: &[Value], field: &str) -> Vec<Ipv4Net> {
    objects
        .iter()
        .filter_map(|it| range(it, field).ok())
        .collect()
}

fn overlaps(range: Ipv4Net, others: &[Ipv4Net]) -> bool {
    others
        .iter()
        .any(|it| it.contains(&range) || range.contains(it))
}

fn subnet_ranges(call: &mut Call<'_>, vpc: &Value) -> Vec<Ipv4Net> {
    let subnets = search(call, None, "subnet", |it| it["vpc"]["id"] == *vpc);
    ranges(&subnets, "ipv4_cidr_block")
}

pub(super) fn check_prefix(call: &mut Call<'_>, prefix: &Value) -> Result<(), Error> {
    let asked = range(prefix, "cidr")?;
    let reserved = Vec::from_iter(RESERVED.iter().filter_map(|it| it.parse().ok()));
    if overlaps(asked, &reserved) {
        return Err(invalid(
            "The request is overlapping with reserved address ranges.",
        ));
    }
    let siblings = children(call, None, "address_prefix", &prefix["squall_parent"]);
    if overlaps(asked, &ranges(&siblings, "cidr")) {
        let message =
            format!("The CIDR {asked} conflicts with an existing address prefix in the VPC.");
        return Err(Error::new(409, "address_prefix_conflict", message));
    }
    Ok(())
}

pub(super) fn has_subnets(call: &mut Call<'_>, prefix: &Value) -> bool {
    let subnets = subnet_ranges(call, &prefix["squall_parent"]);
    range(prefix, "cidr").is_ok_and(|it| overlaps(it, &subnets))
}

/// Checks the range that a new subnet asks for, or finds it a free one. One that is `given` may lie anywhere.
pub(super) fn place_subnet(
    call: &mut Call<'_>,
    subnet: &mut Value,
    is_given: bool,
) -> Result<(), Error> {
    let vpc = &subnet["vpc"]["id"];
    let in_zone =
        |it: &Value| it["squall_parent"] == *vpc && it["zone"]["name"] == subnet["zone"]["name"];
    let mut prefixes = search(call, Some(View::Reference), "address_prefix", in_zone);
    prefixes.sort_by_key(|it| it["is_default"] != true);
    let (prefixes, taken) = (ranges(&prefixes, "cidr"), subnet_ranges(call, vpc));
    let placed = match subnet["total_ipv4_address_count"].as_u64() {
        Some(count) if subnet["ipv4_cidr_block"].is_null() => first_free(count, &prefixes, &taken)?,
        _ => range(subnet, "ipv4_cidr_block")?,
    };
    if !is_given && !prefixes.iter().any(|it| it.contains(&placed)) {
        let message = format!("The CIDR {placed} does not fit in any address prefix of the zone.");
        return Err(Error::new(400, "subnet_prefix_mismatch", message));
    }
    if !is_given && overlaps(placed, &taken) {
        let message = format!("The CIDR {placed} conflicts with an existing subnet in the VPC.");
        return Err(Error::new(409, "subnet_conflict", message));
    }
    subnet["ipv4_cidr_block"] = placed.to_string().into();
    subnet["total_ipv4_address_count"] = (1u32 << (32 - placed.prefix_len())).into();
    Ok(())
}

fn first_free(count: u64, prefixes: &[Ipv4Net], taken: &[Ipv4Net]) -> Result<Ipv4Net, Error> {
    if !count.is_power_of_two() || !(8..=1 << 23).contains(&count) {
        return Err(invalid(format!(
            "The number of addresses, {count}, is not a power of 2 from 8."
        )));
    }
    let length = 32 - count.trailing_zeros() as u8;
    let mut candidates = prefixes
        .iter()
        .filter_map(|it| it.subnets(length).ok())
        .flatten();
    candidates.find(|it| !overlaps(*it, taken)).ok_or_else(|| {
        Error::new(
            400,
            "subnet_no_space",
            "No address prefix of the zone has room for the subnet.",
        )
    })
}

pub(super) fn show_free(call: &mut Call<'_>, subnet: &mut Value) {
    let used = children(call, None, "reserved_ip", &subnet["id"]).len() as u64 + u64::from(KEPT);
    let total = subnet["total_ipv4_address_count"]
        .as_u64()
        .unwrap_or_default();
    subnet["available_ipv4_address_count"] = total.saturating_sub(used).into();
}

/// Checks the address that a new reserved IP asks for, or gives it the first that is free.
pub(super) fn reserve(call: &mut Call<'_>, reserved: &mut Value) -> Result<(), Error> {
    let subnet = lookup(call, None, "subnet", &reserved["squall_parent"]).unwrap_or_default();
    let siblings = children(call, None, "reserved_ip", &subnet["id"]);
    // `hosts` leaves out the first address and the last.
    let usable = range(&subnet, "ipv4_cidr_block")?
        .hosts()
        .skip(KEPT as usize - 2);
    let mut free = usable.filter(|it| {
        siblings
            .iter()
            .all(|other| other["address"] != it.to_string())
    });
    let address = match reserved["address"].as_str().map(str::parse::<Ipv4Addr>) {
        Some(asked) => asked.ok().and_then(|asked| free.find(|it| *it == asked)),
        None => free.next(),
    };
    let address = address.ok_or_else(|| invalid("The address is not free in the subnet."))?;
    reserved["address"] = address.to_string().into();
    Ok(())
}
