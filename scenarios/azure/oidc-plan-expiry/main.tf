terraform {
  backend "azurerm" {
    resource_group_name  = "state"
    storage_account_name = "examplestate"
    container_name       = "tfstate"
    key                  = "network.tfstate"
    use_oidc             = true
  }
}

resource "terraform_data" "change" {}
