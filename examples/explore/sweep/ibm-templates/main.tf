terraform {
  required_providers {
    ibm = { source = "ibm-cloud/ibm" }
  }
}

resource "ibm_iam_trusted_profile_template" "runner" {
  name      = "runner"
  committed = true

  profile {
    name = "runner"
  }
}

resource "ibm_iam_trusted_profile_template_assignment" "child" {
  template_id      = split("/", ibm_iam_trusted_profile_template.runner.id)[0]
  template_version = ibm_iam_trusted_profile_template.runner.version
  target_type      = "Account"
  target           = "0123456789abcdef0123456789abcdef"
}
