//! Certificates, SSH keys, MFA devices and credentials for one service.

use serde_json::json;

use crate::{Fake, certificate, form};

/// One RSA key, as Python's `cryptography` writes it in each encoding.
const SSH: &str = "ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAAAgQCvYzIDljZhJLJuXegK4cWgUTocPg9Ehg7ZndZIcdoAWQ6zWiQfOkI7RUqzRt635Apa\
    q8fT5v0JAWHU6IQyZ14MhgNHtmawOfT7gZkdPVkrp/dl2MWgKGU7GscUhQCW8fMgEndC8m8aoUwlo7bKGNeBo4GvP08MGuJZN1FDm9GFAQ==";
const PEM: &str = "-----BEGIN PUBLIC KEY-----
MIGfMA0GCSqGSIb3DQEBAQUAA4GNADCBiQKBgQCvYzIDljZhJLJuXegK4cWgUToc
Pg9Ehg7ZndZIcdoAWQ6zWiQfOkI7RUqzRt635Apaq8fT5v0JAWHU6IQyZ14MhgNH
tmawOfT7gZkdPVkrp/dl2MWgKGU7GscUhQCW8fMgEndC8m8aoUwlo7bKGNeBo4Gv
P08MGuJZN1FDm9GFAQIDAQAB
-----END PUBLIC KEY-----
";

fn with_user() -> Fake {
    let mut aws = Fake::new();
    aws.give("aws.iam.user", json!({"name": "ann"}));
    aws
}

#[test]
fn an_ssh_key_comes_back_in_the_encoding_that_is_asked_for() {
    for uploaded in [SSH, PEM] {
        let mut aws = with_user();
        let upload = [("UserName", "ann"), ("SSHPublicKeyBody", uploaded)];
        let id = aws
            .ok("iam.UploadSSHPublicKey", &upload)
            .one("SSHPublicKeyId");
        for (encoding, body) in [("SSH", SSH), ("PEM", PEM)] {
            let read = aws.iam(&format!(
                "GetSSHPublicKey UserName=ann&SSHPublicKeyId={id}&Encoding={encoding}"
            ));
            assert_eq!(read.one("SSHPublicKeyBody"), body);
        }
    }
}

#[test]
fn a_server_certificate_is_read_for_its_expiry_and_keeps_its_id_when_renamed() {
    let (mut aws, (body, key)) = (Fake::new(), certificate());
    let op = "iam.UploadServerCertificate";
    let upload = |body, key| {
        [
            ("ServerCertificateName", "site"),
            ("CertificateBody", body),
            ("PrivateKey", key),
        ]
    };
    for (params, what) in [
        (upload(&*key, &*key), "certificate"),
        (upload(&*body, &*body), "private key"),
    ] {
        let error = aws.refused(op, &params);
        assert!(
            error.starts_with(&format!(
                "400 MalformedCertificate: Unable to parse {what}."
            )),
            "{error}"
        );
    }
    let id = aws.ok(op, &upload(&body, &key)).one("ServerCertificateId");
    let read = aws.iam(
        "UpdateServerCertificate ServerCertificateName=site&NewServerCertificateName=shop&NewPath=/a/
         GetServerCertificate ServerCertificateName=shop",
    );
    assert_eq!(
        read.one("Arn"),
        "arn:aws:iam::123456789012:server-certificate/a/shop"
    );
    assert_eq!(read.one("Expiration"), "2040-01-01T00:00:00Z");
    assert!(!read.0.text().contains("PRIVATE"));
    let state = [(
        "aws_iam_server_certificate",
        json!({"id": id, "name": "shop"}),
    )];
    assert_eq!(aws.audit(&state), [""; 0]);
    assert_eq!(
        aws.audit(&[]),
        ["orphan aws.iam.server_certificate/123456789012/shop"]
    );
    let old = form("ServerCertificateName=site");
    aws.symptom(
        "aws.iam.server_certificate",
        "iam.GetServerCertificate",
        &old,
    );
}

