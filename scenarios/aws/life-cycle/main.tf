provider "aws" {
  region = "us-east-1"
}

variable "updated" {
  default = false
}

variable "access_keys" {
  default = 1
}

module "made" {
  source      = "./importable"
  updated     = var.updated
  access_keys = var.access_keys
}

# What no provider can import.
module "kept" {
  source  = "./kept"
  updated = var.updated
}

output "ids" {
  value = module.made.ids
}

output "found" {
  value = module.made.found
}
