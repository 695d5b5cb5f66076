resource "time_sleep" "hour" {
  create_duration = "1h"
}
