package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
	"github.com/mqttaudit/emqx-audit/pkg/dev/host"
	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

func main() {
	port := flag.Int("port", 3300, "the port on "+testdb.Host+", or 0 for any that is free")
	page := flag.String("page", "", "the folder that holds the bundled page")
	flag.Parse()
	if err := run(*port, *page); err != nil {
		log.Fatal(err)
	}
}

func run(port int, page string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(testdb.Host, strconv.Itoa(port)))
	if err != nil {
		return fmt.Errorf("%w: choose another port with `npm run preview -- -port 3301`", err)
	}
	defer listener.Close()

	running, err := host.Start(filepath.Join("dist", fmt.Sprintf("gpx_emqx_audit_%s_%s", runtime.GOOS, runtime.GOARCH)))
	if err != nil {
		return fmt.Errorf("%w: build it with `go tool mage build`", err)
	}
	defer running.Stop()

	engine, err := testdb.Start(ctx)
	if err != nil {
		return err
	}
	defer engine.Stop()
	// A delivery is pending for a minute, so the recording must be older than that.
	recorded := recording.Load(time.Now().Add(-2 * time.Minute))
	database, err := engine.CreateDatabase(ctx, "public", append(recorded.Layouts(), withOddNames(recorded.FullLink))...)
	if err != nil {
		return err
	}

	simulated, week, err := fleet.CreateWeek(ctx, engine, time.Now().UnixMilli())
	if err != nil {
		return err
	}

	routes := newAPI(running, database.Settings(nil)).routes()
	routes.HandleFunc("GET /api/demo", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, map[string]any{
			"from": recorded.From.UnixMilli(), "to": recorded.To.UnixMilli(), "password": database.Config().Password, "oddNames": oddNames,
			"simulated": map[string]any{"database": simulated.Name, "from": week.To - time.Hour.Milliseconds(), "to": week.To},
		})
	})
	(&firstDay{server: engine, events: recorded.Recommended.Rows}).addRoutes(routes)
	routes.Handle("GET /dist/", http.StripPrefix("/dist", http.FileServer(http.Dir("dist"))))
	routes.Handle("GET /public/", http.FileServer(http.Dir(page)))
	routes.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, filepath.Join(page, "index.html")) })

	server := &http.Server{Handler: onlyFrom(listener.Addr().String(), routes), ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	fmt.Printf("The preview, which is not Grafana, is at http://%s (Ctrl+C stops it)\n", listener.Addr())
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// onlyFrom keeps other sites in the developer's browser out, since the preview has no login.
func onlyFrom(address string, next http.Handler) http.Handler {
	_, port, _ := net.SplitHostPort(address)
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != address && r.Host != "localhost:"+port {
			http.Error(w, "Open the preview at http://"+address, http.StatusForbidden)
			return
		}
		w.Header().Set("Cache-Control", "no-cache")
		next.ServeHTTP(w, r)
	}))
}
