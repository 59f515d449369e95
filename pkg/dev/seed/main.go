// Command seed loads the recording into the database of docker-compose.yaml, beside the broker's own table. It stops
// if it has been run before.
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

	tables := recording.Load(time.Now()).Layouts()
	for i := range tables {
		tables[i].Name = "recorded_" + tables[i].Name
	}
	ctx := context.Background()
	database, err := testdb.Attach(ctx, *port, *password)
	if err == nil {
		err = database.Create(ctx, tables...)
	}
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("The recording is loaded. It ended about a minute ago. Type %s into a dashboard's Table box to see it.", tables[0].Name)
}
