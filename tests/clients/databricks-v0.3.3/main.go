// A stand-in for the Databricks provider, on the SDK that its releases 1.10.1 to 1.11.1 use.
// It reads its host and credentials from the environment.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/databricks/databricks-sdk-go/client"
	"github.com/databricks/databricks-sdk-go/config"
	"github.com/databricks/databricks-sdk-go/service/clusters"
	"github.com/databricks/databricks-sdk-go/service/permissions"
	"github.com/databricks/databricks-sdk-go/service/scim"
	"github.com/databricks/databricks-sdk-go/service/workspace"
)

var ctx = context.Background()

func main() {
	log.SetOutput(io.Discard)
	switch os.Args[1] {
	case "life-cycle":
		lifeCycle(connect())
	case "me":
		askWhoIAm(os.Args[2] == "throwaway")
	case "assign":
		assign(connect())
	default:
		check(fmt.Errorf("unknown task %q", os.Args[1]))
	}
}

func connect() *client.DatabricksClient {
	return must(client.New(&config.Config{}))
}

func lifeCycle(c *client.DatabricksClient) {
	fmt.Println("I am", must(scim.NewCurrentUser(c).Me(ctx)).UserName)

	files := workspace.NewWorkspace(c)
	check(files.MkdirsByPath(ctx, "/Teams/data"))
	folder := must(files.GetStatusByPath(ctx, "/Teams/data"))
	fmt.Println(folder.Path, "is a", folder.ObjectType)

	groups := scim.NewGroups(c)
	group := must(groups.Create(ctx, scim.Group{DisplayName: "engineers"}))
	lists, id := permissions.NewPermissions(c), fmt.Sprint(folder.ObjectId)
	check(lists.Set(ctx, permissions.PermissionsRequest{
		RequestObjectType: "directories",
		RequestObjectId:   id,
		AccessControlList: []permissions.AccessControlRequest{{GroupName: "engineers", PermissionLevel: "CAN_READ"}},
	}))
	for _, entry := range must(lists.GetByRequestObjectTypeAndRequestObjectId(ctx, "directories", id)).AccessControlList {
		fmt.Println(entry.GroupName, entry.AllPermissions[0].PermissionLevel)
	}

	compute := clusters.NewClusters(c)
	spec := clusters.CreateCluster{SparkVersion: "15.4.x-scala2.12", NodeTypeId: "m5d.xlarge", NumWorkers: 1}
	cluster := must(compute.CreateAndWait(ctx, spec))
	fmt.Println("cluster", cluster.State)

	must(compute.DeleteByClusterIdAndWait(ctx, cluster.ClusterId))
	check(compute.PermanentDeleteByClusterId(ctx, cluster.ClusterId))
	check(groups.DeleteById(ctx, group.Id))
	check(files.Delete(ctx, workspace.Delete{Path: "/Teams", Recursive: true}))
}

// Provider 1.10 made a client for each of these calls, and each client keeps its connection open.
func askWhoIAm(throwaway bool) {
	c := connect()
	for range 5 {
		if throwaway {
			c = connect()
		}
		must(scim.NewCurrentUser(c).Me(ctx))
	}
}

func assign(c *client.DatabricksClient) {
	assignments := permissions.NewWorkspaceAssignment(c)
	check(assignments.Update(ctx, permissions.UpdateWorkspaceAssignments{
		WorkspaceId: 1001,
		PrincipalId: 101,
		Permissions: []permissions.WorkspacePermission{"USER"},
	}))
	for _, it := range must(assignments.ListByWorkspaceId(ctx, 1001)).PermissionAssignments {
		fmt.Println(it.Principal.PrincipalId, it.Permissions)
	}
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
