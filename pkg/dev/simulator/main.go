package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	broker := flag.String("broker", "127.0.0.1:1883", "the broker's host and port")
	name := flag.String("cast", "fleet", "whom to play: fleet or outsiders")
	flag.Parse()

	cast, ok := casts[*name]
	if !ok {
		log.Fatalf("There is no cast %q: choose fleet or outsiders.", *name)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	log.Printf("Playing %d clients against %s until interrupted.", len(cast), *broker)
	stage{broker: *broker, second: time.Second, logf: log.Printf}.play(ctx, cast)
}
