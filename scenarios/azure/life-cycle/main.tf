terraform {
  required_providers {
    azuread = { source = "hashicorp/azuread" }
  }
}

variable "edition" {
  default = "second"
}

variable "import" {
  default = false
}

module "directory" {
  source    = "./directory"
  edition   = var.edition
  passwords = 1
}

output "found" {
  value = module.directory.found
}
