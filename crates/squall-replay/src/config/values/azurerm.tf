# What a schema does not say: values that azurerm and Resource Manager accept. `../values.rs` describes the rows.

where_required "azurerm_*" {
  account_replication_type = "LRS"
  account_tier             = "Standard"
  address_prefixes         = "NETWORK.INDEX.0/24"
  address_space            = "NETWORK.0.0/16"
  allocation_method        = "Static"
  application_type         = "web"
  location                 = "westeurope"
  object_id                = data.azurerm_client_config.example.object_id
  principal_id             = azurerm_user_assigned_identity.example.principal_id
  priority                 = 100
  publisher_email          = "admin@example.com"
  role_definition_id       = azurerm_role_definition.example.role_definition_resource_id
  scope                    = azurerm_resource_group.example.id
  target_resource_id       = azurerm_key_vault.example.id
  tenant_id                = data.azurerm_client_config.example.tenant_id
}

always "azurerm_role_assignment" { role_definition_name = "Reader" }
always "azurerm_subnet" { address_prefixes = ["NETWORK.INDEX.0/24"] }
always "azurerm_virtual_network" { address_space = ["NETWORK.0.0/16"] }
always "azurerm_service_plan" { sku_name = "B1" }
always "azurerm_api_management" { sku_name = "Developer_1" }
always "azurerm_private_dns_zone" { name = "example.internal" }
always "azurerm_*dashboard" { dashboard_properties = jsonencode({ lenses = {} }) }
always "azurerm_dns_zone" { name = "example.com" }
always "azurerm_storage_container" { storage_account_name = azurerm_storage_account.example.name }
always "azurerm_key_vault_secret" { value = "example" }
always "azurerm_*sql_server" {
  administrator_login          = "example"
  administrator_login_password = "Redacted-by-squall-1"
  version                      = "12.0"
}
always "azurerm_key_vault" {
  sku_name = "standard"

  access_policy {
    tenant_id               = data.azurerm_client_config.example.tenant_id
    object_id               = data.azurerm_client_config.example.object_id
    secret_permissions      = ["Get", "List", "Set", "Delete", "Purge", "Recover"]
    key_permissions         = ["Get", "List", "Create", "Delete", "Purge", "Recover"]
    certificate_permissions = ["Get", "List", "Create", "Delete", "Purge", "Recover"]
  }
}

# Networks
where_required "azurerm_*" {
  loadbalancer_id               = azurerm_lb.example.id
  backend_address_pool_id       = azurerm_lb_backend_address_pool.example.id
  private_ip_address_allocation = "Dynamic"
  remote_virtual_network_id     = azurerm_virtual_network.second.id
  virtual_machine_id            = azurerm_linux_virtual_machine.example.id
  zone_name                     = azurerm_dns_zone.example.name
  public_ip_address_id = azurerm_public_ip.example.id
  ttl                           = 60
  records                       = "192.0.2.1"
}
where_required "azurerm_private_dns_*" { zone_name = azurerm_private_dns_zone.example.name }
always "azurerm_network_interface" {
  ip_configuration {
    name      = "example"
    subnet_id = azurerm_subnet.example.id
  }
}
always "azurerm_network_interface_*_association" { ip_configuration_name = "example" }
always "azurerm_network_security_rule" {
  destination_address_prefix = "*"
  destination_port_range     = "443"
  priority                   = INDEX
  protocol                   = "Tcp"
  source_address_prefix      = "*"
  source_port_range          = "*"
  access                     = "Allow"
  direction                  = "Inbound"
}
always "azurerm_public_ip" { sku = "Standard" }
always "azurerm_route" { next_hop_type = "VnetLocal" }
always "azurerm_lb" {
  sku = "Standard"
  frontend_ip_configuration {
    name                 = "example"
    public_ip_address_id = azurerm_public_ip.example.id
  }
}
always "azurerm_lb_*rule" {
  frontend_ip_configuration_name = azurerm_lb.example.frontend_ip_configuration[0].name
  protocol                       = "Tcp"
  frontend_port                  = INDEX
  backend_port                   = INDEX
}
always "azurerm_private_endpoint" {
  private_service_connection {
    is_manual_connection           = false
    private_connection_resource_id = azurerm_storage_account.example.id
    subresource_names              = ["blob"]
  }
}
always "azurerm_*dns_a_record" { records = ["192.0.2.1"] }
always "azurerm_*dns_cname_record" { record = "example.com" }
always "azurerm_firewall" {
  sku_name = "AZFW_VNet"
  sku_tier = "Standard"
}
always "azurerm_virtual_network_gateway" {
  sku  = "VpnGw1"
  type = "Vpn"
  ip_configuration { subnet_id = azurerm_subnet.gateway.id }
}
named "azurerm_subnet" "gateway" { name = "GatewaySubnet" }
always "azurerm_bastion_host" {
  ip_configuration {
    public_ip_address_id = azurerm_public_ip.example.id
    subnet_id            = azurerm_subnet.bastion.id
  }
}
named "azurerm_subnet" "bastion" { name = "AzureBastionSubnet" }
always "azurerm_virtual_hub" {
  address_prefix = "10.1.0.0/23"
  virtual_wan_id = azurerm_virtual_wan.example.id
}
always "azurerm_application_gateway" {
  sku {
    capacity = 1
    name     = "Standard_v2"
    tier     = "Standard_v2"
  }
  gateway_ip_configuration { subnet_id = azurerm_subnet.example.id }
  frontend_ip_configuration { public_ip_address_id = azurerm_public_ip.example.id }
  backend_http_settings {
    cookie_based_affinity = "Disabled"
    port                  = 80
    protocol              = "Http"
  }
  http_listener { protocol = "Http" }
  request_routing_rule {
    priority  = 1
    rule_type = "Basic"
  }
}

