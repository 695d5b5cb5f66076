use serde_json::json;
use squall_clouds::{Request, Response};

use crate::{APP as MINE, Azure, USER as THEIRS};

const CONTAINER: &str = "https://account.blob.core.windows.net/tfstate";

fn blob(azure: &mut Azure, method: &str, tail: &str, headers: &[(&str, &str)]) -> Response {
    let request = Request::new(method, &format!("{CONTAINER}{tail}"))
        .with_body(if method == "PUT" { "{ state" } else { "" });
    azure.send(headers.iter().fold(request, |request, (name, value)| {
        request.with_header(&format!("x-ms-{name}"), value)
    }))
}

fn code(response: Response) -> String {
    response
        .headers
        .get("x-ms-error-code")
        .map_or("ok", |code| code.to_str().unwrap())
        .to_owned()
}

fn acquire(azure: &mut Azure, id: &str, seconds: &str) -> String {
    let headers = [
        ("lease-action", "acquire"),
        ("lease-duration", seconds),
        ("proposed-lease-id", id),
    ];
    code(blob(azure, "PUT", "/state?comp=lease", &headers))
}

#[test]
fn a_lease_keeps_others_out_and_survives_writes() {
    let azure = &mut Azure::new();
    assert_eq!(acquire(azure, MINE, "-1"), "BlobNotFound");
    blob(azure, "PUT", "/state", &[]);
    assert_eq!(
        [MINE, MINE, THEIRS, "x"].map(|id| acquire(azure, id, "-1")),
        ["ok", "ok", "LeaseAlreadyPresent", "InvalidHeaderValue"]
    );
    assert_eq!(code(blob(azure, "PUT", "/state", &[])), "LeaseIdMissing");
    assert_eq!(
        code(blob(azure, "DELETE", "/state", &[("lease-id", THEIRS)])),
        "LeaseIdMismatchWithBlobOperation"
    );
    assert_eq!(
        code(blob(
            azure,
            "PUT",
            "/state",
            &[("lease-id", MINE), ("meta-lock", "record")]
        )),
        "ok"
    );
    let headers = blob(azure, "HEAD", "/state", &[]).headers;
    assert_eq!(
        [&headers["x-ms-lease-status"], &headers["x-ms-meta-lock"]],
        ["locked", "record"]
    );
    assert_eq!(
        azure.0.audit(&[]).locks[0].to_string(),
        "azure.blob.lease/account/tfstate/state"
    );

    blob(azure, "PUT", "/state?comp=metadata", &[("lease-id", MINE)]);
    assert!(
        !blob(azure, "HEAD", "/state", &[])
            .headers
            .contains_key("x-ms-meta-lock")
    );
    let release = |id| {
        code(blob(
            azure,
            "PUT",
            "/state?comp=lease",
            &[("lease-action", "release"), ("lease-id", id)],
        ))
    };
    let expected = [
        "LeaseIdMismatchWithLeaseOperation",
        "ok",
        "LeaseIdMismatchWithLeaseOperation",
    ];
    assert_eq!([THEIRS, MINE, MINE].map(release), expected);
    assert_eq!(azure.0.audit(&[]), Default::default());
}

#[test]
fn a_fixed_lease_ends_unless_it_is_renewed() {
    let azure = &mut Azure::new();
    blob(azure, "PUT", "/state", &[]);
    acquire(azure, MINE, "15");
    azure.wait(10);
    blob(
        azure,
        "PUT",
        "/state?comp=lease",
        &[("lease-action", "renew"), ("lease-id", MINE)],
    );
    azure.wait(14);
    assert_eq!(acquire(azure, THEIRS, "15"), "LeaseAlreadyPresent");
    azure.wait(1);
    assert_eq!(acquire(azure, THEIRS, "15"), "ok");
}

#[test]
fn workspaces_are_blobs_beside_the_key() {
    let azure = &mut Azure::new();
    azure.give(
        "blob.blob",
        json!({"account": "account", "container": "tfstate", "name": "a/b", "content": "given"}),
    );
    blob(azure, "PUT", "/a/benv%3A%3Cx%3E", &[]);
    let settings =
        json!({"storage_account_name": "account", "container_name": "tfstate", "key": "a/b"});
    let states = ["default", "<x>", "other"]
        .map(|workspace| azure.0.remote_state("azurerm", &settings, workspace));
    assert_eq!(
        states,
        [Some(b"given".to_vec()), Some(b"{ state".to_vec()), None]
    );
    let list = blob(
        azure,
        "GET",
        "?restype=container&comp=list&prefix=a/benv%3A",
        &[],
    )
    .text();
    assert!(
        list.contains("<Blobs><Blob><Name>a/benv:&lt;x&gt;</Name>")
            && list.matches("<Blob>").count() == 1,
        "{list}"
    );
}

