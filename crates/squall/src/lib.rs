//! Runs real Terraform and real providers against fake clouds that misbehave on schedule.
