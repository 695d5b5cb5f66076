// A stand-in for the Databricks provider, on the SDK that its release 1.128.0 uses.
// It reads its host and credentials from the environment.
package main

import (
	"context"
	"fmt"
	"net/http"
	"os"

	"github.com/databricks/databricks-sdk-go/client"
	"github.com/databricks/databricks-sdk-go/config"
	"github.com/databricks/databricks-sdk-go/logger"
	"github.com/databricks/databricks-sdk-go/service/compute"
	"github.com/databricks/databricks-sdk-go/service/iam"
	"github.com/databricks/databricks-sdk-go/service/workspace"
)

var ctx = context.Background()

func main() {
	logger.DefaultLogger = &logger.SimpleLogger{Level: logger.LevelError}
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
	fmt.Println("I am", must(iam.NewCurrentUser(c).Me(ctx, iam.MeRequest{})).UserName)

	files := workspace.NewWorkspace(c)
	check(files.MkdirsByPath(ctx, "/Teams/data"))
	folder := must(files.GetStatusByPath(ctx, "/Teams/data"))
	fmt.Println(folder.Path, "is a", folder.ObjectType)

	groups := iam.NewGroupsV2(c)
	group := must(groups.Create(ctx, iam.CreateGroupRequest{DisplayName: "engineers"}))
	lists, id := iam.NewPermissions(c), fmt.Sprint(folder.ObjectId)
	must(lists.Set(ctx, iam.SetObjectPermissions{
		RequestObjectType: "directories",
		RequestObjectId:   id,
		AccessControlList: []iam.AccessControlRequest{{GroupName: "engineers", PermissionLevel: "CAN_READ"}},
	}))
	for _, entry := range must(lists.GetByRequestObjectTypeAndRequestObjectId(ctx, "directories", id)).AccessControlList {
		fmt.Println(entry.GroupName, entry.AllPermissions[0].PermissionLevel)
	}

	clusters := compute.NewClusters(c)
	spec := compute.CreateCluster{SparkVersion: "15.4.x-scala2.12", NodeTypeId: "m5d.xlarge", NumWorkers: 1}
	cluster := must(must(clusters.Create(ctx, spec)).Get())
	fmt.Println("cluster", cluster.State)

	must(clusters.DeleteByClusterIdAndWait(ctx, cluster.ClusterId))
	check(clusters.PermanentDeleteByClusterId(ctx, cluster.ClusterId))
	check(groups.Delete(ctx, iam.DeleteGroupRequest{Id: group.Id}))
	check(files.Delete(ctx, workspace.Delete{Path: "/Teams", Recursive: true}))
}

// Provider 1.10 made a client for each of these calls, and each client keeps its connection open.
// This SDK's clients share one pool, so each is handed its own.
func askWhoIAm(throwaway bool) {
	c := connect()
	for range 5 {
		if throwaway {
			pool := http.DefaultTransport.(*http.Transport).Clone()
			c = must(client.New(&config.Config{HTTPTransport: pool}))
		}
		must(iam.NewCurrentUser(c).Me(ctx, iam.MeRequest{}))
	}
}

func assign(c *client.DatabricksClient) {
	assignments := iam.NewWorkspaceAssignment(c)
	must(assignments.Update(ctx, iam.UpdateWorkspaceAssignments{
		WorkspaceId: 1001,
		PrincipalId: 101,
		Permissions: []iam.WorkspacePermission{"USER"},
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
