# What a schema does not say: values that the AWS provider and its services accept. `../values.rs` describes the rows.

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
always "aws_s3_bucket" {
  bucket        = "example"
  force_destroy = true
}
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

# S3
always "aws_s3_bucket_lifecycle_configuration" {
  rule {
    id = "example"
    filter { prefix = "logs/" }
    expiration { days = 30 }
  }
}
always "aws_s3_bucket_server_side_encryption_configuration" {
  rule {
    apply_server_side_encryption_by_default { sse_algorithm = "AES256" }
  }
}
always "aws_s3_bucket_website_configuration" {
  index_document { suffix = "index.html" }
}
always "aws_s3_bucket_notification" {
  topic {
    topic_arn = aws_sns_topic.example.arn
    events    = ["s3:ObjectCreated:*"]
  }
}
always "aws_s3_bucket_replication_configuration" {
  bucket = aws_s3_bucket_versioning.example.id
  rule {
    destination { bucket = aws_s3_bucket.second.arn }
  }
}
always "aws_s3_bucket_public_access_block" { block_public_acls = true }
named "aws_s3_bucket_acl" "logs" { acl = "log-delivery-write" }
always "aws_s3_bucket_logging" { target_bucket = aws_s3_bucket_acl.logs.bucket }
where_required "aws_s3_bucket_cors_configuration" { allowed_methods = "GET" }
if_said "aws_s3_bucket" "versioning" {
  versioning { enabled = true }
}
if_said "aws_s3_bucket" "lifecycle" {
  lifecycle_rule {
    enabled = true
    expiration { days = 30 }
  }
}
if_said "aws_s3_bucket" "encryption" {
  server_side_encryption_configuration {
    rule {
      apply_server_side_encryption_by_default { sse_algorithm = "AES256" }
    }
  }
}
if_said "aws_s3_bucket" "website" {
  website { index_document = "index.html" }
}
if_said "aws_s3_bucket" "cor" {
  cors_rule {
    allowed_methods = ["GET"]
    allowed_origins = ["*"]
  }
}

