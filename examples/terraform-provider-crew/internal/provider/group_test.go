package provider

import (
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
)

// lagGroups hides each new group for 15 minutes, until the test ends.
func lagGroups(t *testing.T) {
	control(t, "rules", `{"lag": {"object": "databricks.scim.group", "writes": "create", "delay": "15m"}}`)
	t.Cleanup(func() { control(t, "reset", "") })
}

// control posts to squall's control API.
func control(t *testing.T, route, body string) {
	t.Helper()
	squall := os.Getenv("SQUALL_URL")
	if squall == "" {
		t.Fatal("this test needs the fakes: run `squall exec -- go test ./...`")
	}
	response, err := http.Post(squall+"/_squall/"+route, "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if reply, _ := io.ReadAll(response.Body); response.StatusCode >= 400 {
		t.Fatalf("squall refused %s: %s", body, reply)
	}
}

func groupTest(readBack ReadBack, step resource.TestStep) resource.TestCase {
	step.Config = `resource "crew_group" "pilots" { name = "pilots" }`
	return resource.TestCase{
		ProviderFactories: map[string]func() (*schema.Provider, error){
			"crew": func() (*schema.Provider, error) { return New(readBack), nil },
		},
		Steps: []resource.TestStep{step},
	}
}

func TestAccGroupOutwaitsTheLag(t *testing.T) {
	lagGroups(t)
	start := time.Now()
	resource.Test(t, groupTest(UntilVisible, resource.TestStep{
		Check: resource.TestCheckResourceAttr("crew_group.pilots", "name", "pilots"),
	}))
	if waited := time.Since(start); waited < 15*time.Minute {
		t.Errorf("the group was seen after %v, so the lag was not met", waited)
	}
}

func TestAccGroupFailedBeforeTheFix(t *testing.T) {
	lagGroups(t)
	resource.Test(t, groupTest(Once, resource.TestStep{ExpectError: regexp.MustCompile("cannot read after create")}))
}