# Machines and containers
always "azurerm_linux_virtual_machine*" {
  admin_password                  = "Redacted-by-squall-1"
  disable_password_authentication = false
  size                            = "Standard_B1s"
  sku                             = "Standard_B1s"
  admin_username                  = "example"
  instances                       = 1
  os_disk {
    caching              = "ReadWrite"
    storage_account_type = "Standard_LRS"
  }
  source_image_reference {
    offer     = "ubuntu"
    publisher = "Canonical"
    sku       = "server"
    version   = "latest"
  }
}
always "azurerm_windows_virtual_machine*" {
  admin_password       = "Redacted-by-squall-1"
  computer_name        = "machine"
  computer_name_prefix = "machine"
  size                 = "Standard_B1s"
  sku                  = "Standard_B1s"
  admin_username       = "example"
  os_disk {
    caching              = "ReadWrite"
    storage_account_type = "Standard_LRS"
  }
  source_image_reference {
    offer     = "ubuntu"
    publisher = "Canonical"
    sku       = "server"
    version   = "latest"
  }
}
always "azurerm_*_virtual_machine_scale_set" {
  network_interface {
    primary = true
    ip_configuration {
      primary   = true
      subnet_id = azurerm_subnet.example.id
    }
  }
}
always "azurerm_virtual_machine" {
  storage_os_disk { create_option = "FromImage" }
  storage_image_reference {
    offer     = "ubuntu"
    publisher = "Canonical"
    sku       = "server"
    version   = "latest"
  }
  os_profile { admin_password = "Redacted-by-squall-1" }
  os_profile_linux_config { disable_password_authentication = false }
}
always "azurerm_managed_disk" {
  create_option        = "Empty"
  disk_size_gb         = 1
  storage_account_type = "Standard_LRS"
}
always "azurerm_kubernetes_cluster" {
  dns_prefix = "example"
  default_node_pool {
    name       = "default"
    node_count = 1
    vm_size    = "Standard_B2s"
  }
  identity { type = "SystemAssigned" }
}
always "azurerm_kubernetes_cluster_node_pool" {
  name    = "poolINDEX"
  vm_size = "Standard_B2s"
}
always "azurerm_container_registry" { sku = "Basic" }
always "azurerm_service_plan" { os_type = "Linux" }
always "azurerm_app_service_plan" {
  sku {
    size = "S1"
    tier = "Standard"
  }
}
always "azurerm_*function_app" {
  storage_account_access_key = azurerm_storage_account.example.primary_access_key
  storage_account_name       = azurerm_storage_account.example.name
}

