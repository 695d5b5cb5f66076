# A second copy of the module imports what the first has made. Its plan should change nothing.
module "imported" {
  for_each  = local.imports
  source    = "./directory"
  edition   = var.edition
  passwords = 0
}

locals {
  imports = var.import ? { copy = module.directory.ids } : {}
}

import {
  for_each = local.imports
  to       = module.imported[each.key].azuread_user.manager
  id       = each.value.user_manager
}

import {
  for_each = local.imports
  to       = module.imported[each.key].azuread_user.engineer
  id       = each.value.user_engineer
}

import {
  for_each = local.imports
  to       = module.imported[each.key].azuread_group.engineers
  id       = each.value.group_engineers
}

import {
  for_each = local.imports
  to       = module.imported[each.key].azuread_group.everyone
  id       = each.value.group_everyone
}

import {
  for_each = local.imports
  to       = module.imported[each.key].azuread_group_member.engineer
  id       = each.value.group_member_engineer
}

import {
  for_each = local.imports
  to       = module.imported[each.key].azuread_application.portal
  id       = each.value.application_portal
}

import {
  for_each = local.imports
  to       = module.imported[each.key].azuread_application_certificate.portal
  id       = each.value.application_certificate_portal
}

import {
  for_each = local.imports
  to       = module.imported[each.key].azuread_application_federated_identity_credential.portal
  id       = each.value.application_federated_identity_credential_portal
}

import {
  for_each = local.imports
  to       = module.imported[each.key].azuread_service_principal.portal
  id       = each.value.service_principal_portal
}

import {
  for_each = local.imports
  to       = module.imported[each.key].azuread_service_principal_certificate.portal
  id       = each.value.service_principal_certificate_portal
}

import {
  for_each = local.imports
  to       = module.imported[each.key].azuread_app_role_assignment.engineers
  id       = each.value.app_role_assignment_engineers
}
