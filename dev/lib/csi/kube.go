// A client of the API server, as its administrator.

package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const retryDelay = time.Second

type object = map[string]any

type metadata struct {
	Name, Namespace, UID, DeletionTimestamp string
	Labels, Annotations                     map[string]string
}

type client struct {
	url   string
	token string
	http  *http.Client
}

func newClient(url, pki string) (client, error) {
	ca, err := os.ReadFile(filepath.Join(pki, "ca.crt"))
	if err != nil {
		return client{}, err
	}
	tokens, err := os.ReadFile(filepath.Join(pki, "tokens.csv"))
	if err != nil {
		return client{}, err
	}
	token, _, _ := strings.Cut(string(tokens), ",")
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	return client{url: url, token: token, http: &http.Client{Transport: transport}}, nil
}

// open returns the body of a reply that is a success, or that has the status alsoFine.
func (c client) open(ctx context.Context, verb, path string, body []byte, alsoFine int) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, verb, c.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	reply, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	if reply.StatusCode < 300 || reply.StatusCode == alsoFine {
		return reply.Body, nil
	}
	defer reply.Body.Close()
	reason, _ := io.ReadAll(reply.Body)
	return nil, fmt.Errorf("%s %s: %s", verb, path, bytes.TrimSpace(reason))
}

func (c client) call(verb, path string, body []byte, alsoFine int, into any) error {
	reply, err := c.open(context.Background(), verb, path, body, alsoFine)
	if err != nil {
		return err
	}
	defer reply.Close()
	return json.NewDecoder(reply).Decode(into)
}

func (c client) get(path string, into any) error {
	return c.call(http.MethodGet, path, nil, http.StatusOK, into)
}

// create succeeds if the object is there already.
func (c client) create(path string, value object) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return c.call(http.MethodPost, path, body, http.StatusConflict, new(object))
}

// delete succeeds if the object is gone already.
func (c client) delete(path string) error {
	return c.call(http.MethodDelete, path, nil, http.StatusNotFound, new(object))
}

// watch hands over each object at path, at first and whenever it changes or is deleted.
// A watch begins by replaying every object, so a failure is tried again by starting a new one.
func watch[T any](c client, path string, handle func(T) error) {
	for {
		log.Printf("the watch of %s has ended: %v", path, watchOnce(c, path, handle))
		time.Sleep(retryDelay)
	}
}

func watchOnce[T any](c client, path string, handle func(T) error) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	reply, err := c.open(ctx, http.MethodGet, path+"?watch=true", nil, http.StatusOK)
	if err != nil {
		return err
	}
	defer reply.Close()
	events := json.NewDecoder(reply)
	for {
		var event struct{ Object T }
		if err := events.Decode(&event); err != nil {
			return err
		}
		if err := handle(event.Object); err != nil {
			log.Printf("%v; will try again", err)
			// Until then, the other objects are served.
			time.AfterFunc(5*retryDelay, cancel)
		}
	}
}
