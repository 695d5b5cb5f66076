// The tests that go_module.rs runs. Those whose names start with TestBad must fail.
package it

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"squall.test/squalltest"
)

const (
	groups = "/api/2.0/preview/scim/v2/Groups"
	list   = "databricks.scim.ListGroups"
)

func status(t *testing.T, path string) int {
	request, _ := http.NewRequest(http.MethodGet, os.Getenv("DATABRICKS_HOST")+path, nil)
	request.Header.Set("Authorization", "Bearer "+os.Getenv("DATABRICKS_TOKEN"))
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	return reply.StatusCode
}

func expect(t *testing.T, got, want int) {
	t.Helper()
	if got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}

// failsWith sleeps while its rule is in force, so that a test beside it would meet the rule.
func failsWith(t *testing.T, code int) {
	t.Parallel()
	squalltest.Add(t, squalltest.Fault{On: list, Do: "error", Status: code})
	time.Sleep(time.Minute)
	expect(t, status(t, groups), code)
	expect(t, squalltest.Calls(t, list), 1)
}

func TestGoodFirst(t *testing.T)  { failsWith(t, 500) }
func TestGoodSecond(t *testing.T) { failsWith(t, 502) }

func TestGoodSubtests(t *testing.T) {
	t.Run("a (b)", func(t *testing.T) { failsWith(t, 503) })
	t.Run("c/d", func(t *testing.T) { failsWith(t, 504) })
}

func TestGoodCleanup(t *testing.T) {
	t.Run("with", func(t *testing.T) {
		squalltest.Add(t, squalltest.Limit{On: list, Rate: "1/h"})
		expect(t, status(t, groups), 200)
		expect(t, status(t, groups), 429)
	})
	expect(t, status(t, groups), 200)
	expect(t, squalltest.Calls(t, list), 3)
}

func TestGoodClock(t *testing.T) {
	squalltest.Add(t, squalltest.Token{Kind: "databricks.pat", RejectedAfter: 90*time.Minute + 500*time.Millisecond})
	t.Setenv("DATABRICKS_TOKEN", squalltest.IssueToken(t, "databricks.pat"))
	given := squalltest.Given(t, "databricks.scim.group", map[string]any{"display_name": "pilots"})
	squalltest.Advance(t, time.Hour)
	expect(t, status(t, groups+"/"+given["id"].(string)), 200)
	squalltest.Advance(t, time.Hour)
	expect(t, status(t, groups), 403)
}

func TestGoodOptional(t *testing.T) {
	squalltest.Add(t, squalltest.Lag{Object: "aws.iam.role", DelayUpTo: time.Minute, Optional: true})
	squalltest.Add(t, squalltest.Lag{Object: "aws.iam.user", Delays: []time.Duration{time.Second, 0}, Optional: true})
}

func TestGoodOrphan(t *testing.T) {
	squalltest.ExpectFinding(t, "orphan azure.graph.application")
	loseAnApplication(t)
}

func TestBadOrphan(t *testing.T) { loseAnApplication(t) }

func loseAnApplication(t *testing.T) {
	squalltest.Add(t, squalltest.Fault{On: "azure.graph.CreateApplication", Do: "eof", AfterWrite: true})
	terraform(t, `resource "azuread_application" "it" { display_name = "it" }`, "init", "apply -auto-approve")
}

func terraform(t *testing.T, config string, commands ...string) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "main.tf"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, words := range commands {
		command := exec.Command(os.Getenv("TF_ACC_TERRAFORM_PATH"), strings.Fields(words)...)
		command.Dir = folder
		output, _ := command.CombinedOutput()
		t.Log(string(output))
	}
}

func TestBadUnmatched(t *testing.T) {
	squalltest.Add(t, squalltest.Lag{Object: "aws.iam.role", Delay: time.Minute})
}

func TestBadMisspelt(t *testing.T) {
	squalltest.Add(t, squalltest.Fault{On: "databricks.scim.ListGrops", Do: "eof"})
}

func TestBadNoFinding(t *testing.T) { squalltest.ExpectFinding(t, "ghost") }

func TestBadUnserved(t *testing.T) {
	squalltest.Require(t)
	status(t, "/api/9.9/nothing")
}

func TestBadPanic(t *testing.T) { panic("on purpose") }

// The rest do not call the module.

func TestPlainUnserved(t *testing.T) { status(t, "/api/9.9/nothing") }
func TestPlainSkipped(t *testing.T)  { t.Skip("no licence") }

func TestPlainUnknownProvider(t *testing.T) {
	terraform(t, `terraform {
	  required_providers { widgets = { source = "acme/widgets" } }
	}`, "init")
}

func TestPlainLocation(t *testing.T) { t.Log("location:", os.Getenv("ARM_TEST_LOCATION")) }
