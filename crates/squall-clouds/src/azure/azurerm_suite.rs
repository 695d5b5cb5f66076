//! What the acceptance tests of azurerm want beside credentials.

use crate::SuiteSetup;

const LOCATIONS: [(&str, &str); 3] = [
    ("ARM_TEST_LOCATION", "westeurope"),
    ("ARM_TEST_LOCATION_ALT", "northeurope"),
    ("ARM_TEST_LOCATION_ALT2", "eastus2"),
];

pub(crate) fn set_up(suite: &mut SuiteSetup) {
    for (name, location) in LOCATIONS {
        suite.set(name, location);
    }
}