# Networks and machines
always "aws_subnet" { availability_zone = "us-east-1ZONE" }
always "aws_eip_association" {
  allocation_id        = aws_eip.example.id
  network_interface_id = aws_network_interface.example.id
}
always "aws_vpc_peering_connection" { peer_vpc_id = aws_vpc.second.id }
always "aws_vpc_security_group_*gress_rule" {
  cidr_ipv4   = "10.0.0.0/8"
  ip_protocol = "-1"
}
always "aws_vpc_dhcp_options" { domain_name = "example.com" }
always "aws_vpc_ipv4_cidr_block_association" { cidr_block = "100.64.0.0/16" }
always "aws_vpn_gateway" { vpc_id = aws_vpc.example.id }
always "aws_customer_gateway" {
  bgp_asn    = 65000
  ip_address = "192.0.2.1"
  type       = "ipsec.1"
}
always "aws_vpn_connection" {
  vpn_gateway_id = aws_vpn_gateway.example.id
  type           = "ipsec.1"
}
always "aws_ec2_transit_gateway_route" { blackhole = true }
where_required "aws_ec2_transit_gateway_*" {
  transit_gateway_attachment_id  = aws_ec2_transit_gateway_vpc_attachment.example.id
  transit_gateway_route_table_id = aws_ec2_transit_gateway_route_table.example.id
}
always "aws_flow_log" {
  log_destination = aws_cloudwatch_log_group.example.arn
  iam_role_arn    = aws_iam_role.example.arn
  traffic_type    = "ALL"
  vpc_id          = aws_vpc.example.id
}
always "aws_volume_attachment" {
  device_name = "/dev/sdh"
  volume_id   = aws_ebs_volume.example.id
}
always "aws_ebs_snapshot" { volume_id = aws_ebs_volume.example.id }
always "aws_ec2_tag" { resource_id = aws_vpc.example.id }
always "aws_key_pair" {
  key_name   = "example"
  public_key = tls_private_key.example.public_key_openssh
}
always "aws_launch_template" {
  image_id      = data.aws_ami.example.id
  instance_type = "t3.micro"
}
always "aws_spot_instance_request" {
  ami           = data.aws_ami.example.id
  instance_type = "t3.micro"
}
always "aws_autoscaling_group" {
  min_size            = 0
  vpc_zone_identifier = [aws_subnet.example.id]
  launch_template { id = aws_launch_template.example.id }
}
always "aws_autoscaling_policy" {
  adjustment_type    = "ChangeInCapacity"
  scaling_adjustment = 1
}
always "aws_autoscaling_attachment" { lb_target_group_arn = aws_lb_target_group.example.arn }
always "aws_autoscaling_lifecycle_hook" { lifecycle_transition = "autoscaling:EC2_INSTANCE_LAUNCHING" }
always "aws_appautoscaling_*" {
  resource_id        = format("table/%s", aws_dynamodb_table.example.name)
  scalable_dimension = "dynamodb:table:ReadCapacityUnits"
  service_namespace  = "dynamodb"
}
always "aws_appautoscaling_policy" {
  resource_id = aws_appautoscaling_target.example.resource_id
  policy_type = "TargetTrackingScaling"
  target_tracking_scaling_policy_configuration {
    target_value = 70
    predefined_metric_specification { predefined_metric_type = "DynamoDBReadCapacityUtilization" }
  }
}
always "aws_*lb" { subnets = [aws_subnet.example.id, aws_subnet.second.id] }
always "aws_elb" {
  listener {
    instance_port     = 80
    instance_protocol = "http"
    lb_port           = 80
    lb_protocol       = "http"
  }
}
always "aws_*lb_listener" {
  port     = 80
  protocol = "HTTP"
  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.example.arn
  }
}
always "aws_*lb_listener_rule" {
  listener_arn = aws_lb_listener.example.arn
  priority     = INDEX
  action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.example.arn
  }
  condition {
    path_pattern { values = ["/example"] }
  }
}
always "aws_*lb_target_group_attachment" {
  target_group_arn = aws_lb_target_group.example.arn
  target_id        = aws_instance.example.id
}
if_said "aws_*lb_listener" "certificate" {
  port            = 443
  protocol        = "HTTPS"
  certificate_arn = aws_acm_certificate.example.arn
}
always "aws_acm_certificate" {
  domain_name       = "example.com"
  validation_method = "DNS"
}
always "aws_route53_health_check" {
  type = "TCP"
  fqdn = "example.com"
  port = 443
}
always "aws_cloudfront_distribution" {
  origin {
    domain_name = "example.com"
    origin_id   = "origin"
    custom_origin_config {
      http_port              = 80
      https_port             = 443
      origin_protocol_policy = "https-only"
      origin_ssl_protocols   = ["TLSv1.2"]
    }
  }
  default_cache_behavior {
    allowed_methods        = ["GET", "HEAD"]
    cached_methods         = ["GET", "HEAD"]
    target_origin_id       = "origin"
    viewer_protocol_policy = "allow-all"
    forwarded_values {
      cookies { forward = "none" }
    }
  }
  restrictions {
    geo_restriction { restriction_type = "none" }
  }
  viewer_certificate { cloudfront_default_certificate = true }
}
always "aws_wafv2_*" { scope = "REGIONAL" }
always "aws_wafv2_web_acl" {
  default_action {
    allow {}
  }
}
always "aws_wafv2_web_acl_association" { resource_arn = aws_lb.example.arn }

