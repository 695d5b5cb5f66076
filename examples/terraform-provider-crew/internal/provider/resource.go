package provider

import (
	"context"
	"errors"

	"github.com/databricks/databricks-sdk-go/apierr"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

// service keeps objects that have an id and a name.
type service interface {
	create(ctx context.Context, name string) (id string, err error)
	get(ctx context.Context, id string) (name string, err error)
	delete(ctx context.Context, id string) error
}

// named is the resource for one service's objects.
func named(api service, readBack ReadBack) *schema.Resource {
	read := func(ctx context.Context, d *schema.ResourceData) error {
		name, err := api.get(ctx, d.Id())
		if err != nil {
			return err
		}
		return d.Set("name", name)
	}
	return &schema.Resource{
		Schema: map[string]*schema.Schema{"name": {Type: schema.TypeString, Required: true, ForceNew: true}},
		CreateContext: func(ctx context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
			id, err := api.create(ctx, d.Get("name").(string))
			if err != nil {
				return diag.Errorf("cannot create: %v", err)
			}
			d.SetId(id)
			if err := readBack(ctx, func() error { return read(ctx, d) }); err != nil {
				return diag.Errorf("cannot read after create: %v", err)
			}
			return nil
		},
		ReadContext: func(ctx context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
			err := read(ctx, d)
			if errors.Is(err, apierr.ErrNotFound) {
				d.SetId("")
				return nil
			}
			return diag.FromErr(err)
		},
		DeleteContext: func(ctx context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
			return diag.FromErr(api.delete(ctx, d.Id()))
		},
	}
}
