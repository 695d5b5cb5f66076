//! What the provider's own acceptance tests expect of an account: variables, and the objects that they name.

use std::collections::BTreeMap;

use serde_json::json;

use super::ACCOUNT;
use super::groups::DEFAULT_ID;
use crate::SuiteSetup;

const MEMBER: &str = "member@example.com";
const MEMBER_ID: &str = "IBMid-550000SQ22";
const ACCESS_GROUP: &str = "AccessGroupId-5c0a11f4-0000-4000-8000-000000000001";
const PROFILE: &str = "Profile-5c0a11f4-0000-4000-8000-000000000002";
const VPC: &str = "r006-5c0a11f4-0000-4000-8000-000000000003";
const SUBNET: &str = "0717-5c0a11f4-0000-4000-8000-000000000004";
const KEY_PROTECT: &str = "5c0a11f4-0000-4000-8000-000000000005";
const ROOT_KEY: &str = "5c0a11f4-0000-4000-8000-000000000006";
const RESOURCE_GROUP: &str = "5c0a11f4ce5c0a11f4ce5c0a11f4ce07";
const PUBLIC_SUBNET: &str = "1165645";
const HOST_POOL: &str = "dh-suite";
const NAME: &str = "suite";

const VARIABLES: [(&str, &str); 23] = [
    ("IAAS_CLASSIC_API_KEY", "squall-classic-api-key"),
    ("IAAS_CLASSIC_USERNAME", "squall"),
    ("IBM_IAMACCOUNTID", ACCOUNT),
    ("IBM_TG_CROSS_ACCOUNT_ID", ACCOUNT),
    ("IBM_KMS_ACCOUNT_ID", ACCOUNT),
    ("IS_ACCOUNT_ID", ACCOUNT),
    ("IBM_IAMUSER", MEMBER),
    ("IBM_ID1", MEMBER_ID),
    ("IBM_IAM_ACCESS_GROUP_ID", ACCESS_GROUP),
    ("IBM_IAM_TRUSTED_PROFILE_ID", PROFILE),
    ("IBM_CLUSTER_VPC_ID", VPC),
    ("IBM_CLUSTER_VPC_SUBNET_ID", SUBNET),
    ("IBM_CLUSTER_VPC_RESOURCE_GROUP_ID", DEFAULT_ID),
    ("SL_RESOURCE_GROUP_ID", RESOURCE_GROUP),
    ("IBM_KMS_INSTANCE_ID", KEY_PROTECT),
    ("IBM_CRK_ID", ROOT_KEY),
    ("IBM_COS_NAME", "suite-storage"),
    ("IBM_CONTAINER_CLUSTER_NAME", NAME),
    ("IBM_CONTAINER_DEDICATEDHOST_POOL_ID", HOST_POOL),
    ("IBM_WORKER_POOL_SECONDARY_STORAGE", "900gb.5iops-tier"),
    ("IBM_PUBLIC_SUBNET_ID", PUBLIC_SUBNET),
    ("IBM_KUBE_VERSION", "1.32.8"),
    ("IBM_KUBE_UPDATE_VERSION", "1.33.4"),
];

pub(super) fn set_up(_given: &BTreeMap<String, String>, suite: &mut SuiteSetup) {
    for (name, value) in VARIABLES {
        suite.set(name, value);
    }
    let guests = (1..=10).map(|number| format!("guest{number}@example.com"));
    suite.set(
        "IBM_IAM_INVITE_USERS_LIST",
        Vec::from_iter(guests).join(","),
    );
    let objects = [
        (
            "ibm.iam.user",
            json!({"iam_id": MEMBER_ID, "email": MEMBER, "firstname": "Member", "phonenumber": "555-0101"}),
        ),
        (
            "ibm.iam.access_group",
            json!({"id": ACCESS_GROUP, "name": NAME}),
        ),
        (
            "ibm.iam.trusted_profile",
            json!({"id": PROFILE, "name": NAME}),
        ),
        (
            "ibm.tagging.access_tag",
            json!({"name": "access:synthetics"}),
        ),
        (
            "ibm.resource.group",
            json!({"id": RESOURCE_GROUP, "name": NAME}),
        ),
        (
            "ibm.resource.instance",
            json!({"guid": KEY_PROTECT, "name": NAME, "service": "kms", "plan": "tiered-pricing"}),
        ),
        (
            "ibm.resource.instance",
            json!({"name": "suite-storage", "service": "cloud-object-storage", "location": "global"}),
        ),
        (
            "ibm.kms.key",
            json!({"id": ROOT_KEY, "name": NAME, "instance": KEY_PROTECT}),
        ),
        ("ibm.vpc.vpc", json!({"id": VPC, "name": NAME})),
        (
            "ibm.vpc.subnet",
            json!({"id": SUBNET, "name": NAME, "vpc": VPC, "zone": "us-south-1"}),
        ),
        (
            "ibm.vpc.public_gateway",
            json!({"name": NAME, "vpc": {"id": VPC}, "zone": {"name": "us-south-1"}}),
        ),
        (
            "ibm.iks.classic_subnet",
            json!({"id": PUBLIC_SUBNET, "type": "public"}),
        ),
        (
            "ibm.iks.cluster",
            json!({"name": NAME, "vpc_id": VPC, "host_pool": HOST_POOL}),
        ),
    ];
    for (kind, fields) in objects {
        suite.give(kind, fields);
    }
}
