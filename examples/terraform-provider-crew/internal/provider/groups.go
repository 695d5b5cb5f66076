package provider

import (
	"context"

	"github.com/databricks/databricks-sdk-go/service/iam"
)

// groups are Databricks groups, reached through the makers' SDK.
type groups struct {
	api *iam.GroupsV2API
}

func (g *groups) create(ctx context.Context, name string) (string, error) {
	group, err := g.api.Create(ctx, iam.CreateGroupRequest{DisplayName: name})
	if err != nil {
		return "", err
	}
	return group.Id, nil
}

func (g *groups) get(ctx context.Context, id string) (string, error) {
	group, err := g.api.Get(ctx, iam.GetGroupRequest{Id: id})
	if err != nil {
		return "", err
	}
	return group.DisplayName, nil
}

func (g *groups) delete(ctx context.Context, id string) error {
	return g.api.Delete(ctx, iam.DeleteGroupRequest{Id: id})
}
