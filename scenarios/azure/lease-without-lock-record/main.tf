terraform {
  backend "azurerm" {
    resource_group_name  = "state"
    storage_account_name = "examplestate"
    container_name       = "tfstate"
    key                  = "network.tfstate"
  }
}

output "greeting" {
  value = "hello"
}
