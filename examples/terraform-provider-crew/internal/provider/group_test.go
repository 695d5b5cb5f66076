package provider

import (
	"regexp"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"squall.test/squalltest"
)

const group = "databricks.scim.group"

// newGroupsLag hides each new group for 15 minutes.
var newGroupsLag = squalltest.Lag{Object: group, Writes: []string{"create"}, Delay: 15 * time.Minute}

// groupTest makes a group and destroys it. If failure is not empty, the apply must fail with that text.
func groupTest(readBack ReadBack, failure string) resource.TestCase {
	step := resource.TestStep{
		Config: `resource "crew_group" "pilots" { name = "pilots" }`,
		Check:  resource.TestCheckResourceAttr("crew_group.pilots", "name", "pilots"),
	}
	if failure != "" {
		step.ExpectError = regexp.MustCompile(failure)
	}
	return resource.TestCase{
		ProviderFactories: map[string]func() (*schema.Provider, error){
			"crew": func() (*schema.Provider, error) { return New(readBack), nil },
		},
		Steps: []resource.TestStep{step},
	}
}

func TestAccGroupOutwaitsTheLag(t *testing.T) {
	squalltest.Add(t, newGroupsLag)
	start := time.Now()
	resource.ParallelTest(t, groupTest(UntilVisible, ""))
	if waited := time.Since(start); waited < 15*time.Minute {
		t.Errorf("the group was seen after %v, so the lag was not met", waited)
	}
}

func TestAccGroupFailedBeforeTheFix(t *testing.T) {
	squalltest.Add(t, newGroupsLag)
	resource.ParallelTest(t, groupTest(Once, "cannot read after create"))
}
