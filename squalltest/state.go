package squalltest

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
)

// `squall exec` first starts a test binary as a whole, with this variable set. Printing the variable's value and
// exiting asks it to start each test by itself instead.
func init() {
	if answer := os.Getenv("SQUALL_OFFER_ISOLATION"); answer != "" {
		fmt.Println(answer)
		os.Exit(0)
	}
}

// testState is what one test has asked for.
type testState struct {
	t testing.TB
	// The numbers of the last call and the last finding before the test.
	lastCall, lastFinding int

	mutex    sync.Mutex
	rules    []*Added
	expected []expectedFinding
}

var (
	runningMutex sync.Mutex
	running      = map[testing.TB]*testState{}
)

// stateOf returns a test's state. The first call for a test has it checked when it ends.
func stateOf(t testing.TB) *testState {
	t.Helper()
	if os.Getenv("SQUALL_URL") == "" {
		t.Skip("this test needs squall's fake clouds: run it with `squall exec -- go test`")
	}
	runningMutex.Lock()
	defer runningMutex.Unlock()
	if state := running[t]; state != nil {
		return state
	}
	var start struct {
		LastCall    int `json:"last_call"`
		LastFinding int `json:"last_finding"`
	}
	must(t, control(http.MethodPost, "tests", map[string]string{"name": t.Name()}, &start))
	// Under `squall exec` this failure is never seen, since the subtests are then run again, each by itself.
	for other := range running {
		if !isWithin(t, other) && !isWithin(other, t) {
			t.Fatalf("squall: %s is using the same fakes now: run the tests with `squall exec -- go test`, "+
				"which gives each its own, or run one at a time", other.Name())
		}
	}
	state := &testState{t: t}
	// A test that has fakes of its own answers for all that they have seen, however late it first calls this package.
	if isSubtest := strings.Contains(t.Name(), "/"); isSubtest || os.Getenv("SQUALL_ISOLATED") == "" {
		state.lastCall, state.lastFinding = start.LastCall, start.LastFinding
	}
	running[t] = state
	t.Cleanup(state.finish)
	return state
}

func isWithin(inner, outer testing.TB) bool {
	return strings.HasPrefix(inner.Name()+"/", outer.Name()+"/")
}

func (s *testState) addedRules() []*Added {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return append([]*Added(nil), s.rules...)
}

type call struct {
	Op     string
	Served bool
}

// calls returns the test's calls to these operations, or all its calls if the pattern is empty.
func (s *testState) calls(operations string) ([]call, error) {
	query := url.Values{"since": {fmt.Sprint(s.lastCall)}}
	if operations != "" {
		query.Set("on", operations)
	}
	var journal struct {
		Calls   []call
		Dropped int
	}
	err := control(http.MethodGet, "journal?"+query.Encode(), nil, &journal)
	if err == nil && operations != "" && journal.Dropped > s.lastCall {
		err = fmt.Errorf("the calls cannot be counted, as the journal has dropped the first %d", journal.Dropped)
	}
	return journal.Calls, err
}

// finish removes the test's rules, and judges what the fakes saw of it.
func (s *testState) finish() {
	s.t.Helper()
	defer func() {
		runningMutex.Lock()
		defer runningMutex.Unlock()
		delete(running, s.t)
	}()
	for _, rule := range s.addedRules() {
		rule.Remove()
	}
	if s.t.Skipped() {
		return
	}
	for _, rule := range s.addedRules() {
		rule.check()
	}
	s.checkServed()
	s.checkFindings()
}

func (s *testState) checkServed() {
	s.t.Helper()
	calls, err := s.calls("")
	must(s.t, err)
	reported := map[string]bool{}
	for _, call := range calls {
		if !call.Served && !reported[call.Op] {
			reported[call.Op] = true
			s.t.Errorf("squall: %s was not served, so the test met an error that the real cloud would not give", call.Op)
		}
	}
}
