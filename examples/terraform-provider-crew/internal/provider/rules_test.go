package provider

import (
	"os"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"squall.test/squalltest"
)

const (
	create = "databricks.scim.CreateGroup"
	get    = "databricks.scim.GetGroup"
	remove = "databricks.scim.DeleteGroup"
)

// Each case runs at the same time as the others, makes a group of the same name, and counts its calls exactly. So it
// would fail if it felt the rule of another.
func TestAccUnderRules(t *testing.T) {
	cases := map[string]struct {
		rule             squalltest.Rule
		failure, finding string
		// How often the rule fires, and how many calls there are of each kind.
		fired, creates, gets, deletes int
	}{
		"one stale read": {
			rule:  squalltest.Lag{Object: group, Reads: 1},
			fired: 1, creates: 1, gets: 3, deletes: 1,
		},
		"five stale reads": {
			rule:  squalltest.Lag{Object: group, Reads: 5},
			fired: 5, creates: 1, gets: 7, deletes: 1,
		},
		"only lists lag": {
			rule:  squalltest.Lag{Object: group, SeenBy: "databricks.scim.ListGroups", Delay: time.Hour},
			fired: 0, creates: 1, gets: 2, deletes: 1,
		},
		"stale fault": {
			rule:  squalltest.Fault{On: get, Do: "stale", Times: 2},
			fired: 2, creates: 1, gets: 4, deletes: 1,
		},
		"throttled create": {
			rule:  squalltest.Fault{On: create, Do: "throttle", Times: 2},
			fired: 2, creates: 3, gets: 2, deletes: 1,
		},
		"throttled read": {
			rule:  squalltest.Fault{On: get, Do: "throttle", Times: 3},
			fired: 3, creates: 1, gets: 5, deletes: 1,
		},
		"throttled delete": {
			rule:  squalltest.Fault{On: remove, Do: "throttle", Times: 4},
			fired: 4, creates: 1, gets: 2, deletes: 5,
		},
		"throttled by name": {
			rule:  squalltest.Fault{On: create, Match: map[string]any{"displayName": "pil*"}, Do: "throttle", Times: 5},
			fired: 5, creates: 6, gets: 2, deletes: 1,
		},
		"slow create": {
			rule:  squalltest.Fault{On: create, Do: "delay", Duration: 30 * time.Second},
			fired: 1, creates: 1, gets: 2, deletes: 1,
		},
		"slow reads": {
			rule:  squalltest.Fault{On: get, Do: "delay", Duration: 45 * time.Second},
			fired: 2, creates: 1, gets: 2, deletes: 1,
		},
		"refused create": {
			rule:    squalltest.Fault{On: create, Do: "error", Status: 403, Message: "not today"},
			failure: "not today",
			fired:   1, creates: 1,
		},
		"refused read": {
			rule:    squalltest.Fault{On: get, Do: "error", Status: 403, Times: 1},
			failure: "cannot read after create",
			fired:   1, creates: 1, gets: 1, deletes: 1,
		},
		"closed connection": {
			rule:    squalltest.Fault{On: create, Do: "eof"},
			failure: "cannot create",
			fired:   1, creates: 1,
		},
		"lost reply": {
			rule:    squalltest.Fault{On: create, Do: "eof", AfterWrite: true},
			failure: "cannot create", finding: "orphan " + group,
			fired: 1, creates: 1,
		},
		"generous rate": {
			rule:  squalltest.Limit{On: "databricks.scim.*", Rate: "4/h"},
			fired: 0, creates: 1, gets: 2, deletes: 1,
		},
		"expired token": {
			rule:    squalltest.Token{Kind: "databricks.pat", RejectedAfter: time.Minute},
			failure: "cannot create",
			fired:   1, creates: 1,
		},
	}
	for name, want := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rule := squalltest.Add(t, want.rule)
			if token, isToken := want.rule.(squalltest.Token); isToken {
				// t.Setenv refuses a parallel test, but squall has given this one a process of its own.
				os.Setenv("DATABRICKS_TOKEN", squalltest.IssueToken(t, token.Kind))
				squalltest.Advance(t, token.RejectedAfter+time.Second)
			}
			if want.finding != "" {
				squalltest.ExpectFinding(t, want.finding)
			}
			resource.Test(t, groupTest(UntilVisible, want.failure))

			got := [4]int{rule.Fired(), squalltest.Calls(t, create), squalltest.Calls(t, get), squalltest.Calls(t, remove)}
			if want := [4]int{want.fired, want.creates, want.gets, want.deletes}; got != want {
				t.Errorf("the rule's firings, the creates, the gets and the deletes are %v, and not %v", got, want)
			}
		})
	}
}
