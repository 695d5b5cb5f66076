package squalltest

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Finding is a bug that an exit code misses, such as an object that the provider made and that no state has.
type Finding struct {
	// Number counts the findings of the fakes, from 1.
	Number int
	// Kind is orphan, duplicate, ghost, write-during-plan or retry-storm.
	Kind string
	// Object is the key of a cloud object, or an operation.
	Object string
	// Detail says what was seen.
	Detail string
	// Advisory says that the finding fails no test.
	Advisory bool
}

func (f Finding) String() string {
	return fmt.Sprintf("%s %s: %s", f.Kind, f.Object, f.Detail)
}

// ExpectFinding says that the test must leave a finding, and may leave any number like it. It is written as in a
// scenario: a kind, such as "orphan", or a kind and a glob for the object or its kind, such as "orphan aws.iam.role".
func ExpectFinding(t testing.TB, finding string) {
	t.Helper()
	state := stateOf(t)
	kind, glob, _ := strings.Cut(strings.TrimSpace(finding), " ")
	if glob = strings.TrimSpace(glob); glob == "" {
		glob = "*"
	}
	pattern := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(glob))
	state.mutex.Lock()
	defer state.mutex.Unlock()
	state.expected = append(state.expected, expectedFinding{finding, kind, regexp.MustCompile("^" + pattern + "(/.*)?$")})
}

// Findings returns the findings that the test has left so far. squall looks for them after each terraform command.
func Findings(t testing.TB) []Finding {
	t.Helper()
	findings, _ := stateOf(t).findings()
	return findings
}

type expectedFinding struct {
	written, kind string
	object        *regexp.Regexp
}

func (s *testState) findings() (findings []Finding, checked bool) {
	s.t.Helper()
	var reply struct {
		Checked  bool
		Findings []Finding
	}
	must(s.t, control(http.MethodGet, fmt.Sprint("findings?since=", s.lastFinding), nil, &reply))
	return reply.Findings, reply.Checked
}

// expectations returns what the test expects, and what the tests that it is part of expect.
func (s *testState) expectations() (own, inherited []expectedFinding) {
	runningMutex.Lock()
	defer runningMutex.Unlock()
	for t, state := range running {
		state.mutex.Lock()
		if state == s {
			own = append(own, state.expected...)
		} else if isWithin(s.t, t) {
			inherited = append(inherited, state.expected...)
		}
		state.mutex.Unlock()
	}
	return own, inherited
}

func (e expectedFinding) covers(finding Finding) bool {
	return e.kind == finding.Kind && e.object.MatchString(finding.Object)
}

func (s *testState) checkFindings() {
	s.t.Helper()
	findings, checked := s.findings()
	own, inherited := s.expectations()
	if !checked {
		report := s.t.Log
		if len(own) > 0 {
			report = s.t.Error
		}
		report("squall: findings were not checked, which needs `squall exec` on a host that has its file guard")
		return
	}
	for _, expected := range own {
		if !slices.ContainsFunc(findings, expected.covers) {
			s.t.Errorf("squall: expected the finding `%s`, but the test left %v", expected.written, findings)
		}
	}
	for _, finding := range findings {
		covers := func(expected expectedFinding) bool { return expected.covers(finding) }
		switch {
		case slices.ContainsFunc(own, covers):
			// `squall exec` need not report it either.
			must(s.t, control(http.MethodDelete, fmt.Sprint("findings/", finding.Number), nil, nil))
		case slices.ContainsFunc(inherited, covers):
		case finding.Advisory:
			s.t.Logf("squall: %v", finding)
		default:
			s.t.Errorf("squall: the test left a finding that it does not expect: %v", finding)
		}
	}
}
