//! Every operation, with a good request that is then spoilt by seeded draws.

use std::collections::BTreeSet;

use serde_json::json;
use squall_clouds::{Clouds, Request};
use squall_sim::draw;

use crate::{ALLOW, Fake, TRUST, Xml, certificate, signature};

const ROUNDS: u64 = 25;

/// Parameters that satisfy most operations in the world of `furnished`.
const GOOD: &str = "RoleName=it UserName=it GroupName=it InstanceProfileName=it PolicyName=it Name=it AccountAlias=acme \
    PolicyArn=arn:aws:iam::123456789012:policy/it VersionId=v1 Password=x Status=Active Url=https://new.example Path=/ \
    OpenIDConnectProviderArn=arn:aws:iam::123456789012:oidc-provider/it ClientID=a MaxItems=1 \
    SAMLProviderArn=arn:aws:iam::123456789012:saml-provider/it PermissionsBoundary=arn:aws:iam::aws:policy/Any \
    Tags.member.1.Key=a Tags.member.1.Value=b TagKeys.member.1=a SSHPublicKeyBody=x AWSServiceName=ecs.amazonaws.com \
    RoleArn=arn:aws:iam::123456789012:role/it RoleSessionName=ci WebIdentityToken=opaque DurationSeconds=900 Scope=Local \
    ImageId=ami-1 InstanceType=t3.micro MinCount=1 MaxCount=2 InstanceId=i-1 Attribute=userData ResourceId.1=i-1 \
    IamInstanceProfile.Name=it AssociationId=iip-assoc-1 NetworkInterfaceId=eni-1 Tag.1.Key=a VpcId=vpc-1 Size=9 \
    BlockDeviceMapping.1.DeviceName=/dev/sdb BlockDeviceMapping.1.Ebs.VolumeSize=1 NetworkInterface.1.SubnetId=subnet-1 \
    InstanceCreditSpecification.1.InstanceId=i-1 LaunchConfigurationName=it Filter.1.Name=tag:a Filter.1.Value.1=* \
    NewPath=/a/ MaxResults=5 Placement.AvailabilityZone=us-east-1b MetadataOptions.HttpTokens=required \
    Encoding=SSH ServiceName=codecommit.amazonaws.com VirtualMFADeviceName=new ServerCertificateName=it Description=a \
    SerialNumber=arn:aws:iam::123456789012:mfa/it AuthenticationCode1=123456 AuthenticationCode2=123456 \
    GlobalEndpointTokenVersion=v2Token ActionNames.member.1=s3:GetObject ResourceArns.member.1=arn:aws:s3:::a \
    PolicySourceArn=arn:aws:iam::123456789012:role/it";

const ODD: &str = "|0|-1|99999999999999999999|true|null|[]|{}|[[]]|{\"Statement\":[1]}|<a>&|\0|é|/|arn:|arn:::::|\
    arn:aws:iam::aws:policy/|arn:aws:iam::aws:policy:policy/é|i-|vol-1|after:é|*|new|https://|.";

fn furnished() -> (Fake, Vec<(String, String)>) {
    let mut aws = Fake::new();
    for kind in ["role", "user", "group", "policy"] {
        aws.give(&format!("aws.iam.{kind}"), json!({"name": "it"}));
    }
    aws.give(
        "aws.iam.instance_profile",
        json!({"name": "it", "role": "it"}),
    );
    aws.give("aws.iam.oidc_provider", json!({"url": "https://it"}));
    aws.give(
        "aws.ec2.instance",
        json!({"id": "i-1", "iam_instance_profile": "it"}),
    );
    let (metadata, (body, key)) = ("x".repeat(1000), certificate());
    aws.iam(&format!(
        "CreateSAMLProvider Name=it&SAMLMetadataDocument={metadata}"
    ));
    aws.iam("CreateVirtualMFADevice VirtualMFADeviceName=it");
    aws.give(
        "aws.iam.server_certificate",
        json!({"name": "it", "certificate_body": body, "private_key": key}),
    );
    let user = [
        ("UserName", "it"),
        ("SSHPublicKeyBody", "x"),
        ("CertificateBody", &body),
        ("ServiceName", "codecommit.amazonaws.com"),
    ];
    let mut id = |op: &str, field: &'static str| (field, aws.ok(op, &user).one(field));
    let made = [
        id("iam.UploadSigningCertificate", "CertificateId"),
        id(
            "iam.CreateServiceSpecificCredential",
            "ServiceSpecificCredentialId",
        ),
        ("SAMLMetadataDocument", metadata),
        ("CertificateBody", certificate().0),
        ("PrivateKey", key),
        ("PolicyInputList.member.1", ALLOW.to_owned()),
        (
            "AccessKeyId",
            aws.ok("iam.CreateAccessKey", &user).one("AccessKeyId"),
        ),
        (
            "SSHPublicKeyId",
            aws.ok("iam.UploadSSHPublicKey", &user)
                .one("SSHPublicKeyId"),
        ),
        (
            "VolumeId",
            aws.ok("ec2.DescribeVolumes", &[]).one("volumeId"),
        ),
        ("PolicyDocument", ALLOW.to_owned()),
        ("AssumeRolePolicyDocument", TRUST.to_owned()),
    ];
    let fixed = GOOD
        .split_whitespace()
        .map(|pair| pair.split_once('=').unwrap())
        .map(|(name, it)| (name, it.into()));
    (
        aws,
        fixed
            .chain(made)
            .map(|(name, value)| (name.to_owned(), value))
            .collect(),
    )
}

