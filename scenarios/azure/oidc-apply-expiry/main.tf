terraform {
  backend "azurerm" {
    storage_account_name = "examplestate"
    container_name       = "tfstate"
    key                  = "network.tfstate"
    use_azuread_auth     = true
    use_oidc             = true
  }
}

variable "duration" {
  default = "45m"
}

resource "time_sleep" "slow_resource" {
  create_duration = var.duration
}
