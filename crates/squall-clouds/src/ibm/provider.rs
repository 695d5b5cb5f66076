//! The IBM Cloud provider, as the toolchain and `squall replay` know it.

use crate::{Advice, Provider, Renewal};

pub(crate) const PROVIDERS: &[Provider] = &[Provider {
    in_process: Some(crate::InProcess {
        field: "Providers: acctest.TestAccProviders",
        imports: &["github.com/IBM-Cloud/terraform-provider-ibm/ibm/acctest"],
        library: Some("github.com/hashicorp/terraform-plugin-sdk/v2"),
    }),
    kept_settings: &["alias", "region", "max_retries", "ibmcloud_timeout"],
    renewal: Some(Renewal {
        access_token: "ibm.iam.access_token",
        brief_lifetime_s: 120,
    }),
    any_resource: Some("ibm_iam_service_id"),
    acceptance_tests: super::suite::set_up,
    ..Provider::new(
        "ibm",
        "ibm-cloud/ibm",
        "2.5.0",
        "1.0.0",
        include_str!("examples.tf"),
    )
}];

pub(super) const ADVICE: &[Advice] = &[
    Advice::RetrySetting {
        provider: "ibm-cloud/ibm",
        name: "max_retries",
        value: 25,
    },
    Advice::ImportId {
        resource_type: "ibm_*",
        template: "{key}",
    },
];