#[test]
fn a_call_that_is_not_served_does_not_overwrite_the_blob() {
    let azure = &mut Azure::new();
    azure.give(
        "blob.blob",
        json!({"account": "account", "container": "tfstate", "name": "state", "content": "given"}),
    );
    for (method, tail) in [
        ("PUT", "/state?comp=block"),
        ("PUT", "/state?comp=lease"),
        ("DELETE", "/state?comp=other"),
    ] {
        assert_eq!(
            code(blob(azure, method, tail, &[("lease-action", "steal")])),
            "NotServed"
        );
    }
    assert_eq!(blob(azure, "GET", "/state", &[]).text(), "given");
}

#[test]
fn a_key_must_be_the_accounts_and_a_signature_in_time() {
    let mut azure = Azure::new();
    let mut status = |query: &str, authorization: Option<&str>| {
        let request = Request::new(
            "GET",
            &format!("{CONTAINER}?restype=container&comp=list{query}"),
        );
        azure
            .0
            .exchange(
                authorization
                    .into_iter()
                    .fold(request, |it, value| it.with_header("authorization", value)),
            )
            .status
    };
    assert_eq!(
        [Some("SharedKey account:x"), Some("SharedKey other:x"), None].map(|key| status("", key)),
        [200, 403, 401]
    );
    assert_eq!(
        [
            "&sig=x&se=2030-01-02T00:00:00Z",
            "&sig=x&se=2029-12-31T00:00:00Z"
        ]
        .map(|sas| status(sas, None)),
        [200, 403]
    );
}

#[test]
fn a_snapshot_keeps_the_old_content_and_guards_its_blob() {
    let azure = &mut Azure::new();
    azure.give(
        "blob.blob",
        json!({"account": "account", "container": "tfstate", "name": "state", "content": "given"}),
    );
    let time = blob(azure, "PUT", "/state?comp=snapshot", &[]).headers["x-ms-snapshot"]
        .to_str()
        .unwrap()
        .to_owned();
    blob(azure, "PUT", "/state", &[]);
    assert_eq!(
        blob(azure, "GET", &format!("/state?snapshot={time}"), &[]).text(),
        "given"
    );
    assert_eq!(
        code(blob(azure, "DELETE", "/state", &[])),
        "SnapshotsPresent"
    );
    blob(
        azure,
        "DELETE",
        "/state",
        &[("delete-snapshots", "include")],
    );
    assert_eq!(azure.0.store().count(), 0);
}

#[test]
fn a_conditional_write_needs_the_newest_tag() {
    let mut azure = Azure::new();
    let mut put = |name: &str, tag: &str| {
        azure.send(Request::new("PUT", &format!("{CONTAINER}/state")).with_header(name, tag))
    };
    let tag = put("if-none-match", "*").headers["etag"]
        .to_str()
        .unwrap()
        .to_owned();
    assert_eq!(
        [
            put("if-none-match", "*"),
            put("if-match", &tag),
            put("if-match", &tag)
        ]
        .map(|it| it.status),
        [409, 201, 412]
    );
}

/// Acts on the lease of the blob `state`. Returns the error code, and then the state of the lease.
fn lease(azure: &mut Azure, action: &str, headers: &[(&str, &str)]) -> String {
    let headers = [headers, &[("lease-action", action)]].concat();
    let code = code(blob(azure, "PUT", "/state?comp=lease", &headers));
    let read = blob(azure, "HEAD", "/state", &[]);
    format!(
        "{code} {}",
        read.headers["x-ms-lease-state"].to_str().unwrap()
    )
}

fn leased(seconds: &str) -> Azure {
    let mut azure = Azure::new();
    blob(&mut azure, "PUT", "/state", &[]);
    acquire(&mut azure, MINE, seconds);
    azure
}

#[test]
fn a_broken_lease_can_be_released_by_its_holder_but_not_renewed() {
    let azure = &mut leased("-1");
    assert_eq!(
        [(); 2].map(|()| lease(azure, "break", &[])),
        ["ok broken"; 2]
    );
    assert_eq!(azure.0.audit(&[]).locks, []);
    assert_eq!(
        lease(azure, "renew", &[("lease-id", MINE)]),
        "LeaseIsBrokenAndCannotBeRenewed broken"
    );
    assert_eq!(
        lease(azure, "release", &[("lease-id", THEIRS)]),
        "LeaseIdMismatchWithLeaseOperation broken"
    );
    assert_eq!(
        lease(azure, "release", &[("lease-id", MINE)]),
        "ok available"
    );
    assert_eq!(
        lease(azure, "break", &[]),
        "LeaseNotPresentWithLeaseOperation available"
    );
}

#[test]
fn a_breaking_lease_locks_until_its_period_ends() {
    let azure = &mut leased("-1");
    assert_eq!(
        lease(azure, "break", &[("lease-break-period", "61")]),
        "InvalidHeaderValue leased"
    );
    assert_eq!(
        lease(azure, "break", &[("lease-break-period", "20")]),
        "ok breaking"
    );
    assert_eq!(
        lease(azure, "break", &[("lease-break-period", "60")]),
        "ok breaking"
    );
    azure.wait(19);
    assert_eq!(
        [MINE, THEIRS].map(|id| acquire(azure, id, "-1")),
        ["LeaseIsBreakingAndCannotBeAcquired", "LeaseAlreadyPresent"]
    );
    assert_eq!(
        code(blob(azure, "PUT", "/state", &[("lease-id", MINE)])),
        "ok"
    );
    azure.wait(1);
    assert_eq!(acquire(azure, THEIRS, "-1"), "ok");
}

