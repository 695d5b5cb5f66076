# What a schema does not say: values that providers and services accept. A later row wins over an earlier one.
#
# `where_required` gives a value to an argument of that name, at any depth, when one is needed.
# `always` gives what a type needs though its schema calls it optional. What a release does not have is left out.
# `if_said` gives more to the block that failed, if the error has a word of its second label.
# INDEX is a number of the block's own, and NETWORK the first two numbers of the report's first network.

where_required "aws_*" {
  availability_zone   = "us-east-1a"
  bucket              = aws_s3_bucket.example.id
  cidr_block          = "NETWORK.0.0/16"
  execution_role_arn  = aws_iam_role.example.arn
  iam_role_arn        = aws_iam_role.example.arn
  image_id            = data.aws_ami.example.id
  instance_class      = "db.t3.micro"
  instance_type       = "t3.micro"
  kms_key_id          = aws_kms_key.example.arn
  port                = 443
  principal           = "events.amazonaws.com"
  protocol            = "tcp"
  role                = aws_iam_role.example.arn
  role_arn            = aws_iam_role.example.arn
  s3_bucket_name      = aws_s3_bucket.example.id
  security_groups     = aws_security_group.example.id
  service_role        = aws_iam_role.example.arn
  service_role_arn    = aws_iam_role.example.arn
  status              = "Enabled"
  subnets             = aws_subnet.example.id
  target_bucket       = aws_s3_bucket.example.id
  target_key_id       = aws_kms_key.example.key_id
  task_role_arn       = aws_iam_role.example.arn
  zone_id             = aws_route53_zone.example.zone_id
  allocation_id       = aws_eip.example.id
  gateway_id          = aws_internet_gateway.example.id
  load_balancer_arn   = aws_lb.example.arn
  network_acl_id      = aws_network_acl.example.id
  transit_gateway_id  = aws_ec2_transit_gateway.example.id
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { AWS = "*" }, Action = "*", Resource = "*" }]
  })
}

if_said "aws_*" "principal malformed" {
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { AWS = aws_iam_role.example.arn }, Action = "*", Resource = "*" }]
  })
}
if_said "aws_*" "tag" { tags = { Name = "example" } }
if_said "aws_security_group" "authorizing ingress rule updating" {
  ingress {
    cidr_blocks = ["10.0.0.0/8"]
    from_port   = 443
    protocol    = "tcp"
    to_port     = 443
  }
}
if_said "aws_cloudwatch_log_group" "retention" { retention_in_days = 7 }

always "aws_vpc" { cidr_block = "NETWORK.0.0/16" }
always "aws_subnet" { cidr_block = cidrsubnet(aws_vpc.example.cidr_block, 4, 15 - INDEX) }
always "aws_internet_gateway" { vpc_id = aws_vpc.example.id }
always "aws_security_group" { vpc_id = aws_vpc.example.id }
always "aws_nat_gateway" {
  allocation_id = aws_eip.example.id
  subnet_id     = aws_subnet.example.id
}
always "aws_route" {
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.example.id
}
always "aws_route_table_association" { subnet_id = aws_subnet.example.id }
always "aws_security_group_rule" {
  type        = "ingress"
  cidr_blocks = ["10.0.0.0/8"]
}
always "aws_vpc_endpoint" { service_name = "com.amazonaws.us-east-1.s3" }
always "aws_network_acl_rule" {
  cidr_block  = "10.0.0.0/8"
  from_port   = 443
  rule_action = "allow"
  to_port     = 443
}
always "aws_ebs_volume" { size = 1 }
always "aws_s3_bucket" { bucket = "example" }
always "aws_s3_bucket_acl" { acl = "private" }
always "aws_s3*_object" { content = "example" }
always "aws_kms_alias" { name = "alias/example" }
always "aws_ssm_parameter" {
  type  = "String"
  value = "example"
}
always "aws_secretsmanager_secret_version" { secret_string = "example" }
always "aws_cloudwatch_metric_alarm" {
  comparison_operator = "GreaterThanThreshold"
  metric_name         = "CPUUtilization"
  namespace           = "AWS/EC2"
  period              = 60
  statistic           = "Average"
  threshold           = 1
}
always "aws_cloudwatch_event_rule" { schedule_expression = "rate(1 hour)" }
always "aws_cloudwatch_event_target" { arn = aws_sns_topic.example.arn }
always "aws_cloudwatch_dashboard" { dashboard_body = jsonencode({ widgets = [] }) }
always "aws_sns_topic_subscription" {
  protocol = "sqs"
  endpoint = aws_sqs_queue.example.arn
}
always "aws_sns_topic_policy" { arn = aws_sns_topic.example.arn }
always "aws_lambda_function" {
  package_type = "Image"
  image_uri    = "123456789012.dkr.ecr.us-east-1.amazonaws.com/example:1"
}
always "aws_lambda_permission" { action = "lambda:InvokeFunction" }
always "aws_ecs_task_definition" {
  container_definitions = jsonencode([{ name = "example", image = "example", memory = 128 }])
}
always "aws_ecr_lifecycle_policy" {
  policy = jsonencode({
    rules = [{ rulePriority = 1, action = { type = "expire" }, selection = { tagStatus = "any", countType = "imageCountMoreThan", countNumber = 9 } }]
  })
}
always "aws_sfn_state_machine" {
  definition = jsonencode({ StartAt = "End", States = { End = { Type = "Succeed" } } })
}
always "aws_*lb_target_group" {
  port     = 80
  protocol = "HTTP"
  vpc_id   = aws_vpc.example.id
}
always "aws_route53_zone" { name = "example.com" }
always "aws_route53_record" {
  name    = "www.example.com"
  type    = "A"
  ttl     = 60
  records = ["192.0.2.1"]
}
always "aws_dynamodb_table" {
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "id"

  attribute {
    name = "id"
    type = "S"
  }
}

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

# Data sources that look up nothing that a configuration makes. These are examples, as in a cloud's `examples.tf`.
data "aws_ami" "example" {
  most_recent = true
  owners      = ["amazon"]
}
data "aws_availability_zones" "example" {}
data "azurerm_client_config" "example" {}
data "azurerm_subscription" "example" {}
