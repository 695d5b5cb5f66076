//go:build ignore

// A stand-in for a client that leaves Nagle's algorithm on, and sends a request's head and body apart.
package main

import (
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"time"
)

func dial(network, address string) (net.Conn, error) {
	connection, err := net.Dial(network, address)
	if err != nil {
		return nil, err
	}
	return connection, connection.(*net.TCPConn).SetNoDelay(false)
}

func main() {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, Dial: dial}
	client := http.Client{Transport: transport, Timeout: time.Minute}
	for range 30 {
		body := io.MultiReader(strings.NewReader("a"), strings.NewReader("b"))
		reply, err := client.Post("https://api.example.com/echo", "text/plain", body)
		if err != nil {
			log.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, reply.Body)
		reply.Body.Close()
	}
}
