package provider

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/databricks/databricks-sdk-go/apierr"
)

const badgesURL = "https://badges.example.com/v1/badges"

// badges live in an invented JSON API. A scenario's [[collection]] serves it.
type badges struct{}

type badge struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
}

func (badges) create(ctx context.Context, name string) (string, error) {
	body, err := json.Marshal(badge{Name: name})
	if err != nil {
		return "", err
	}
	made, err := callBadges(ctx, http.MethodPost, "", bytes.NewReader(body))
	return made.ID, err
}

func (badges) get(ctx context.Context, id string) (string, error) {
	found, err := callBadges(ctx, http.MethodGet, "/"+url.PathEscape(id), nil)
	return found.Name, err
}

func (badges) delete(ctx context.Context, id string) error {
	_, err := callBadges(ctx, http.MethodDelete, "/"+url.PathEscape(id), nil)
	return err
}

func callBadges(ctx context.Context, method, path string, body io.Reader) (reply badge, err error) {
	request, err := http.NewRequestWithContext(ctx, method, badgesURL+path, body)
	if err != nil {
		return reply, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusNotFound:
		err = fmt.Errorf("no such badge: %w", apierr.ErrNotFound)
	case response.StatusCode >= 400:
		err = fmt.Errorf("%s of a badge: %s", method, response.Status)
	case response.StatusCode != http.StatusNoContent:
		err = json.NewDecoder(response.Body).Decode(&reply)
	}
	return reply, err
}
