terraform {
  required_providers {
    crew = { source = "acme/crew" }
  }
}

resource "crew_badge" "pilots" {
  name = "pilots"
}