# Functions, containers and APIs
without "aws_lambda_function" "image_uri" {
  handler   = "main.handle"
  runtime   = "python3.6"
  s3_bucket = aws_s3_bucket_object.example.bucket
  s3_key    = aws_s3_bucket_object.example.key
}
always "aws_lambda_alias" { function_version = "$LATEST" }
always "aws_lambda_event_source_mapping" { event_source_arn = aws_sqs_queue.example.arn }
always "aws_lambda_layer_version" {
  s3_bucket = aws_s3_bucket_object.example.bucket
  s3_key    = aws_s3_bucket_object.example.key
}
if_said "aws_lambda_function" "publishing publish" { publish = true }
if_said "aws_lambda_function" "interface vpc" {
  vpc_config {
    subnet_ids         = [aws_subnet.example.id]
    security_group_ids = [aws_security_group.example.id]
  }
}
if_said "aws_lambda_function" "sqs sns" {
  dead_letter_config { target_arn = aws_sqs_queue.example.arn }
}
if_said "aws_lambda_function" "concurrency" { reserved_concurrent_executions = 1 }
if_said "aws_lambda_permission" "principal" { principal = aws_iam_role.caller.arn }
always "aws_ecs_service" {
  cluster         = aws_ecs_cluster.example.id
  task_definition = aws_ecs_task_definition.example.arn
}
if_said "aws_ecs_service" "balancer target" {
  iam_role = aws_iam_role.example.arn
  load_balancer {
    container_name   = "example"
    container_port   = 80
    target_group_arn = aws_lb_listener.example.default_action[0].target_group_arn
  }
}
always "aws_eks_cluster" {
  vpc_config { subnet_ids = [aws_subnet.example.id, aws_subnet.second.id] }
}
always "aws_eks_addon" { addon_name = "vpc-cni" }
always "aws_eks_fargate_profile" { subnet_ids = [aws_subnet.example.id] }
always "aws_api_gateway_resource" { parent_id = aws_api_gateway_rest_api.example.root_resource_id }
always "aws_api_gateway_method" {
  resource_id   = aws_api_gateway_resource.example.id
  authorization = "NONE"
  http_method   = "GET"
}
always "aws_api_gateway_integration" {
  resource_id = aws_api_gateway_method.example.resource_id
  http_method = "GET"
  type        = "MOCK"
}
always "aws_api_gateway_*_response" {
  resource_id = aws_api_gateway_integration.example.resource_id
  http_method = "GET"
  status_code = "INDEX"
}
always "aws_api_gateway_deployment" { rest_api_id = aws_api_gateway_integration.example.rest_api_id }
always "aws_api_gateway_method_settings" {
  method_path = "*/*"
  stage_name  = aws_api_gateway_stage.example.stage_name
  settings { metrics_enabled = true }
}
always "aws_api_gateway_domain_name" {
  domain_name     = "api.example.com"
  certificate_arn = aws_acm_certificate.example.arn
}
always "aws_api_gateway_base_path_mapping" {
  api_id      = aws_api_gateway_stage.example.rest_api_id
  domain_name = aws_api_gateway_domain_name.example.domain_name
}
always "aws_api_gateway_usage_plan_key" {
  key_id   = aws_api_gateway_api_key.example.id
  key_type = "API_KEY"
}
always "aws_api_gateway_account" { cloudwatch_role_arn = aws_iam_role.example.arn }
always "aws_apigatewayv2_api" { protocol_type = "HTTP" }
always "aws_apigatewayv2_integration" {
  integration_type   = "HTTP_PROXY"
  integration_method = "ANY"
  integration_uri    = "https://example.com/INDEX"
}
always "aws_apigatewayv2_route" { route_key = "GET /INDEX" }

# Data
always "aws_db_instance" {
  allocated_storage   = 20
  engine              = "mysql"
  identifier          = "example"
  password            = "Redacted-by-squall-1"
  skip_final_snapshot = true
  username            = "example"
}
if_said "aws_db_instance" "monitoring role" {
  monitoring_interval = 60
  monitoring_role_arn = aws_iam_role.example.arn
}
always "aws_rds_cluster" {
  cluster_identifier  = "example"
  engine              = "aurora-mysql"
  master_password     = "Redacted-by-squall-1"
  master_username     = "example"
  skip_final_snapshot = true
}
always "aws_rds_cluster_instance" {
  engine     = "aurora-mysql"
  identifier = "example"
}
always "aws_*_parameter_group" { family = "mysql8.0" }
always "aws_db_option_group" {
  engine_name          = "mysql"
  major_engine_version = "8.0"
}
always "aws_*_subnet_group" { subnet_ids = [aws_subnet.example.id, aws_subnet.second.id] }
always "aws_elasticache_cluster" {
  cluster_id      = "example"
  engine          = "redis"
  node_type       = "cache.t3.micro"
  num_cache_nodes = 1
}
always "aws_elasticache_replication_group" {
  description          = "example"
  node_type            = "cache.t3.micro"
  replication_group_id = "example"
}
always "aws_elasticache_user" {
  access_string        = "on ~* +@all"
  engine               = "REDIS"
  no_password_required = true
  user_id              = "example"
}
always "aws_redshift_cluster" {
  cluster_identifier  = "example"
  master_password     = "Redacted-by-squall-1"
  master_username     = "example"
  node_type           = "dc2.large"
  skip_final_snapshot = true
}
always "aws_kinesis_stream" { shard_count = 1 }
always "aws_kinesis_firehose_delivery_stream" {
  destination = "extended_s3"
  extended_s3_configuration { bucket_arn = aws_s3_bucket.example.arn }
}
always "aws_dynamodb_table_item" {
  hash_key = "id"
  item     = jsonencode({ id = { S = "example" } })
}
always "aws_glue_crawler" {
  database_name = aws_glue_catalog_database.example.name
  s3_target { path = "s3://example" }
}
always "aws_glue_catalog_table" { database_name = aws_glue_catalog_database.example.name }
always "aws_emr_cluster" {
  release_label = "emr-6.9.0"
  master_instance_group { instance_type = "m5.xlarge" }
  ec2_attributes { instance_profile = aws_iam_instance_profile.example.arn }
}
always "aws_sqs_queue_policy" { queue_url = aws_sqs_queue.example.id }

