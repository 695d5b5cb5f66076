use squall_clouds::{Clouds, Setup};

/// Those of the variables that choose how to sign in.
fn chosen(blocks: &[(&str, &str, &str)], variables: &[&str]) -> Vec<String> {
    let mut setup = Setup::default();
    for (name, argument, value) in blocks {
        setup.blocks.push((
            name.to_string(),
            [(argument.to_string(), Some(value.to_string()))].into(),
        ));
    }
    setup
        .variables
        .extend(variables.iter().map(|name| name.to_string()));
    let chooses = |name: &String| {
        [
            "ARM_CLIENT_SECRET",
            "ARM_USE",
            "ACTIONS_ID_TOKEN_REQUEST_URL",
        ]
        .iter()
        .any(|it| name.starts_with(it))
    };
    Clouds::builtin()
        .environment(&setup)
        .variables
        .into_keys()
        .filter(chooses)
        .collect()
}

#[test]
fn managed_identity_is_asked_of_squall() {
    let mut setup = Setup::default();
    setup.url = Some("http://127.0.0.1:8000".into());
    let endpoint = &Clouds::builtin().environment(&setup).variables["ARM_MSI_ENDPOINT"];
    assert_eq!(
        endpoint,
        "http://127.0.0.1:8000/metadata/identity/oauth2/token"
    );
}

#[test]
fn a_secret_never_displaces_the_way_that_a_client_asks_for() {
    assert_eq!(chosen(&[], &[]), ["ARM_CLIENT_SECRET"]);
    assert_eq!(
        chosen(&[("azuread", "use_oidc", "false")], &[]),
        ["ARM_CLIENT_SECRET"]
    );
    assert_eq!(
        chosen(&[("azuread", "use_msi", "true")], &[]),
        ["ARM_USE_MSI"]
    );
    let backend = [("backend.azurerm", "use_oidc", "true")];
    assert_eq!(
        chosen(&backend, &[]),
        ["ACTIONS_ID_TOKEN_REQUEST_URL", "ARM_USE_OIDC"]
    );
    assert_eq!(chosen(&backend, &["ARM_OIDC_TOKEN"]), ["ARM_USE_OIDC"]);
}

#[test]
fn the_azure_cli_is_signed_in_where_the_configuration_may_run_it() {
    let files = |provider: &str, auth_type: &str, resource_type: &str| {
        let mut setup = Setup::default();
        let block = [("auth_type".to_owned(), Some(auth_type.to_owned()))];
        setup.blocks.push((provider.to_owned(), block.into()));
        setup.types.insert(resource_type.to_owned());
        Clouds::builtin().environment(&setup).files
    };
    let profile = ".azure/azureProfile.json";
    assert!(
        files("azurerm", "", "external")[profile].contains(squall_clouds::azure::SUBSCRIPTION_ID)
    );
    assert!(files("databricks", "azure-cli", "databricks_user").contains_key(profile));
    assert!(!files("azurerm", "", "azurerm_subnet").contains_key(profile));
    assert!(!files("databricks", "pat", "external").contains_key(profile));
}
