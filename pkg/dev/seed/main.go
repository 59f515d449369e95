// Command seed loads the recording into the database of docker-compose.yaml. It stops if a table exists already.
package main

import (
	"context"
	"flag"
	"log"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

func main() {
	port := flag.Int("port", 4003, "the database's port on "+testdb.Host)
	password := flag.String("password", "audit-demo", "the password of the user audit")
	flag.Parse()

	ctx := context.Background()
	database, err := testdb.Attach(ctx, *port, *password)
	if err == nil {
		err = database.Create(ctx, recording.Load(time.Now()).Layouts()...)
	}
	if err != nil {
		log.Fatal(err)
	}
	log.Println("The recording is loaded. It ended about a minute ago.")
}
