package squalltest

import (
	"encoding/json"
	"reflect"
	"strings"
	"time"
	"unicode"
)

// Rule is a [Lag], a [Fault], a [Limit], a [Token] or a [JSON].
//
// Each field is the key of the same name in a scenario's table, and a field that is zero is left out. `squall list`
// prints the names of operations, objects and tokens. These fields are in every rule:
//
//   - Name is what reports call the rule. The seeded draws of a range or a chance depend on it.
//   - After and Until start and end the rule so long after its first match.
//   - Optional lets the test pass even if the rule never matches.
type Rule interface {
	// body returns the rule as the control API takes it.
	body() any
}

// Lag makes reads see writes late. It needs one of Delay, Delays and Reads.
type Lag struct {
	Object    string          // the kinds of object whose writes lag
	SeenBy    string          // the operations or views that lag; all if it is empty
	Writes    []string        // any of "create", "update" and "delete"; all if it is empty
	Delay     time.Duration   // how late
	DelayUpTo time.Duration   // makes Delay the start of a range, which is drawn for each replica
	Delays    []time.Duration // how late each replica is
	Reads     int             // each write is missed by so many reads
	Replicas  int             // how many replicas answer
	Route     string          // how a call is given to a replica: "random" or "round-robin"

	Name         string
	After, Until time.Duration
	Optional     bool
}

// Fault makes calls go wrong.
type Fault struct {
	On         string         // the operations, or "METHOD host/path"
	Do         string         // eof, reset, truncate, stall, delay, error, throttle, stale, rewrite, interrupt or kill
	Match      map[string]any // globs for parameters that the call must have, by dotted path
	Connection string         // "fresh" or "reused"
	Skip       int            // lets so many calls through first
	Times      int            // strikes so many times at most
	Every      int            // strikes every so-manieth call
	Chance     float64        // strikes with this probability
	Per        string         // what is counted by: "rule" or "object"

	AfterWrite bool              // the call takes effect before the fault strikes
	Duration   time.Duration     // of a stall, a delay or an interrupt
	Status     int               // of an error or a throttle
	Code       string            // of an error or a throttle
	Message    string            // of an error or a throttle
	Body       string            // in place of Code and Message
	Headers    map[string]string // added to the reply
	Set        map[string]any    // the fields that a rewrite changes
	Unset      []string          // the fields that a rewrite removes

	Name         string
	After, Until time.Duration
	Optional     bool
}

// Limit makes the calls past a limit go wrong. It needs one of Rate, InFlight and Connections.
type Limit struct {
	On          string        // the operations, or "METHOD host/path"
	Rate        string        // so many calls in a period, such as "5/s" or "100/10m"
	InFlight    int           // so many calls unanswered at once
	Latency     time.Duration // how long each call under InFlight takes
	Connections int           // so many connections open at once
	Do          string        // what happens to the excess; "throttle" if it is empty

	// These are as in a Fault.
	AfterWrite          bool
	Duration            time.Duration
	Status              int
	Code, Message, Body string
	Headers             map[string]string
	Set                 map[string]any
	Unset               []string

	Name         string
	After, Until time.Duration
	Optional     bool
}

// Token changes how long the credentials that are issued from now on last.
type Token struct {
	Kind          string        // the kind of credential
	Lifetime      time.Duration // what the issuer advertises
	RejectedAfter time.Duration // when the service refuses it, whatever was advertised
	Skew          time.Duration // how far the service's clock is ahead of the client's

	Name         string
	After, Until time.Duration
	Optional     bool
}

// JSON is any rule as the control API takes it, such as `{"stub": {"on": "GET api.example.com/me", "status": 204}}`.
type JSON string

func (rule JSON) body() any  { return json.RawMessage(rule) }
func (rule Fault) body() any { return map[string]any{"fault": keysOf(rule)} }
func (rule Limit) body() any { return map[string]any{"limit": keysOf(rule)} }
func (rule Token) body() any { return map[string]any{"token": keysOf(rule)} }

func (rule Lag) body() any {
	keys := keysOf(rule)
	// If a field cannot become `delay` it keeps its own name, which squall refuses.
	if rule.DelayUpTo != 0 {
		keys["delay"] = rule.Delay.String() + ".." + rule.DelayUpTo.String()
		delete(keys, "delay_up_to")
	}
	if len(rule.Delays) > 0 && keys["delay"] == nil {
		keys["delay"] = keys["delays"]
		delete(keys, "delays")
	}
	return map[string]any{"lag": keys}
}

// keysOf returns the fields of a rule that are not zero, under the names that a scenario has for them.
func keysOf(rule any) map[string]any {
	keys := map[string]any{}
	fields := reflect.ValueOf(rule)
	for index := 0; index < fields.NumField(); index++ {
		if field := fields.Field(index); !field.IsZero() {
			keys[snakeCase(fields.Type().Field(index).Name)] = encoded(field.Interface())
		}
	}
	return keys
}

func encoded(value any) any {
	switch value := value.(type) {
	case time.Duration:
		return value.String()
	case []time.Duration:
		texts := make([]string, len(value))
		for index, duration := range value {
			texts[index] = duration.String()
		}
		return texts
	}
	return value
}

func snakeCase(name string) string {
	var snake strings.Builder
	for index, letter := range name {
		if index > 0 && unicode.IsUpper(letter) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(letter))
	}
	return snake.String()
}
