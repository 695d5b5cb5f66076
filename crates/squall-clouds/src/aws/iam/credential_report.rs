//! The credential report. It has a row for each user, and knows nothing of when a credential was last used.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{
    ACCESS_KEY, CREDENTIAL_REPORT, LOGIN_PROFILE, MFA_DEVICE, SIGNING_CERTIFICATE, USER, key, user,
};
use crate::aws::caller::Caller;
use crate::aws::{date, reply, text};
use crate::{Answer, Call, Error, View};

const LIFETIME: SignedDuration = SignedDuration::from_hours(4);
const NONE: &str = "N/A";

const HEADER: &str = "user,arn,user_creation_time,password_enabled,password_last_used,password_last_changed,\
    password_next_rotation,mfa_active,access_key_1_active,access_key_1_last_rotated,access_key_1_last_used_date,\
    access_key_1_last_used_region,access_key_1_last_used_service,access_key_2_active,access_key_2_last_rotated,\
    access_key_2_last_used_date,access_key_2_last_used_region,access_key_2_last_used_service,cert_1_active,\
    cert_1_last_rotated,cert_2_active,cert_2_last_rotated";

fn is_fresh(call: &Call<'_>, report: &Value) -> bool {
    let made = text(report, "GeneratedTime").parse::<Timestamp>();
    made.is_ok_and(|made| call.now.duration_since(made) < LIFETIME)
}

/// A report is ready by the next call.
pub(super) fn generate(call: &mut Call<'_>) -> Answer {
    let account = Caller::of(call).account;
    let description = match call.newest(CREDENTIAL_REPORT, &account) {
        Some(report) if is_fresh(call, &report) => return reply(json!({"State": "COMPLETE"})),
        Some(_) => "Current report has expired. Starting a new report generation task",
        None => "No report exists. Starting a new report generation task",
    };
    let mut lines = vec![HEADER.to_owned()];
    for (id, user) in call.scan(Some(View::List), USER, &key(&account, ""), |_| true) {
        lines.push(row(call, &id, &user));
    }
    let content = BASE64_STANDARD.encode(lines.join("\n"));
    let report =
        json!({"Content": content, "ReportFormat": "text/csv", "GeneratedTime": date(call.now)});
    call.put(CREDENTIAL_REPORT, &account, &report);
    reply(json!({"State": "STARTED", "Description": description}))
}

pub(super) fn get(call: &mut Call<'_>) -> Answer {
    match call.get(CREDENTIAL_REPORT, &Caller::of(call).account) {
        Some(report) if is_fresh(call, &report) => reply(report),
        Some(_) => Err(Error::new(410, "ReportExpired", "")),
        None => Err(Error::new(410, "ReportNotPresent", "")),
    }
}

fn row(call: &mut Call<'_>, id: &str, user: &Value) -> String {
    let login = call.get(LOGIN_PROFILE, id);
    let has_mfa = !call.list(MFA_DEVICE, &key(id, "")).is_empty();
    let found = call.scan(Some(View::List), ACCESS_KEY, "", user::of(user));
    let mut keys: Vec<_> = found.into_iter().map(|(_, it)| it).collect();
    keys.sort_by_key(|it| it["Status"] != "Active");
    let certificates = call.list(SIGNING_CERTIFICATE, &key(id, ""));
    let mut cells = vec![
        text(user, "UserName"),
        text(user, "Arn"),
        text(user, "CreateDate"),
    ];
    cells.extend(match &login {
        Some(login) => ["true", "no_information", text(login, "CreateDate"), NONE],
        None => ["false", NONE, NONE, NONE],
    });
    cells.push(if has_mfa { "true" } else { "false" });
    for slot in 0..2 {
        cells.extend(status(keys.get(slot), "CreateDate"));
        cells.extend([NONE; 3]);
    }
    for slot in 0..2 {
        cells.extend(status(certificates.get(slot), "UploadDate"));
    }
    cells.into_iter().map(quoted).collect::<Vec<_>>().join(",")
}

/// Whether a credential is active, and when it was made.
fn status<'a>(credential: Option<&'a Value>, made: &str) -> [&'a str; 2] {
    match credential {
        Some(it) if it["Status"] == "Active" => ["true", text(it, made)],
        Some(it) => ["false", text(it, made)],
        None => ["false", NONE],
    }
}

/// A name may hold a comma, and a path a quotation mark too.
fn quoted(cell: &str) -> String {
    if cell.contains([',', '"']) {
        format!("\"{}\"", cell.replace('"', "\"\""))
    } else {
        cell.to_owned()
    }
}
