// Package provider manages Databricks groups, and badges in an API that squall has no fake for.
package provider

import (
	"context"

	"github.com/databricks/databricks-sdk-go/client"
	"github.com/databricks/databricks-sdk-go/config"
	"github.com/databricks/databricks-sdk-go/service/iam"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/plugin"
)

// New makes the provider. It takes its host and credentials from the environment.
func New(readBack ReadBack) *schema.Provider {
	provider := &schema.Provider{}
	groups := &groups{}
	provider.ResourcesMap = map[string]*schema.Resource{
		"crew_group": named(groups, readBack),
		"crew_badge": named(badges{}, readBack),
	}
	provider.ConfigureContextFunc = func(context.Context, *schema.ResourceData) (any, diag.Diagnostics) {
		databricks, err := client.New(&config.Config{})
		if err != nil {
			return nil, diag.FromErr(err)
		}
		groups.api = iam.NewGroupsV2(databricks)
		return nil, nil
	}
	return provider
}

// Serve runs the provider for terraform.
func Serve(readBack ReadBack) {
	plugin.Serve(&plugin.ServeOpts{ProviderFunc: func() *schema.Provider { return New(readBack) }})
}
