resource "databricks_instance_pool" "main" {
  instance_pool_name                    = "main"
  node_type_id                          = "m5d.xlarge"
  idle_instance_autotermination_minutes = 10 * var.revision
}

resource "databricks_instance_profile" "main" {
  instance_profile_arn = "arn:aws:iam::123456789012:instance-profile/databricks"
}

resource "databricks_cluster" "main" {
  cluster_name     = "main"
  spark_version    = "17.3.x-scala2.13"
  instance_pool_id = databricks_instance_pool.main.id
  num_workers      = 1
}

resource "databricks_library" "numpy" {
  cluster_id = databricks_cluster.main.id

  pypi {
    package = "numpy"
  }
}

resource "databricks_cluster_policy" "jobs" {
  name             = "jobs"
  policy_family_id = "job-cluster"
  description      = local.comment
}

resource "databricks_sql_endpoint" "main" {
  name           = "main"
  cluster_size   = "2X-Small"
  auto_stop_mins = 10 * var.revision
}

resource "databricks_workspace_file" "script" {
  path           = "/Shared/jobs/main.py"
  content_base64 = base64encode("print(${var.revision})")
}

resource "databricks_job" "nightly" {
  name        = "nightly"
  description = local.comment

  task {
    task_key            = "main"
    existing_cluster_id = databricks_cluster.main.id

    spark_python_task {
      python_file = databricks_workspace_file.script.path
    }
  }
}

resource "databricks_permissions" "nightly" {
  job_id = databricks_job.nightly.id

  access_control {
    group_name       = "users"
    permission_level = var.revision == 1 ? "CAN_VIEW" : "CAN_MANAGE_RUN"
  }
}

resource "databricks_pipeline" "main" {
  name          = "main"
  configuration = { revision = var.revision }

  library {
    file {
      path = databricks_workspace_file.script.path
    }
  }
}

resource "databricks_git_credential" "main" {
  git_provider          = "gitHub"
  git_username          = "ci-${var.revision}"
  personal_access_token = "not-a-secret"
}

resource "databricks_repo" "main" {
  url    = "https://github.com/example/notebooks.git"
  path   = "/Repos/ci/notebooks"
  branch = "release-${var.revision}"
}

resource "databricks_dbfs_file" "main" {
  path           = "/init/readme.txt"
  content_base64 = base64encode(local.comment)
}

resource "databricks_global_init_script" "main" {
  name           = "main"
  content_base64 = base64encode("echo ${var.revision}")
}

resource "databricks_workspace_conf" "main" {
  custom_config = { enableIpAccessLists = true }
}

resource "databricks_ip_access_list" "office" {
  label        = "office"
  list_type    = "ALLOW"
  ip_addresses = ["192.0.2.${var.revision}"]
}

resource "databricks_disable_legacy_dbfs_setting" "main" {
  disable_legacy_dbfs {
    value = var.revision == 1
  }
}

resource "databricks_enhanced_security_monitoring_workspace_setting" "main" {
  enhanced_security_monitoring_workspace {
    is_enabled = true
  }
}

resource "databricks_service_principal" "ci" {
  display_name = "ci"
}

resource "databricks_service_principal_role" "ci" {
  service_principal_id = databricks_service_principal.ci.id
  role                 = databricks_instance_profile.main.id
}

resource "databricks_service_principal_secret" "ci" {
  service_principal_id = databricks_service_principal.ci.id
}

resource "databricks_obo_token" "ci" {
  application_id   = databricks_service_principal.ci.application_id
  lifetime_seconds = 864000
}