# Identity and governance
where_required "azurerm_*" { role_definition_name = "Reader" }
always "azurerm_role_definition" {
  permissions { actions = ["*/read"] }
}
where_required "azurerm_security_center_workspace" { workspace_id = azurerm_log_analytics_workspace.example.id }
always "azurerm_federated_identity_credential" { parent_id = azurerm_user_assigned_identity.example.id }
always "azurerm_policy_definition" {
  mode        = "All"
  policy_type = "Custom"
  policy_rule = jsonencode({ if = { field = "location", equals = "eastus" }, then = { effect = "audit" } })
}
always "azurerm_subscription_policy_assignment" { subscription_id = data.azurerm_subscription.example.id }
always "azurerm_management_group" { name = "example" }
always "azurerm_management_lock" { lock_level = "CanNotDelete" }
always "azurerm_key_vault_access_policy" {
  object_id          = azurerm_user_assigned_identity.example.principal_id
  secret_permissions = ["Get"]
}
always "azurerm_key_vault_key" {
  key_opts = ["sign"]
  key_size = 2048
  key_type = "RSA"
}
always "azurerm_key_vault_certificate" {
  certificate_policy {
    issuer_parameters { name = "Self" }
    key_properties {
      key_size = 2048
      key_type = "RSA"
    }
    secret_properties { content_type = "application/x-pkcs12" }
    x509_certificate_properties {
      key_usage = ["keyEncipherment"]
      subject   = "CN=example"
    }
  }
}
if_said "azurerm_key_vault_*" "assignment rbac" { key_vault_id = azurerm_role_assignment.by_role.scope }
always "azurerm_monitor_diagnostic_setting" {
  log_analytics_workspace_id = azurerm_log_analytics_workspace.example.id
  metric { category = "AllMetrics" }
}
always "azurerm_monitor_action_group" { short_name = "short" }
always "azurerm_monitor_*_alert" {
  scopes = [azurerm_storage_account.example.id]
  criteria {}
}
always "azurerm_automation_account" { sku_name = "Basic" }

# Data
always "azurerm_storage_blob" {
  source_content = "example"
  type           = "Block"
}
always "azurerm_storage_account_network_rules" { default_action = "Deny" }
always "azurerm_*sql_database" { server_id = azurerm_mssql_server.example.id }
always "azurerm_mssql_managed_instance" {
  administrator_login          = "example"
  administrator_login_password = "Redacted-by-squall-1"
  license_type                 = "BasePrice"
  sku_name                     = "GP_Gen5"
  storage_size_in_gb           = 32
  vcores                       = 4
}
always "azurerm_mssql_*" { server_id = azurerm_mssql_server.example.id }
always "azurerm_postgresql_server" {
  sku_name                = "GP_Gen5_2"
  ssl_enforcement_enabled = true
  version                 = "11"
}
always "azurerm_mysql_server" {
  sku_name                = "GP_Gen5_2"
  ssl_enforcement_enabled = true
  version                 = "5.7"
}
always "azurerm_*sql_flexible_server" {
  administrator_login    = "example"
  administrator_password = "Redacted-by-squall-1"
  sku_name               = "GP_Standard_D2ds_v4"
}
always "azurerm_postgresql_flexible_server" {
  storage_mb = 32768
  version    = "13"
}
always "azurerm_postgresql_flexible_server_*" { server_id = azurerm_postgresql_flexible_server.example.id }
where_required "azurerm_*sql_*database" {
  charset   = "UTF8"
  collation = "C"
}
always "azurerm_cosmosdb_account" {
  offer_type = "Standard"
  consistency_policy { consistency_level = "Session" }
  geo_location { failover_priority = 0 }
}
always "azurerm_cosmosdb_sql_container" {
  partition_key_path  = "/id"
  partition_key_paths = ["/id"]
}
always "azurerm_cosmosdb_sql_role_assignment" {
  role_definition_id = format("%s/sqlRoleDefinitions/00000000-0000-0000-0000-000000000001", azurerm_cosmosdb_account.example.id)
  scope              = azurerm_cosmosdb_account.example.id
}
always "azurerm_kusto_cluster" {
  sku {
    capacity = 2
    name     = "Standard_D13_v2"
  }
}
always "azurerm_redis_cache" {
  family   = "C"
  sku_name = "Basic"
}
always "azurerm_*_namespace" { sku = "Standard" }
where_required "azurerm_eventhub*" { namespace_name = azurerm_eventhub_namespace.example.name }
always "azurerm_eventhub" { namespace_id = azurerm_eventhub_namespace.example.id }
always "azurerm_eventgrid_*event_subscription" {
  webhook_endpoint { url = "https://example.com" }
}
always "azurerm_api_management_api" {
  display_name = "example"
  protocols    = ["https"]
}
always "azurerm_databricks_workspace" { sku = "premium" }
always "azurerm_cognitive_account" {
  kind     = "OpenAI"
  sku_name = "S0"
}

# These are examples, as in a cloud's `examples.tf`.
data "azurerm_client_config" "example" {}
data "azurerm_subscription" "example" {}

# A vault whose caller gets in by a role, and not by an access policy.
named "azurerm_role_assignment" "by_role" {
  principal_id         = data.azurerm_client_config.example.object_id
  role_definition_name = "Key Vault Administrator"
  scope                = azurerm_key_vault.by_role.id
}
named "azurerm_key_vault" "by_role" { enable_rbac_authorization = true }
