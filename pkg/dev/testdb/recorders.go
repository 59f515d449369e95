package testdb

import (
	"os"
	"sync"

	"github.com/grafana/grafana-plugin-sdk-go/backend"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/dev/journal"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

// recorders holds a journal's recorder for each database, if a journal is being kept.
var recorders sync.Map

// recorderKey can be read from a data source's settings, even if its host is a proxy and its login another.
type recorderKey struct {
	port     int64
	database string
}

func (d Database) recorderKey() recorderKey { return recorderKey{int64(d.Server.Port), d.Name} }

// noteChange follows each write, and the database's creation.
func (d Database) noteChange() {
	if folder := os.Getenv(journal.FolderVariable); folder != "" {
		recorder, _ := recorders.LoadOrStore(d.recorderKey(), journal.Journal(folder).Recorder(d.url()))
		recorder.(*journal.Recorder).NoteChange()
	}
}

// tracer is nil if no journal is being kept.
func (k recorderKey) tracer() db.Tracer {
	recorder, _ := recorders.Load(k)
	tracer, _ := recorder.(db.Tracer)
	return tracer
}

// OpenDatasource is plugin.New for settings that a Database gave. Its statements reach the journal.
func OpenDatasource(settings backend.DataSourceInstanceSettings, environment plugin.Environment) *plugin.Datasource {
	environment.Tracer = recorderKey{settings.ID, settings.UID}.tracer()
	return plugin.New(settings, environment)
}
