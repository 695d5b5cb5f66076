terraform {
  required_providers {
    crew = { source = "acme/crew" }
  }
}

resource "crew_group" "pilots" {
  name = "pilots"
}
