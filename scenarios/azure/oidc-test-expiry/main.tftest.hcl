run "create" {
  variables {
    name = "portal"
  }
}

run "rename" {
  variables {
    name = "renamed"
  }
}
