terraform {
  backend "azurerm" {
    resource_group_name  = "state"
    storage_account_name = "examplestate"
    container_name       = "tfstate"
    key                  = "teams/network.tfstate"
  }
}

output "workspace" {
  value = terraform.workspace
}
