package squalltest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"testing"
)

// Added is a rule that a test has added.
type Added struct {
	t    testing.TB
	name string
	body any

	mutex sync.Mutex
	// What the rule had done when it was removed. It is nil until then.
	final *tally
}

type tally struct {
	Name           string
	Matched, Fired int
	// The rule's keys, under the name of its table.
	Rule map[string]struct{ Optional bool }
}

// Matched counts the writes that a lag held, the calls that a fault or a limit saw, or the credentials that were issued.
func (a *Added) Matched() int {
	a.t.Helper()
	return a.tally().Matched
}

// Fired counts the stale reads, the faults that struck, or the credentials that were refused.
func (a *Added) Fired() int {
	a.t.Helper()
	return a.tally().Fired
}

// Remove ends the rule before the test does. It must still have matched.
func (a *Added) Remove() {
	a.t.Helper()
	last := a.tally()
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.final == nil {
		a.final = &last
		must(a.t, control(http.MethodDelete, "rules/"+url.PathEscape(a.name), nil, nil))
	}
}

func (a *Added) tally() tally {
	a.t.Helper()
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.final != nil {
		return *a.final
	}
	var reply struct{ Rules []tally }
	must(a.t, control(http.MethodGet, "rules", nil, &reply))
	for _, rule := range reply.Rules {
		if rule.Name == a.name {
			return rule
		}
	}
	must(a.t, fmt.Errorf("the rule `%s` is gone: something else has removed it, or reset the fakes", a.name))
	return tally{}
}

// check fails the test if the rule never matched.
func (a *Added) check() {
	a.t.Helper()
	tally := a.tally()
	written, _ := json.Marshal(a.body)
	for _, keys := range tally.Rule {
		switch {
		case keys.Optional:
		case tally.Matched == 0:
			a.t.Errorf("squall: the rule %s never matched, so the test shows nothing about it (Optional allows that)", written)
		case tally.Fired == 0:
			a.t.Logf("squall: the rule %s matched, and never fired", written)
		}
	}
}
