// Package squalltest makes a fake cloud misbehave for one Go test.
//
//	func TestAccGroup_lag(t *testing.T) {
//		squalltest.Add(t, squalltest.Lag{Object: "databricks.scim.group", Delay: time.Minute})
//		resource.ParallelTest(t, ...)
//	}
//
// Run the test with `squall exec -- go test`. Anywhere else it is skipped, so it never reaches a real cloud.
//
// When a test that has called this package ends, its rules are removed. The test fails if one of them never matched,
// if a call was not served, or if it left a finding that [ExpectFinding] did not name.
//
// `squall exec` gives each test of a package that imports this one its own process, fakes and clock. So tests that run
// in parallel do not feel one another's rules.
package squalltest

import (
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"
)

// Require skips the test outside squall, and has it checked when it ends. Every other function does so too.
func Require(t testing.TB) {
	t.Helper()
	stateOf(t)
}

// Add puts a rule in force until the test ends.
func Add(t testing.TB, rule Rule) *Added {
	t.Helper()
	state := stateOf(t)
	body := rule.body()
	var reply struct{ Name string }
	must(t, control(http.MethodPost, "rules", body, &reply))
	added := &Added{t: t, name: reply.Name, body: body}
	state.mutex.Lock()
	defer state.mutex.Unlock()
	state.rules = append(state.rules, added)
	return added
}

// Calm removes the test's rules that have these names, or with no name all that it has added so far. Every view at
// once sees what a lag was holding back.
func Calm(t testing.TB, names ...string) {
	t.Helper()
	rules := stateOf(t).addedRules()
	for _, name := range names {
		if !slices.ContainsFunc(rules, func(rule *Added) bool { return rule.name == name }) {
			t.Fatalf("squall: the test has added no rule named %q", name)
		}
	}
	for _, rule := range rules {
		if len(names) == 0 || slices.Contains(names, rule.name) {
			rule.Remove()
		}
	}
}

// Calls counts the test's calls to these operations. A subtest's are counted from when it first used this package.
// The pattern is that of a [Fault]'s On, and a name that squall does not know fails the test.
func Calls(t testing.TB, operations string) int {
	t.Helper()
	calls, err := stateOf(t).calls(operations)
	must(t, err)
	return len(calls)
}

// Advance moves the simulated clock on, which ends lags and lets tokens expire.
func Advance(t testing.TB, by time.Duration) {
	t.Helper()
	stateOf(t)
	must(t, control(http.MethodPost, "clock", map[string]string{"advance": by.String()}, nil))
}

// Given makes an object that every view sees at once, and returns it. The fields are those of a scenario's [[given]].
func Given(t testing.TB, kind string, fields map[string]any) map[string]any {
	t.Helper()
	stateOf(t)
	body := map[string]any{"object": kind}
	for name, value := range fields {
		body[name] = value
	}
	var object map[string]any
	must(t, control(http.MethodPost, "objects", body, &object))
	return object
}

// IssueToken returns a fresh credential of this kind, under the [Token] rules that are in force.
func IssueToken(t testing.TB, kind string) string {
	t.Helper()
	stateOf(t)
	var reply struct{ Token string }
	must(t, control(http.MethodPost, "tokens/"+url.PathEscape(kind), nil, &reply))
	return reply.Token
}