#[test]
fn a_user_has_at_most_two_signing_certificates_and_they_must_differ() {
    let mut aws = with_user();
    let [first, second, third] = [(); 3].map(|()| certificate().0);
    for (body, code) in [
        ("text", "MalformedCertificate"),
        (&first, ""),
        (&first, "DuplicateCertificate"),
        (&second, ""),
        (&third, "LimitExceeded"),
    ] {
        let reply = aws.send(
            "iam.UploadSigningCertificate",
            &[("UserName", "ann"), ("CertificateBody", body)],
        );
        assert_eq!(reply.all("Code").concat(), code);
    }
    assert!(
        aws.iam_refuses("DeleteUser UserName=ann")
            .starts_with("409 DeleteConflict")
    );
}

#[test]
fn a_credential_for_a_service_shows_its_password_once_and_follows_its_user() {
    let mut aws = with_user();
    let create = "CreateServiceSpecificCredential UserName=ann&ServiceName";
    let made = aws.iam(&format!("{create}=codecommit.amazonaws.com"));
    assert_eq!(made.one("ServiceUserName"), "ann-at-123456789012");
    let error = aws.iam_refuses(&format!("{create}=sqs.amazonaws.com"));
    assert!(
        error.starts_with("404 NoSuchEntity: No such service sqs.amazonaws.com"),
        "{error}"
    );
    let id = made.one("ServiceSpecificCredentialId");
    let own = format!("UserName=bea&ServiceSpecificCredentialId={id}");
    let listed = aws.iam(&format!(
        "UpdateUser UserName=ann&NewUserName=bea
         UpdateServiceSpecificCredential {own}&Status=Inactive
         ListServiceSpecificCredentials UserName=bea"
    ));
    assert_eq!(listed.all("Status"), ["Inactive"]);
    assert_eq!(listed.all("ServicePassword"), [""; 0]);
    let reset = aws.iam(&format!("ResetServiceSpecificCredential {own}"));
    assert_ne!(reset.one("ServicePassword"), made.one("ServicePassword"));
    assert_eq!(
        aws.iam_refuses("DeleteUser UserName=bea"),
        "409 DeleteConflict: Cannot delete entity, must remove referenced objects first."
    );
    aws.iam(&format!(
        "DeleteServiceSpecificCredential {own}\nDeleteUser UserName=bea"
    ));
}

#[test]
fn an_mfa_device_serves_one_user_and_cannot_be_deleted_meanwhile() {
    let mut aws = with_user();
    let serial = aws
        .iam("CreateVirtualMFADevice VirtualMFADeviceName=phone&Path=/a/")
        .one("SerialNumber");
    assert_eq!(serial, "arn:aws:iam::123456789012:mfa/a/phone");
    let used = format!("UserName=ann&SerialNumber={serial}");
    let enable =
        format!("EnableMFADevice {used}&AuthenticationCode1=111111&AuthenticationCode2=222222");
    aws.iam(&enable);
    assert_eq!(
        aws.iam_refuses(&enable),
        "409 EntityAlreadyExists: MFA Device is already in use."
    );
    assert_eq!(
        aws.iam("ListVirtualMFADevices AssignmentStatus=Assigned")
            .all("UserName"),
        ["ann"]
    );
    assert_eq!(
        aws.iam("ListVirtualMFADevices AssignmentStatus=Unassigned")
            .all("SerialNumber"),
        [""; 0]
    );
    let delete = format!("DeleteVirtualMFADevice SerialNumber={serial}");
    assert!(aws.iam_refuses(&delete).starts_with("409 DeleteConflict"));
    aws.iam(&format!("DeactivateMFADevice {used}\n{delete}"));
    let gone = [("SerialNumber", &*serial)];
    aws.symptom("aws.iam.virtual_mfa_device", "iam.ListMFADeviceTags", &gone);
}