# Operations
always "aws_cloudwatch_log_subscription_filter" {
  destination_arn = aws_kinesis_stream.example.arn
  role_arn        = aws_iam_role.example.arn
}
always "aws_cloudwatch_log_metric_filter" {
  metric_transformation { value = "1" }
}
always "aws_cloudwatch_event_target" { rule = aws_cloudwatch_event_rule.example.name }
always "aws_cloudformation_stack" {
  template_body = jsonencode({ Resources = { Topic = { Type = "AWS::SNS::Topic" } } })
}
always "aws_codebuild_project" {
  artifacts { type = "NO_ARTIFACTS" }
  environment {
    compute_type = "BUILD_GENERAL1_SMALL"
    type         = "LINUX_CONTAINER"
  }
  source {
    buildspec = "version: 0.2"
    type      = "NO_SOURCE"
  }
}
always "aws_config_config_rule" {
  source {
    owner             = "AWS"
    source_identifier = "S3_BUCKET_VERSIONING_ENABLED"
  }
}
always "aws_kms_grant" {
  grantee_principal = aws_iam_role.example.arn
  key_id            = aws_kms_key.example.key_id
  operations        = ["Encrypt"]
}
always "aws_ssm_document" {
  document_type = "Command"
  content       = jsonencode({ schemaVersion = "2.2", mainSteps = [{ action = "aws:runShellScript", name = "run" }] })
}
always "aws_ssm_activation" { iam_role = aws_iam_role.example.name }
always "aws_scheduler_schedule" {
  schedule_expression = "rate(1 hour)"
  target { arn = aws_sqs_queue.example.arn }
}
always "aws_organizations_account" { parent_id = aws_organizations_organization.example.roots[0].id }
always "aws_organizations_organizational_unit" { parent_id = aws_organizations_organization.example.roots[0].id }

# A change of tags would not call the operation that changes the object itself.
before_update "aws_db_instance" { backup_retention_period = 2 }
before_update "aws_rds_cluster" { backup_retention_period = 2 }
before_update "aws_rds_cluster_instance" { instance_class = "db.t3.small" }
before_update "aws_ecs_service" { desired_count = 2 }
before_update "aws_eks_cluster" { enabled_cluster_log_types = ["api"] }
before_update "aws_autoscaling_group" { max_size = 9 }
before_update "aws_lambda_function" { memory_size = 256 }
before_update "aws_sqs_queue" { delay_seconds = 9 }
before_update "aws_cloudfront_distribution" { comment = "before" }
before_update "aws_route53_record" { ttl = 9 }
before_update "aws_cloudwatch_log_group" { retention_in_days = 14 }
before_update "aws_ebs_volume" { type = "gp3" }

# These are examples, as in a cloud's `examples.tf`.
data "aws_ami" "example" {
  most_recent = true
  owners      = ["amazon"]
}
data "aws_availability_zones" "example" {}
resource "tls_private_key" "example" { algorithm = "RSA" }
