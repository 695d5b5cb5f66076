package squalltest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"testing"
)

// The client passes by any proxy. It has no time limit, which the simulated clock would count.
var client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// control calls a route of squall's control API, and decodes its answer into reply, unless that is nil.
func control(method, route string, body, reply any) error {
	var sent []byte
	if body != nil {
		var err error
		if sent, err = json.Marshal(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequest(method, os.Getenv("SQUALL_URL")+"/_squall/"+route, bytes.NewReader(sent))
	if err != nil {
		return err
	}
	if token := os.Getenv("SQUALL_TOKEN"); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("no squall answers at SQUALL_URL: %w", err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode >= 400:
		return fmt.Errorf("%s %s %s was refused: %s", method, route, sent, reason(answer))
	case reply == nil:
		return nil
	}
	return json.Unmarshal(answer, reply)
}

func reason(answer []byte) string {
	var refusal struct{ Error, At string }
	switch err := json.Unmarshal(answer, &refusal); {
	case err != nil || refusal.Error == "":
		return string(answer)
	case refusal.At == "":
		return refusal.Error
	}
	return fmt.Sprintf("%s (at `%s`)", refusal.Error, refusal.At)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("squall: %v", err)
	}
}
