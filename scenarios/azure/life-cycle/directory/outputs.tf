output "ids" {
  value = {
    user_manager                                     = azuread_user.manager.id
    user_engineer                                    = azuread_user.engineer.id
    group_engineers                                  = azuread_group.engineers.id
    group_everyone                                   = azuread_group.everyone.id
    group_member_engineer                            = azuread_group_member.engineer.id
    application_portal                               = azuread_application.portal.id
    application_certificate_portal                   = azuread_application_certificate.portal.id
    application_federated_identity_credential_portal = azuread_application_federated_identity_credential.portal.id
    service_principal_portal                         = azuread_service_principal.portal.id
    service_principal_certificate_portal             = azuread_service_principal_certificate.portal.id
    app_role_assignment_engineers                    = azuread_app_role_assignment.engineers.id
  }
}
