//! MFA devices. A virtual device is one object, and its use by a user another. Any code is accepted.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::entity::{Found, USERS, summary};
use super::{
    ID_LETTERS, MFA_DEVICE, VIRTUAL_MFA_DEVICE, already_exists, delete_conflict, key, listing,
    no_such_entity, require_room, tags, user,
};
use crate::aws::caller::Caller;
use crate::aws::{Arn, date, done, input, only, reply, text};
use crate::{Answer, Call, Error, View};

/// A picture of one pixel, in base64. It stands for the QR code.
const PICTURE: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg==";

fn missing(serial: &str) -> Error {
    no_such_entity(format!(
        "MFA Device with serial number {serial} does not exist."
    ))
}

/// The virtual device that `SerialNumber` names.
pub(super) fn find_virtual(call: &mut Call<'_>, view: Option<View>) -> Result<Found, Error> {
    let serial: String = call.param("SerialNumber")?;
    let name = serial.rsplit('/').next().unwrap_or_default();
    let id = key(&Caller::of(call).account, name);
    let found = call.read(view, VIRTUAL_MFA_DEVICE, &id);
    let device = found.filter(|it| text(it, "SerialNumber").eq_ignore_ascii_case(&serial));
    Ok((id, device.ok_or_else(|| missing(&serial))?))
}

/// The record of a user's use of a device, if one uses it.
fn use_of(call: &mut Call<'_>, view: Option<View>, serial: &str) -> Option<Value> {
    let account = key(&Caller::of(call).account, "");
    let is_it = |it: &Value| text(it, "SerialNumber").eq_ignore_ascii_case(serial);
    call.scan(view, MFA_DEVICE, &account, is_it)
        .pop()
        .map(|(_, it)| it)
}

pub(super) fn create_virtual(call: &mut Call<'_>) -> Answer {
    let name: String = call.param("VirtualMFADeviceName")?;
    let path = input::filled(call, "Path")?.unwrap_or_else(|| "/".to_owned());
    let caller = Caller::of(call);
    let id = key(&caller.account, &name);
    if call.newest(VIRTUAL_MFA_DEVICE, &id).is_some() {
        return Err(already_exists("MFA device already exists."));
    }
    let serial = caller.iam_arn(&format!("mfa{path}{name}"));
    let mut device =
        json!({"SerialNumber": serial, "Tags": tags::given(call, VIRTUAL_MFA_DEVICE)?});
    call.put(VIRTUAL_MFA_DEVICE, &id, &device);
    device["Base32StringSeed"] = BASE64_STANDARD.encode(call.id(ID_LETTERS, 64)).into();
    device["QRCodePNG"] = PICTURE.into();
    reply(json!({"VirtualMFADevice": tags::unless_empty(device)}))
}

pub(super) fn list_virtual(call: &mut Call<'_>) -> Answer {
    let unwanted = match input::filled(call, "AssignmentStatus")?.as_deref() {
        Some("Assigned") => Some(false),
        Some("Unassigned") => Some(true),
        _ => None,
    };
    let account = key(&Caller::of(call).account, "");
    let mut found = Vec::new();
    for (id, device) in call.scan(Some(View::List), VIRTUAL_MFA_DEVICE, &account, |_| true) {
        let mut shown = only(&device, &["SerialNumber"]);
        let used = use_of(call, Some(View::List), text(&device, "SerialNumber"));
        if let Some(used) = &used {
            let user = USERS.entity.read(call, None, text(used, "UserName"));
            shown["User"] = user.as_ref().map(summary).into();
            shown["EnableDate"] = used["EnableDate"].clone();
        }
        if unwanted != Some(used.is_some()) {
            found.push((id, shown));
        }
    }
    listing(call, "VirtualMFADevices", found, Value::clone)
}

pub(super) fn delete_virtual(call: &mut Call<'_>) -> Answer {
    let (id, device) = find_virtual(call, None)?;
    if use_of(call, None, text(&device, "SerialNumber")).is_some() {
        return Err(delete_conflict(
            "MFA VirtualDevice in use. Must deactivate first.",
        ));
    }
    call.delete(VIRTUAL_MFA_DEVICE, &id);
    done()
}

/// A serial number that is no ARN is that of a hardware token, which is taken to exist.
pub(super) fn enable(call: &mut Call<'_>) -> Answer {
    let serial: String = call.param("SerialNumber")?;
    let (owner, user) = USERS.entity.owner(call)?;
    if Arn::parse(&serial).is_some() {
        find_virtual(call, Some(View::Reference))?;
        find_virtual(call, None)?;
    }
    if use_of(call, None, &serial).is_some() {
        return Err(already_exists("MFA Device is already in use."));
    }
    let others = call.scan(None, MFA_DEVICE, &key(&owner, ""), |_| true);
    require_room(others.len(), "MFADevicesPerUser", 8)?;
    let used =
        json!({"UserName": user["UserName"], "SerialNumber": serial, "EnableDate": date(call.now)});
    call.put(MFA_DEVICE, &key(&owner, &serial), &used);
    done()
}

/// The key of the request's device, which its user must be using.
fn used_by_user(call: &mut Call<'_>) -> Result<String, Error> {
    let serial: String = call.param("SerialNumber")?;
    let (owner, _) = user::named_or_caller(call, None)?;
    let id = key(&owner, &serial);
    call.newest(MFA_DEVICE, &id)
        .ok_or_else(|| missing(&serial))?;
    Ok(id)
}

pub(super) fn resync(call: &mut Call<'_>) -> Answer {
    used_by_user(call)?;
    done()
}

pub(super) fn deactivate(call: &mut Call<'_>) -> Answer {
    let id = used_by_user(call)?;
    call.delete(MFA_DEVICE, &id);
    done()
}

pub(super) fn list(call: &mut Call<'_>) -> Answer {
    let (owner, _) = user::named_or_caller(call, Some(View::Reference))?;
    let found = call.scan(Some(View::List), MFA_DEVICE, &key(&owner, ""), |_| true);
    listing(call, "MFADevices", found, Value::clone)
}
