package provider

import (
	"context"
	"errors"
	"time"

	"github.com/databricks/databricks-sdk-go/apierr"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/retry"
)

// ReadBack is how a new object is read after its create.
type ReadBack func(ctx context.Context, read func() error) error

// Once is the bug: the read may reach a replica that has not heard of the object.
func Once(_ context.Context, read func() error) error {
	return read()
}

// UntilVisible is the fix: just after a create, "not found" means "not yet".
func UntilVisible(ctx context.Context, read func() error) error {
	return retry.RetryContext(ctx, 18*time.Minute, func() *retry.RetryError {
		switch err := read(); {
		case err == nil:
			return nil
		case errors.Is(err, apierr.ErrNotFound):
			return retry.RetryableError(err)
		default:
			return retry.NonRetryableError(err)
		}
	})
}
