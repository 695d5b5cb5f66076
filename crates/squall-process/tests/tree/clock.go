// A program for the tests of time skipping. It prints seconds since its start, one a line.
package main

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

var start = time.Now()

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// report prints the time at each of the given moments, by the date and not the monotonic clock.
func report(moments ...time.Duration) {
	for _, moment := range moments {
		time.Sleep(moment - time.Since(start))
		fmt.Println(time.Now().Round(0).Sub(start.Round(0)).Seconds())
	}
}

func child(arguments ...string) *exec.Cmd {
	command := exec.Command(os.Args[0], arguments...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	if err := command.Start(); err != nil {
		panic(err)
	}
	return command
}

// volley passes a byte to and fro, computing a little in between, so that both sides sleep and wake all the time.
func volley(peer net.Conn) {
	ball := make([]byte, 1)
	for range [2000]int{} {
		must(peer.Write(ball))
		sha256.Sum256(make([]byte, 8<<10))
		must(io.ReadFull(peer, ball))
	}
}

func main() {
	switch os.Args[1] {
	case "timers":
		child("more-timers")
		report(250*time.Millisecond, 30*time.Second, 90*time.Second, 24*time.Hour)
	case "more-timers":
		report(7*time.Second, 45*time.Second)
	case "spin":
		// With one core, the second timer fires only if the goroutine that the first one started is preempted.
		runtime.GOMAXPROCS(1)
		time.AfterFunc(50*time.Second, func() {
			for {
				sha256.Sum256(nil)
			}
		})
		report(50*time.Second + 30*time.Millisecond)
	case "block":
		// With one core, each worker waits behind a thread that has blocked, until the monitor hands it on.
		runtime.GOMAXPROCS(1)
		time.AfterFunc(time.Hour, func() {})
		for range [20]int{} {
			// Meanwhile another thread takes up the wait for the hour.
			if err := child("pause").Wait(); err != nil {
				panic(err)
			}
			// The monitor's naps grow long while there is work.
			for begun := time.Now(); time.Since(begun) < time.Millisecond; {
				sha256.Sum256(nil)
			}
			pipe, done := make([]int, 2), make(chan int)
			if err := syscall.Pipe(pipe); err != nil {
				panic(err)
			}
			go func() { done <- must(syscall.Write(pipe[1], []byte{0})) }()
			must(syscall.Read(pipe[0], make([]byte, 1)))
			<-done
		}
		report(0)
	case "pause":
		time.Sleep(time.Second)
	case "work":
		time.AfterFunc(time.Hour, func() {})
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		child("more-work", listener.Addr().String())
		volley(must(listener.Accept()))
		report(0)
	case "more-work":
		volley(must(net.Dial("tcp", os.Args[2])))
	case "ask":
		time.AfterFunc(time.Hour, func() {})
		volley(must(net.Dial("tcp", "127.0.0.1:4000")))
		report(0)
	}
}