#[test]
fn a_lease_changes_hands_and_a_write_forgets_one_that_has_ended() {
    let azure = &mut leased("15");
    let change = [("lease-id", MINE), ("proposed-lease-id", THEIRS)];
    assert_eq!(
        [(); 2].map(|()| lease(azure, "change", &change)),
        ["ok leased"; 2]
    );
    azure.wait(15);
    assert_eq!(
        lease(azure, "change", &change),
        "LeaseNotPresentWithLeaseOperation expired"
    );
    blob(azure, "PUT", "/state", &[]);
    assert_eq!(
        lease(azure, "renew", &[("lease-id", THEIRS)]),
        "LeaseIdMismatchWithLeaseOperation available"
    );
}

#[test]
fn each_condition_has_its_status_for_a_read_and_for_a_write() {
    let (before, after) = (
        "Mon, 31 Dec 2029 23:00:00 GMT",
        "Tue, 01 Jan 2030 01:00:00 GMT",
    );
    let own = "\"0x8D0000000000001\"";
    let rows = [
        ("if-match", own, [200, 201, 200, 201]),
        ("if-match", "\"other\"", [412; 4]),
        ("if-none-match", own, [304, 412, 412, 412]),
        ("if-none-match", "*", [400, 409, 412, 412]),
        ("if-modified-since", before, [200, 201, 200, 201]),
        ("if-modified-since", after, [304, 412, 412, 412]),
        ("if-unmodified-since", before, [412; 4]),
        ("if-unmodified-since", after, [200, 201, 200, 201]),
    ];
    for (name, value, expected) in rows {
        let calls = [
            ("GET", ""),
            ("PUT", ""),
            ("PUT", "?comp=properties"),
            ("PUT", "?comp=snapshot"),
        ];
        let statuses = calls.map(|(method, query)| {
            let mut azure = Azure::new();
            blob(&mut azure, "PUT", "/state", &[]);
            let reply = azure.send(
                Request::new(method, &format!("{CONTAINER}/state{query}")).with_header(name, value),
            );
            assert!(reply.status != 304 || reply.body.is_empty());
            reply.status
        });
        assert_eq!(statuses, expected, "{name}: {value}");
    }
}

#[test]
fn a_read_may_ask_for_a_range() {
    let azure = &mut Azure::new();
    blob(azure, "PUT", "/state", &[]);
    let mut read = |range: &str| blob(azure, "GET", "/state", &[("range", range)]);
    let part = read("bytes=2-4");
    assert_eq!((part.status, part.text()), (206, "sta".to_owned()));
    assert_eq!(part.headers["content-range"], "bytes 2-4/7");
    assert_eq!(
        [read("bytes=2-").text(), read("bytes=2-999").text()],
        ["state"; 2]
    );
    assert_eq!(code(read("bytes=7-9")), "InvalidRange");
}

#[test]
fn a_copy_has_the_content_and_the_metadata_of_its_source() {
    let azure = &mut Azure::new();
    blob(azure, "PUT", "/state", &[("meta-owner", "ann")]);
    let mut copy = |source: &str| blob(azure, "PUT", "/copy", &[("copy-source", source)]);
    assert_eq!(
        code(copy(&format!("{CONTAINER}/other"))),
        "CannotVerifyCopySource"
    );
    assert_eq!(code(copy("https://example.com/state")), "NotServed");
    assert_eq!(copy(&format!("{CONTAINER}/state")).status, 202);
    let read = blob(azure, "GET", "/copy", &[]);
    assert_eq!(read.text(), "{ state");
    assert_eq!(
        [
            &read.headers["x-ms-meta-owner"],
            &read.headers["x-ms-copy-status"]
        ],
        ["ann", "success"]
    );
    let statuses = ["Archive", "Cool", "Hot"]
        .map(|tier| blob(azure, "PUT", "/copy?comp=tier", &[("access-tier", tier)]).status);
    assert_eq!(statuses, [200, 202, 200]);
}

#[test]
fn a_list_shows_the_properties_of_each_blob() {
    let azure = &mut leased("-1");
    blob(
        azure,
        "PUT",
        "/state?comp=metadata",
        &[("lease-id", MINE), ("meta-owner", "<ann>")],
    );
    let list = blob(
        azure,
        "GET",
        "?restype=container&comp=list&include=metadata",
        &[],
    )
    .text();
    for part in [
        "<Content-Length>7<",
        "<LeaseState>leased<",
        "<Metadata><owner>&lt;ann&gt;</owner>",
    ] {
        assert!(list.contains(part), "{list}");
    }
    assert!(!list.contains("<Prefix>"), "{list}");
}