#[test]
fn no_parameters_cause_a_panic_or_a_server_error() {
    let (clouds, (base, good), odd) = (
        Clouds::builtin(),
        furnished(),
        ODD.split('|').collect::<Vec<_>>(),
    );
    let ops: Vec<_> = clouds
        .operations()
        .filter_map(|operation| operation.name.strip_prefix("aws."))
        .collect();
    let mut succeeded = BTreeSet::new();
    for op in &ops {
        let mut aws = Fake {
            world: base.world.clone(),
            ..Fake::new()
        };
        for round in 0..ROUNDS {
            let mut params = good.clone();
            for (name, value) in &mut params {
                let luck = draw(round, &[op.as_bytes(), name.as_bytes()]) as usize;
                match luck % 32 {
                    _ if round == 0 => {}
                    0..4 => *value = odd[luck / 32 % odd.len()].to_owned(),
                    4 => name.push_str([".1", ".member.1.x", ".Value", ".", ".1.1"][luck / 32 % 5]),
                    5 => name.insert(0, 'X'),
                    6 => name.truncate(name.rfind('.').unwrap_or(name.len())),
                    _ => {}
                }
            }
            let reply = aws.send(
                op,
                &params
                    .iter()
                    .map(|(name, it)| (&**name, &**it))
                    .collect::<Vec<_>>(),
            );
            if reply.0.status == 200 {
                succeeded.insert(op);
            } else {
                // The fake may say what it cannot honour in a request, but must know the operation.
                let is_known = reply.one("Code") != "InvalidAction"
                    || reply.one("Message").contains(&format!("{op}: it "));
                assert!(reply.0.status < 500 && is_known, "{op}: {}", reply.0.text());
            }
        }
    }
    assert!(
        succeeded.len() * 4 > ops.len() * 3,
        "only {} of {} got past their checks",
        succeeded.len(),
        ops.len()
    );
}

#[test]
fn a_malformed_request_gets_the_services_own_error() {
    let deep = format!("Action=ListRoles&{}=1", "a.".repeat(100_000));
    let good = signature("AKIATEST", "us-east-1", "iam");
    for (body, authorization, code) in [
        (&b""[..], good.as_str(), "InvalidAction"),
        (b"\xff\xfe%zz=%", &good, "InvalidAction"),
        (b"Action=<Get>", &good, "InvalidAction"),
        (b"Action=GetRole", &good, "ValidationError"),
        (b"Action=GetRole&RoleName=a/b", &good, "ValidationError"),
        (
            b"Action=GetRole&RoleName=a&RoleName.1=b",
            &good,
            "ValidationError",
        ),
        (b"Action=ListRoles&MaxItems=0", &good, "ValidationError"),
        (
            b"Action=CreatePolicy&PolicyName=a&PolicyDocument={",
            &good,
            "MalformedPolicyDocument",
        ),
        (deep.as_bytes(), &good, "ValidationError"),
        (
            b"Action=ListRoles",
            "AWS4-HMAC-SHA256 nonsense",
            "IncompleteSignature",
        ),
    ] {
        let request =
            Request::new("POST", "iam.amazonaws.com/").with_header("authorization", authorization);
        let reply = Xml::checked(Fake::new().world.exchange(request.with_body(body.to_vec())));
        assert_eq!((reply.0.status, reply.one("Code").as_str()), (400, code));
    }
}
