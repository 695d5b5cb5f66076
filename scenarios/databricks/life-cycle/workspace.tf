data "databricks_current_user" "me" {}

data "databricks_spark_version" "lts" {
  long_term_support = true
}

data "databricks_node_type" "smallest" {
  local_disk = true
}

resource "databricks_directory" "team" {
  path = "/Teams/data"
}

resource "databricks_notebook" "report" {
  path           = "${data.databricks_current_user.me.home}/reports/daily"
  language       = "PYTHON"
  content_base64 = base64encode("print(${var.revision})")
}

resource "databricks_cluster_policy" "small" {
  name       = "small"
  definition = jsonencode({ num_workers = { type = "range", maxValue = 4 * var.revision } })
}

resource "databricks_cluster" "shared" {
  cluster_name            = "shared"
  spark_version           = data.databricks_spark_version.lts.id
  node_type_id            = data.databricks_node_type.smallest.id
  policy_id               = databricks_cluster_policy.small.id
  num_workers             = 1
  autotermination_minutes = 30 * var.revision
  is_pinned               = true
}

resource "databricks_permissions" "directory" {
  directory_path = databricks_directory.team.path
  access_control {
    group_name       = databricks_group.engineers.display_name
    permission_level = var.revision == 1 ? "CAN_READ" : "CAN_EDIT"
  }
}

resource "databricks_permissions" "notebook" {
  notebook_path = databricks_notebook.report.path
  access_control {
    user_name        = databricks_user.ada.user_name
    permission_level = "CAN_RUN"
  }
}

resource "databricks_permissions" "policy" {
  cluster_policy_id = databricks_cluster_policy.small.id
  access_control {
    service_principal_name = databricks_service_principal.jobs.application_id
    permission_level       = "CAN_USE"
  }
}

resource "databricks_permissions" "cluster" {
  cluster_id = databricks_cluster.shared.id
  access_control {
    group_name       = "users"
    permission_level = "CAN_ATTACH_TO"
  }
}

resource "databricks_secret_scope" "app" {
  name = "app"
}

resource "databricks_secret" "password" {
  scope        = databricks_secret_scope.app.name
  key          = "password"
  string_value = "fake"
}

resource "databricks_secret_acl" "engineers" {
  scope      = databricks_secret_scope.app.name
  principal  = databricks_group.engineers.display_name
  permission = "READ"
}

resource "databricks_token" "ci" {
  comment          = "ci"
  lifetime_seconds = 86400
}

data "databricks_directory" "team" {
  path       = databricks_directory.team.path
  depends_on = [databricks_directory.team]
}

data "databricks_notebook" "report" {
  path       = databricks_notebook.report.id
  format     = "SOURCE"
  depends_on = [databricks_notebook.report]
}

data "databricks_cluster_policy" "small" {
  name       = databricks_cluster_policy.small.name
  depends_on = [databricks_cluster_policy.small]
}

data "databricks_cluster" "shared" {
  cluster_id = databricks_cluster.shared.id
}

data "databricks_clusters" "all" {
  depends_on = [databricks_cluster.shared]
}

output "notebook" {
  value = base64decode(data.databricks_notebook.report.content)
}

output "clusters" {
  value = length(data.databricks_clusters.all.ids)
}
