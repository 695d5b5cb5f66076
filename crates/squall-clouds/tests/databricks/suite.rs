//! The set-up for the provider's own acceptance tests.

use std::collections::BTreeMap;

use squall_clouds::{Provider, SuiteSetup};

use crate::{Fake, UNITY};

/// A fake with the objects of the set-up, and its variables.
fn set_up(given: &[(&str, &str)]) -> (Fake, BTreeMap<String, String>) {
    let given = BTreeMap::from_iter(
        given
            .iter()
            .map(|(name, it)| (name.to_string(), it.to_string())),
    );
    let (mut fake, mut setup) = (Fake::new(), SuiteSetup::default());
    (Provider::named("databricks").unwrap().acceptance_tests)(&given, &mut setup);
    for (kind, fields) in setup.objects {
        fake.give(&kind, fields.into());
    }
    (fake, setup.variables)
}

#[test]
fn each_variable_of_a_workspace_names_something_that_is_there() {
    for cloud in ["ucws", "azure", "gcp-ucws"] {
        let (mut fake, variables) = set_up(&[("CLOUD_ENV", cloud)]);
        fake.host = variables["DATABRICKS_HOST"].replace("https://", "");
        for (path, variable) in [
            (
                "/instance-pools/get?instance_pool_id=",
                "TEST_INSTANCE_POOL_ID",
            ),
            ("/clusters/get?cluster_id=", "TEST_DEFAULT_CLUSTER_ID"),
            ("/sql/warehouses/", "TEST_DEFAULT_WAREHOUSE_ID"),
            ("/accounts/a/workspaces/", "TEST_WORKSPACE_ID_2"),
        ] {
            fake.get(&format!("{path}{}", variables[variable]));
        }
        let catalog = fake.get(&format!("{UNITY}/catalogs/main"));
        assert_eq!(catalog["metastore_id"], variables["TEST_METASTORE_ID"]);
        let location =
            fake.get(&format!("{UNITY}/external-locations"))["external_locations"][0].take();
        let credential = location["credential_name"].as_str().unwrap();
        fake.get(&format!("{UNITY}/storage-credentials/{credential}"));
    }
}

#[test]
fn the_tests_for_google_cloud_find_its_variable_and_still_have_one_way_to_sign_in() {
    let (_, variables) = set_up(&[("CLOUD_ENV", "gcp-ucws")]);
    assert!(variables.contains_key("GOOGLE_CREDENTIALS"));
    assert_eq!(variables["DATABRICKS_AUTH_TYPE"], "oauth-m2m");
}

#[test]
fn the_tests_of_an_account_get_its_host() {
    let (_, variables) = set_up(&[("TEST_ENVIRONMENT_TYPE", "UC_ACCOUNT")]);
    assert_eq!(
        variables["DATABRICKS_HOST"],
        "https://accounts.cloud.databricks.com"
    );
    assert_eq!(variables["CLOUD_ENV"], "ucacct");
    assert_eq!(variables["TF_ACC"], "");
}
